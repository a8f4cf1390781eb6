"""English words as ARPAbet phones, from the CMU dictionary or by guessing."""

import gzip
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import count, takewhile
from pathlib import Path

from .accents import accent_forms
from .arpabet import Phones, is_vowel, unstressed
from .guesser import Guesser, shipped_guesser

_ENDINGS = {"ing": "IH0 NG", "ly": "L IY0", "ness": "N AH0 S", "er": "ER0"}
_SHORTEST_PIECE = 3
LONGEST_WORD = 100
# A guess is kept if it is at least this likely, and among the likeliest.
_LEAST_CHANCE, _MOST_GUESSES = 0.005, 8
# One that only lacks another's last consonant is also a common mistake.
_LEAST_IF_CUT = 0.2
# What a reading made of known words counts for, beside the model's own.
_CHANCE_OF_KNOWN_WORDS = 0.1
_BRITISH_SPELLINGS = {
    "(?<=..)our": "or",
    "(?<=[bt])re(?=s?$)": "er",
    "(?<=..[iy])s(?=e|ing|ation)": "z",
    "(?<=.el)l(?=ed|ing|er|or)": "",
    "(?<=..en)c(?=es?$)": "s",
    "(?<=.og)ue(?=s?$)": "",
    "(?<=gram)me(?=s?$)": "",
    "(?<=^gr)e(?=y)": "a",
}


@lru_cache(maxsize=2**14)
def look_up(word: str) -> list[Phones]:
    """Return the accepted pronunciations of a lower-case word, if it is known.

    The dictionary's come first, and then those of other accents.

    Example
    -------
    >>> [" ".join(phones) for phones in look_up("either")]
    ['IY1 DH ER0', 'AY1 DH ER0', 'IY1 DH AH0', 'AY1 DH AH0']
    """
    american = [*entries(word, known := dictionary())]
    if word.endswith("'s") and not american:
        american = [_inflect(stem, "s") for stem in entries(word[:-2], known)]
    if word == "z.":
        american.append("Z EH1 D")
    return _distinct([*american, *accent_forms(word, american)])


@lru_cache(maxsize=2**14)
def pronounce(word: str) -> list[Phones]:
    """Return a lower-case word's pronunciations, known or else guessed.

    Example
    -------
    >>> [" ".join(pronounce(word)[0]) for word in ("cat", "catbirds", "zomp")]
    ['K AE1 T', 'K AE T B ER D Z', 'Z AA M P']
    """
    return look_up(word) or guess(word, dictionary(), shipped_guesser())


def guess(word: str, known: Mapping[str, str], model: Guesser) -> list[Phones]:
    """Return likely pronunciations of a word, or none if it is not English.

    They have no stress, which would be too unsure to hold against a reader.
    """
    if len(word) > LONGEST_WORD or not re.fullmatch("[a-z']+", word):
        return []
    modelled = model.guess(word)
    derived = dict.fromkeys(
        from_known_words(word, known), _CHANCE_OF_KNOWN_WORDS
    )
    chances: Counter[Phones] = Counter()
    stressed: dict[Phones, str] = {}
    for said, chance in *modelled.items(), *derived.items():
        if phones := unstressed(said.split()):
            chances.update({phones: chance})
            stressed.setdefault(phones, said)
    cut = {phones[:-1] for phones in chances if not is_vowel(phones[-1])}
    american = [
        stressed[phones]
        for phones, chance in chances.most_common(_MOST_GUESSES)
        if chance >= (_LEAST_IF_CUT if phones in cut else _LEAST_CHANCE)
    ]
    forms = _distinct([*american, *accent_forms(word, american)])
    return [*dict.fromkeys(map(unstressed, forms))]


def entries(word: str, known: Mapping[str, str]) -> Iterator[str]:
    """Give the phones of each of a word's entries in a dictionary."""
    numbered = takewhile(known.__contains__, (f"{word}({n})" for n in count(2)))
    return (known[key] for key in (word, *numbered) if key in known)


def american_spelling(word: str) -> str:
    """Respell what looks British, whether or not the result is a word.

    Example
    -------
    >>> american_spelling("colourise"), american_spelling("litres")
    ('colorize', 'liters')
    """
    for british, american in _BRITISH_SPELLINGS.items():
        word = re.sub(british, american, word)
    return word


def from_known_words(word: str, known: Mapping[str, str]) -> Iterator[str]:
    """Read a word as one respelled, as one with an ending, or as two."""
    yield from entries(american_spelling(word), known)
    if match := re.fullmatch(r"(.{3,}?)('s|(?<!s)s|ed|ing|ly|ness|er)", word):
        stem, ending = match.groups()
        stems = [stem, stem + "e", re.sub(r"(.)\1$", r"\1", stem)]
        stems.append(re.sub("ie?$", "y", stem))
        if found := [known[s] for s in stems if s in known]:
            yield _inflect(found[0], ending)
    cuts = range(_SHORTEST_PIECE, len(word) - _SHORTEST_PIECE + 1)
    for cut in sorted(cuts, key=lambda cut: abs(2 * cut - len(word))):
        if word[:cut] in known and word[cut:] in known:
            yield f"{known[word[:cut]]} {known[word[cut:]]}"
            break


def _inflect(stem: str, ending: str) -> str:
    last = stem.rpartition(" ")[2]
    is_voiceless = last in ("P", "T", "K", "F", "TH", "S", "SH", "CH")
    if ending in _ENDINGS:
        return f"{stem} {_ENDINGS[ending]}"
    if ending == "ed":
        if last in ("T", "D"):
            return f"{stem} IH0 D"
        return f"{stem} {'T' if is_voiceless else 'D'}"
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return f"{stem} IH0 Z"
    return f"{stem} {'S' if is_voiceless else 'Z'}"


def _distinct(pronunciations: list[str]) -> list[Phones]:
    return list(dict.fromkeys(tuple(p.split()) for p in pronunciations))


@cache
def dictionary() -> dict[str, str]:
    """Return the CMU pronouncing dictionary, whose licence lies beside it."""
    packed = Path(__file__).with_name("cmudict.dict.gz").read_bytes()
    text = re.sub(" #.*", "", gzip.decompress(packed).decode())
    return dict(line.split(" ", 1) for line in text.splitlines())
