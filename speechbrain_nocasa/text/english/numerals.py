"""English numbers, as a reader says them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from ..words import TypedWord

# The verbose pattern of a number with no ending. Some group digits in lakhs.
NUMBER = r"""[$£€¥₹]?
    (?: (?:\d{1,3}(?:,\d{3})+(?!\d) | \d\d?(?:,\d\d){1,4},\d{3}(?!\d) | \d+)
        (?:\.\d+)?
      | (?<![\w.])\.\d+ )"""
# Longer numbers are telephone numbers and codes.
_MOST_DIGITS = 12
_FRACTIONS = {2: ["half"], 4: ["quarter", "fourth"]}
_DASH = "to", "minus"
_TELEPHONE = re.compile(
    r"(?![12]...-[12]...$)\d{3,5}-\d{4,7}|\d{1,5}(-\d{2,5}){2,4}"
)


def number_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a number or a fraction, the likeliest first.

    Example
    -------
    >>> [*number_readings(TypedWord("2nd"))]
    ['second']
    >>> next(number_readings(TypedWord("1995")))
    'nineteen ninety-five'
    """
    if match := re.fullmatch(r"(\d+)/(\d+)", word.text):
        is_mixed = re.search(r"\d[ -]$", word.before)
        ways = [*_fractions(int(match[1]), int(match[2]))]
        yield from [f"and {way}" for way in ways if is_mixed] + ways
        for link in "over", "out of", "":
            yield f"{say(match[1])} {link} {say(match[2])}"
    elif match := re.fullmatch(r"([\d,.]+)([a-z']*)", word.text.lower()):
        ending = match[2].lstrip("'")
        ways = [*dict.fromkeys(cardinals(match[1]))]
        if ending == "s":
            yield from (re.sub("y$", "ie", way) + "s" for way in ways)
            yield from [f"{ways[0]} seconds"] * (len(match[1]) < 4)
        elif ending and "." not in match[1]:
            counts = dict.fromkeys(_integers(match[1], as_count=True))
            yield from map(ordinal, counts)
        else:
            yield from ways
        # A dash with spaces, or a long one, has no word of its own to be said.
        if re.search(r"\d ?[–—] ?$|\d - $", word.before) and not ending:
            yield from (f"{link} {way}" for link in _DASH for way in ways)


def digit_readings(text: str) -> Iterator[str]:
    """Give the readings of a telephone number, if this may be one."""
    if _TELEPHONE.fullmatch(text):
        yield from _one_by_one(text.replace("-", ""), is_code=True)


def cardinals(number: str) -> Iterator[str]:
    """Give the readings of digits, with any commas and decimal point."""
    whole, _, decimals = number.partition(".")
    if not decimals:
        yield from _integers(whole)
        return
    wholes = [*_integers(whole, as_count=True)] if whole else [""]
    for start in wholes + [""] * (whole == "0"):
        yield from (f"{start} point {end}" for end in _one_by_one(decimals))
    if len(decimals) == 2 and decimals[0] != "0":
        yield f"{wholes[0]} point {say(decimals)}"
    if decimals == "5" and whole.strip("0"):
        yield f"{wholes[0]} and a half"


def in_pairs(first: int | str, last: int | str) -> str:
    """Return a year or a time as two numbers, such as "nine oh five"."""
    rest = f"oh {say(last)}" if int(last) < 10 else say(last)
    return f"{say(first)} {rest if int(last) else 'hundred'}"


@lru_cache(maxsize=2**12)
def say(number: int | str, andword: str = "and") -> str:
    """Return a whole number in words."""
    return _engine().number_to_words(int(number), andword=andword)


def ordinal(words: str) -> str:
    """Turn a number in words into its ordinal."""
    start, space, last = words.rpartition(" ")
    return start + space + _ordinal(last)


def _integers(whole: str, as_count: bool = False) -> Iterator[str]:
    digits = whole.replace(",", "")
    is_plain = digits == whole and not as_count
    if is_plain and re.fullmatch("1[1-9]..|20[1-9].", digits):
        yield in_pairs(digits[:2], digits[2:])
    is_code = len(digits) > _MOST_DIGITS or re.match("0.", digits)
    if not is_code:
        yield say(digits, andword="")
        yield say(digits)
        for way in say(digits), say(digits, andword=""):
            yield re.sub("^one (?=hun|tho|[mb]il)", "a ", way)
    if is_code or (is_plain and len(digits) > 2):
        yield from _one_by_one(digits, bool(is_code))
    if digits == "0":
        yield from ("oh", "nought")
    elif re.fullmatch(r"0\d", digits):
        yield say(digits)
    elif re.fullmatch(r"(?!.000)[1-9]\d{2,3}", digits) and (
        is_plain or digits.endswith("00")
    ):
        yield in_pairs(digits[:-2], digits[-2:])


def _fractions(above: int, below: int) -> Iterator[str]:
    if not 0 < above < below:
        return
    for name in _FRACTIONS.get(below) or [ordinal(say(below))]:
        yield f"{say(above)} {name}{'s' * (above > 1)}"
        if above == 1:
            yield f"an {name}" if name[0] == "e" else f"a {name}"
    if below == 2:
        yield from ("half", "half a")


def _one_by_one(digits: str, is_code: bool = False) -> list[str]:
    way = " ".join(map(say, digits))
    ways = [way, oh := way.replace("zero", "oh")]
    if is_code:
        ways.append(re.sub(r"\b(\w+) \1\b", r"double \1", oh))
    return [*dict.fromkeys(ways)]


@cache
def _ordinal(word: str) -> str:
    return _engine().ordinal(word)


@cache
def _engine() -> Any:
    import inflect  # Slow to import, and most prompts have no digits.

    return inflect.engine()
