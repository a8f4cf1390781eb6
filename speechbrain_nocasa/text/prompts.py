"""A prompt's words, each with the ways in which it may be said."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

from ..errors import InputError
from .english import lexicon
from .english.numerals import readings
from .spelling import check_length, is_silent, split_letters
from .vocabulary import Vocabulary

Tokens = tuple[int, ...]
# For each word: its units, as a list or with spaces between, or else None.
Pronunciations = Sequence[Sequence[str] | None]

_MOST_VARIANTS = 24
_VARIANTS_OF_A_READING = 4


@dataclass(frozen=True)
class Word:
    """A word of a prompt.

    Attributes
    ----------
    text : str
        As typed, without the punctuation around it.
    offset : int
        Where `text` starts in the prompt.
    variants : tuple
        The tokens of each accepted pronunciation, the usual one first.
    guessed : bool
        Whether the dictionary lacks it.
    """

    text: str
    offset: int
    variants: tuple[Tokens, ...]
    guessed: bool = False


def read_prompt(
    prompt: str,
    vocabulary: Vocabulary,
    english: bool = False,
    pronunciations: Pronunciations | None = None,
) -> list[Word]:
    """Return a prompt's words, or raise an `InputError` that names the fault.

    Arguments
    ---------
    prompt : str
        Words, or for another model over phones, phones with | between words.
    vocabulary : Vocabulary
        The model's units.
    english : bool
        Whether to turn words into ARPAbet phones.
    pronunciations : sequence or None
        An entry for each word, which is used in place of its usual units.

    Example
    -------
    >>> [word] = read_prompt("“$2!”", lexicon.ARPABET, english=True)
    >>> word.text, word.offset, lexicon.ARPABET.decode(word.variants[0])
    ('$2', 1, ['T', 'UW', 'D', 'AA', 'L', 'ER', 'Z'])
    """
    check_length(prompt)
    in_phones = not english and vocabulary.reads_as_phones(prompt)
    found = list(_phone_groups(prompt) if in_phones else typed_words(prompt))
    if not found:
        raise InputError(f"the prompt {prompt!r} has no letters")
    if pronunciations is None:
        pronunciations = [None] * len(found)
    if isinstance(pronunciations, str) or len(pronunciations) != len(found):
        raise InputError(
            f"give a list of pronunciations, one for each of the prompt's "
            f"{len(found)} word(s)"
        )
    words = []
    for (offset, text), given in zip(found, pronunciations, strict=True):
        if given is not None:
            words.append(Word(text, offset, (_tokens(given, vocabulary),)))
        elif english:
            words.append(_english_word(text, offset))
        else:
            words.append(Word(text, offset, (tuple(vocabulary.encode(text)),)))
    return words


def join_words(
    words: Iterable[Sequence[int]], vocabulary: Vocabulary
) -> list[int]:
    """Return words' tokens in a row, with any word boundary between them."""
    boundary = vocabulary.word_boundary
    between = [] if boundary is None else [boundary]
    return [t for word in words for t in (*between, *word)][len(between) :]


def split_pronunciations(text: str) -> Pronunciations | None:
    """Read pronunciations that are written with | between words.

    Example
    -------
    >>> split_pronunciations("W IY | | B EH R")
    ['W IY', None, 'B EH R']
    """
    return [p.strip() or None for p in text.split("|")] if text else None


def typed_words(prompt: str) -> Iterator[tuple[int, str]]:
    """Give each word's offset and text, less the punctuation around it."""
    for match in re.finditer(r"[^\s—–…]+", prompt):
        said = [i for i, c in enumerate(match[0]) if not _is_mark(c)]
        if said:
            sign = re.match(r"-?\.?(?=\d)", match[0])  # As in -3 and .5
            first = 0 if sign else said[0]
            yield match.start() + first, match[0][first : said[-1] + 1]


def _phone_groups(prompt: str) -> Iterator[tuple[int, str]]:
    for match in re.finditer(r"[^|\s]([^|]*[^|\s])?", prompt):
        yield match.start(), match[0]


def _is_mark(character: str) -> bool:
    return (
        is_silent(character)
        or character in "´`"
        or unicodedata.category(character) == "Cf"
    )


def _tokens(given: Sequence[str], vocabulary: Vocabulary) -> Tokens:
    tokens = []
    for unit in given.split() if isinstance(given, str) else given:
        unstressed = str(unit).rstrip("012")
        forms = unit, unstressed.upper(), unstressed.lower()
        if not (known := [f for f in forms if f in vocabulary.units]):
            raise InputError(
                f"the model has no unit {unit!r}: it has "
                f"{' '.join(sorted(vocabulary.units))}"
            )
        tokens.append(vocabulary.units[known[0]])
    if not tokens:
        raise InputError("a pronunciation is empty: None keeps the usual one")
    return tuple(tokens)


def _english_word(text: str, offset: int) -> Word:
    decomposed = unicodedata.normalize("NFD", text)
    plain = "".join(c for c in decomposed if unicodedata.category(c) != "Mn")
    parts, guessed = [], False
    for ways in readings(plain):
        variants: list[lexicon.Phones] = []
        for way in ways:
            _refuse_foreign(way, text)
            spoken = split_letters(way)
            guessed |= not all(map(lexicon.look_up, spoken))
            each = [lexicon.look_up(w) or lexicon.guess(w) for w in spoken]
            variants += _joined(
                each, _VARIANTS_OF_A_READING if ways[1:] else _MOST_VARIANTS
            )
        parts.append(variants)
    units = lexicon.ARPABET.units
    whole = _joined(parts, _MOST_VARIANTS)
    if not all(whole):
        raise InputError(f"{text!r} has nothing to say")
    tokens = tuple(tuple(units[p] for p in phones) for phones in whole)
    return Word(text, offset, tokens, guessed)


def _refuse_foreign(spoken: str, text: str) -> None:
    if unknown := [
        repr(c)
        for c in dict.fromkeys(spoken)
        if not (c == " " or _is_mark(c) or (c.isascii() and c.isalpha()))
    ]:
        raise InputError(
            f"the model cannot say {', '.join(unknown)} in {text!r}: write it "
            "in English letters, or give its pronunciation"
        )


def _joined(parts: list[list[lexicon.Phones]], most: int) -> list:
    choices = islice(product(*parts), most)
    return [tuple(chain.from_iterable(choice)) for choice in choices]
