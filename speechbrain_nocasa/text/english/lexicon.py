"""English words as ARPAbet phones, from the CMU dictionary or by guessing."""

import gzip
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count, takewhile
from pathlib import Path

from .accents import accent_forms
from .arpabet import Phones

# The commonest sound of each spelling. The first pattern that fits is used.
_SPELLING_TABLE = """
    tion=SH-AH-N sion=ZH-AH-N ture=CH-ER igh=AY tch=CH dge=JH ous$=AH-S ^kn=N
    ^wr=R a(?=Ce[sd]?$)=EY i(?=Ce[sd]?$)=AY o(?=Ce[sd]?$)=OW u(?=Ce[sd]?$)=UW
    ai=EY ay=EY au=AO aw=AO ar(?!V)=AA-R or=AO-R [eiu]r(?![aeiou])=ER ea=IY
    ee=IY ie=IY ei=AY ey=IY ew=UW oa=OW oi=OY oy=OY oo=UW ou=AW ow=OW ch=CH
    ck=K ng=NG n(?=k)=NG ph=F qu=K-W sh=SH th=TH wh=W (?<=C)le$=AH-L
    (?<=..)e$= a$=AH i$=IY o$=OW u$=UW i(?=V)=IY ^y=Y y=IY c(?=[eiy])=S
    g(?=e$)=JH a=AE b=B c=K d=D e=EH f=F g=G h=HH i=IH j=JH k=K l=L m=M n=N
    o=AA p=P q=K r=R s=S t=T u=AH v=V w=W x=K-S z=Z '=
"""
_SPELLINGS = [rule.rsplit("=", 1) for rule in _SPELLING_TABLE.split()]
_SPELLING = re.compile(
    "|".join(f"({pattern})" for pattern, _ in _SPELLINGS)
    .replace("C", "[^aeiouwxy]")
    .replace("V", "[aeiouy]")
)
_ENDINGS = {"ing": "IH NG", "ly": "L IY", "ness": "N AH S", "er": "ER"}
_SHORTEST_PIECE = 3
_LONGEST_COMPOUND = 30
_LONGEST_INITIALISM = 5


@lru_cache(maxsize=2**14)
def look_up(word: str) -> list[Phones]:
    """Return the accepted pronunciations of a lower-case word, if it is known.

    The dictionary's come first, and then those of other accents.

    Example
    -------
    >>> [" ".join(phones) for phones in look_up("either")]
    ['IY1 DH ER0', 'AY1 DH ER0', 'IY1 DH AH0', 'AY1 DH AH0']
    """
    known = _dictionary()
    numbered = takewhile(known.__contains__, (f"{word}({n})" for n in count(2)))
    american = [known[key] for key in (word, *numbered) if key in known]
    return _distinct([*american, *accent_forms(word, american)])


def guess(word: str) -> list[Phones]:
    """Return likely pronunciations of a word that `look_up` lacks.

    They have no stress, which would be too unsure to hold against a reader.

    Example
    -------
    >>> [" ".join(guess(word)[0]) for word in ("catbirds", "zike", "xkq")]
    ['K AE T B ER D Z', 'Z AY K', 'EH K S K EY K Y UW']
    """
    guesses = [*_from_known_words(word), _by_spelling(word)]
    if len(word) <= _LONGEST_INITIALISM:
        # The dictionary's first "a" is the article.
        keys = (c.replace("a", "a(2)") for c in word.replace("'", ""))
        letters = " ".join(_dictionary().get(key, key) for key in keys)
        guesses.insert(
            len(guesses) if re.search("[aeiouy]", word) else 0, letters
        )
    return _distinct([re.sub("[012]", "", phones) for phones in guesses])


def _from_known_words(word: str) -> Iterator[str]:
    known = _dictionary()
    if len(word) > _LONGEST_COMPOUND:
        return
    american = re.sub("is(?=e|ing|ation)", "iz", word.replace("our", "or"))
    if american in known:
        yield known[american]
    if match := re.fullmatch(r"(.{3,}?)('s|(?<!s)s|ed|ing|ly|ness|er)", word):
        stem, ending = match.groups()
        stems = [stem, stem + "e", re.sub(r"(.)\1$", r"\1", stem)]
        stems.append(re.sub("ie?$", "y", stem))
        if found := [known[s] for s in stems if s in known]:
            yield _inflect(found[0], ending)
        elif ending in ("s", "'s"):
            yield _inflect(" ".join(guess(stem)[0]), ending)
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
            return f"{stem} IH D"
        return f"{stem} {'T' if is_voiceless else 'D'}"
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return f"{stem} IH Z"
    return f"{stem} {'S' if is_voiceless else 'Z'}"


def _by_spelling(word: str) -> str:
    sounds = _SPELLING.sub(
        lambda match: f" {_SPELLINGS[(match.lastindex or 1) - 1][1]} ", word
    )
    phones = " ".join(sounds.replace("-", " ").split())
    return re.sub(r"\b(\w+)( \1\b)+", r"\1", phones)


def _distinct(pronunciations: list[str]) -> list[Phones]:
    return list(dict.fromkeys(tuple(p.split()) for p in pronunciations))


@cache
def _dictionary() -> dict[str, str]:
    """Return the CMU pronouncing dictionary, whose licence lies beside it."""
    packed = Path(__file__).with_name("cmudict.dict.gz").read_bytes()
    text = re.sub(" #.*", "", gzip.decompress(packed).decode())
    return dict(line.split(" ", 1) for line in text.splitlines())
