"""Every usual way to read a typed English word aloud, as plain words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter

from ...errors import InputError
from ..spelling import APOSTROPHES, without_accents
from ..words import ADDRESS, TypedWord, is_mark
from .abbreviations import expansions
from .capitals import letter_readings, roman_readings, spelled
from .dates import day_readings, name_readings, numeric_dates, time_readings
from .lexicon import LONGEST_WORD, look_up
from .numerals import NUMBER, digit_readings, number_readings
from .symbols import SYMBOLS, symbol_readings
from .units import amount_readings, unit_readings

# Lower-case words. The name of a letter has a dot, as in the dictionary.
Reading = tuple[str, ...]

_MOST_READINGS = 24
_PARTS = re.compile(
    rf"""
      \d\d?:[0-5]\d(?!\d)
    | (?<![\d/])\d\d?/\d\d?(?![\d/])
    | (?:{NUMBER}) (?:(?:st|nd|rd|th|'?s)(?![a-z]))?
    | [a-z]+(?:[./'][a-z]+)* (?:[²³]|(?<=m)[23]\b)?
    | \S
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PLAIN = str.maketrans(
    dict.fromkeys(APOSTROPHES + "ʻ", "'")
    | {"‐": "-", "‑": "-", "℃": "°C", "℉": "°F", "№": "#"}
)
_FRACTION = re.compile("[¼½¾⅐-⅞]")
_WITHOUT_SIGNS = str.maketrans(
    {
        ".": " ",
        "/": " ",
        "²": " squared",
        "³": " cubed",
        "2": " two",
        "3": " three",
    }
)
_IN_ADDRESSES = {
    "-": "dash",
    ".": "dot",
    "/": "slash",
    ":": "colon",
    "_": "underscore",
}


def readings(typed: TypedWord) -> tuple[Reading, ...]:
    """Return the ways to read a word where it stands, the likeliest first.

    Example
    -------
    >>> readings(TypedWord("R&B"))
    (('r', 'and', 'b'),)
    >>> readings(TypedWord("3", before="on May "))[:3]
    (('third',), ('the', 'third'), ('three',))
    """
    word = TypedWord(
        _plain(typed.text), 0, _plain(typed.before), _plain(typed.after)
    )
    _check(word.text, typed.text)
    if ADDRESS.fullmatch(word.text):
        parts = [*_address_parts(word.text)]
    else:
        parts = [
            [*_part_readings(word.part(*match.span()))]
            for match in _PARTS.finditer(word.text)
        ]
    ways = chain(
        map(_words, numeric_dates(word.text)),
        map(_words, digit_readings(word.text)),
        combinations(
            [[*dict.fromkeys(map(_words, part))] for part in parts],
            _MOST_READINGS,
        ),
    )
    if not (found := [*dict.fromkeys(filter(None, ways))]):
        raise InputError(f"{typed.text!r} has nothing to say")
    return tuple(found[:_MOST_READINGS])


def is_short_form(typed: TypedWord) -> bool:
    """Whether a word has digits, or is an address, a unit or the like."""
    sources = unit_readings, roman_readings, expansions
    return bool(
        re.search(r"\d", typed.text) or ADDRESS.fullmatch(typed.text)
    ) or (
        not look_up(typed.text.lower())
        and any(any(source(typed)) for source in sources)
    )


def combinations(
    parts: Sequence[Sequence[tuple[str, ...]]], most: int
) -> list[tuple[str, ...]]:
    """Join a choice for each part, with the earliest choices first.

    Example
    -------
    >>> combinations([[("a",), ("b",)], [("x",), ("y",), ("z",)]], 3)
    [('a', 'x'), ('a', 'y'), ('b', 'x')]
    """
    best: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    for part in parts:
        longer = (
            (rank + n, start + choice)
            for rank, start in best
            for n, choice in enumerate(part[:most])
        )
        best = sorted(longer, key=itemgetter(0))[:most]
    return [joined for _, joined in best]


def _part_readings(part: TypedWord) -> Iterator[str]:
    if re.search(r"^[^A-Za-z]*\d", part.text):
        yield from amount_readings(part)
        yield from time_readings(part)
        # With a slash, a date is the less likely.
        sources = day_readings, number_readings
        for source in sources[:: -1 if "/" in part.text else 1]:
            yield from source(part)
    elif part.text[0].isalpha():
        yield from (ways := _word_readings(part))
        if re.search("[A-Za-z]/$", part.before):
            yield from (f"{link} {ways[0]}" for link in ("or", "per", "slash"))
    else:
        yield from symbol_readings(part)


def _word_readings(word: TypedWord) -> list[str]:
    text = word.text
    stem = re.sub("(?i:'s)$|(?<=[A-Za-z][A-Z])s$", "", text)
    ending, word = "'s" * (stem != text), word.part(0, len(stem))
    sources = unit_readings, roman_readings, name_readings, expansions
    meant = [way + ending for source in sources for way in source(word)]
    letters = [way + ending for way in letter_readings(word)]
    if not re.fullmatch("[A-Za-z']+", text):
        return meant + letters or [text.translate(_WITHOUT_SIGNS)]
    if look_up(text.lower()):
        # Most letters are likelier to stand for something than to be named.
        is_word = text[1:] or text in "AaIX"
        return [text, *meant, *letters] if is_word else [*meant, text, *letters]
    can_be_said = re.search("(?i)[aeiouy]", stem)
    if meant and (stem.isupper() or not can_be_said):
        return meant + letters
    if stem[-1].isupper() and not can_be_said:
        return [*letters, text]
    return [*meant, text, *letters]


def _address_parts(address: str) -> Iterator[list[str]]:
    for piece in re.findall(r"[a-z]+|\d+|.", address.lower()):
        if piece.isalpha():
            letters = [spelled(piece)] if len(piece) < 4 else []
            yield _word_readings(TypedWord(piece)) + letters
        elif piece in _IN_ADDRESSES:
            yield [_IN_ADDRESSES[piece]]
        else:
            yield [*_part_readings(TypedWord(piece))]


@lru_cache(maxsize=2**12)
def _words(way: str) -> Reading:
    return tuple(re.findall(r"\b[a-z]\.(?:'s)?|[a-z][a-z']*", way.lower()))


def _plain(text: str) -> str:
    """Return text without accents, and with one way to type each sign."""
    if text.isascii():
        return text.replace("`", "'")
    text = _FRACTION.sub(
        lambda c: " " + unicodedata.normalize("NFKC", c[0]).replace("⁄", "/"),
        text,
    )
    return without_accents(text.translate(_PLAIN))


def _check(plain: str, text: str) -> None:
    if len(text) > LONGEST_WORD:
        raise InputError(
            f"the word that starts {text[:20]!r} has {len(text)} characters, "
            f"and the limit is {LONGEST_WORD}: put spaces between words"
        )
    if unknown := [
        repr(c)
        for c in dict.fromkeys(plain)
        if not (re.match("[ A-Za-z0-9]", c) or c in SYMBOLS or is_mark(c))
    ]:
        raise InputError(
            f"the model cannot say {', '.join(unknown)} in {text!r}: write it "
            "in English letters, or give its pronunciation"
        )
