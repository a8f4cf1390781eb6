"""English letters that are spelled out, or read as Roman numerals."""

import re
from collections.abc import Iterator
from itertools import product

from ..words import TypedWord
from .lexicon import look_up
from .numerals import cardinals, ordinal, say

_LONGEST_INITIALISM = 8
# Of words that could be said as words, and whose case is no hint.
_LONGEST_SHOUTED, _LONGEST_IN_LOWER_CASE = 5, 3
_FIGURES = """
    - M MM | - C CC CCC CD D DC DCC DCCC CM | - X XX XXX XL L LX LXX LXXX XC
    | - I II III IV V VI VII VIII IX
"""
_ROMAN = {
    "".join(figures).replace("-", ""): value
    for value, figures in enumerate(
        product(*map(str.split, _FIGURES.split("|")))
    )
}
_NUMBERED_TABLE = """
    act appendix article book bowl canto chapter class episode figure form grade
    level lesson no number page part phase psalm scene section stage standard
    table title type unit vol volume war year
"""
_RULER_TABLE = """
    alexander alfonso anne catherine charles constantine darius edward elizabeth
    ferdinand francis frederick george gregory henry isabella james john leo
    louis mary napoleon nicholas paul peter philip rama ramesses richard robert
    wilhelm william
"""
_RANK = "(King|Queen|Pope|Emperor|Empress|Tsar|Sultan|Pharaoh|Prince)"
_RULERS = {*_RULER_TABLE.split()}
_BEFORE_NUMERALS = {*_NUMBERED_TABLE.split(), *_RULERS}


def spelled(letters: str) -> str:
    """Return letters by their names.

    Example
    -------
    >>> spelled("U.S")
    'u. s.'
    """
    return " ".join(f"{c}." for c in letters.lower() if c.isalpha())


def is_shouted(word: TypedWord) -> bool:
    """Whether a word's capitals tell nothing, as its neighbours have them."""
    if not word.text.isupper():
        return False
    if not re.search("[a-z]", word.before + word.after):
        return True
    before = re.search(r"(\b[A-Z']+ +)*$", word.before)
    after = re.match(r"( +[A-Z']+\b)*", word.after)
    return bool(before and after and (before[0] + after[0]).split()[1:])


def letter_readings(word: TypedWord) -> Iterator[str]:
    """Give a word's letters by name, where a reader may spell them out.

    Example
    -------
    >>> [*letter_readings(TypedWord("IT", before="I work in "))]
    ['i. t.']
    >>> [*letter_readings(TypedWord("IT", before="I LIKE "))]
    []
    """
    text = word.text
    if "." in text or "/" in text:
        yield spelled(text)
    elif not (text.isascii() and text.isalpha()):
        return
    elif text.isupper() and not is_shouted(word):
        if len(text) <= _LONGEST_INITIALISM:
            yield spelled(text)
    elif look_up(text.lower()):
        # The dictionary lacks "zed", and the plural of "PhD".
        if text == "z" or re.fullmatch("[A-Z][a-z][A-Z]", text):
            yield spelled(text)
    else:
        # As in "iPadOS" and "mRNA".
        pieces = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
        if pieces[1:]:
            yield " ".join(p if p[1:].islower() else spelled(p) for p in pieces)
        longest = _LONGEST_SHOUTED if text.isupper() else _LONGEST_IN_LOWER_CASE
        if not re.search("(?i)[aeiouy]", text):
            longest = _LONGEST_INITIALISM
        if len(text) <= longest:
            yield spelled(text)


def roman_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a Roman numeral, if this may be one.

    Example
    -------
    >>> [*roman_readings(TypedWord("V", before="King Henry "))]
    ['the fifth', 'five', 'fifth']
    >>> [*roman_readings(TypedWord("I", before="Yesterday "))]
    []
    """
    if not (value := _ROMAN.get(word.text.upper())):
        return
    match = re.search(r"([A-Za-z]+)\.?\s+$", word.before)
    last = match[1] if match else ""
    if _is_numeral(word, last):
        nth = ordinal(say(value))
        ways = [*cardinals(str(value)), f"the {nth}", nth]
        yield from dict.fromkeys(
            [f"the {nth}"] * (last.lower() in _RULERS) + ways
        )


def _is_numeral(word: TypedWord, last: str) -> bool:
    text, is_cued = word.text, last.lower() in _BEFORE_NUMERALS
    is_cued |= bool(re.search(rf"{_RANK} [A-Z]\w+ $", word.before))
    if text == "I":
        if not is_cued or not re.search(r"\w\s+$|Vol\. $", word.before):
            return False
        # In "the book I read" and "THE BOOK I READ" it is the pronoun.
        ends_phrase = not re.match(r"\s+\w|'", word.after)
        is_war = re.search(r"(?i)world war $", word.before)
        return bool(ends_phrase or is_war or last.istitle())
    is_small = not text.upper().strip("IVX")
    if len(text) == 1:
        is_after_name = last.istitle() and last[1:] != "" and text.isupper()
        is_item = word.before.endswith("(") and word.after.startswith(")")
        return is_small and (is_cued or is_after_name or is_item)
    if not text.isupper():
        is_word = bool(look_up(text.lower()))
        return is_small and text.islower() and (is_cued or not is_word)
    return is_small or is_cued or not look_up(text.lower())
