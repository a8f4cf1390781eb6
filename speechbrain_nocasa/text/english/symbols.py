"""Symbols, and punctuation inside a word, as an English reader says them."""

import re

from ..words import TypedWord
from .dates import CALENDAR_NAME
from .tables import readings_table

SYMBOLS = readings_table("""
    #=number/hash/hashtag %=percent &=and @=at §=section °=degrees/degree
    +=plus/and/add −=minus/take_away ×=times/by/multiplied_by ÷=divided_by
    ==equals/is/is_equal_to/makes <=less_than/is_less_than ±=plus_or_minus
    >=greater_than/is_greater_than/more_than ²=squared ³=cubed
    $=dollars/dollar £=pounds/pound €=euros/euro ¥=yen ₹=rupees/rupee
    ¢=cents/cent
""")
_BETWEEN_NUMBERS = readings_table(
    "-=/to/through/minus :=/to /=/slash .=point/dot/"
)


def symbol_readings(sign: TypedWord) -> list[str]:
    """Return the readings of one character. An empty one passes over it.

    Example
    -------
    >>> symbol_readings(TypedWord("-", 1, before="pages 5", after="9"))
    ['', 'to', 'through', 'minus']
    """
    text, before, after = sign.text, sign.before, sign.after
    if text in SYMBOLS:
        return SYMBOLS[text]
    if re.match(r"[$£€]?\.?\d", after):
        if text == "-" and not sign.offset:
            return ["minus", "negative"]
        if text == "-" and re.search(rf"{CALENDAR_NAME}\W+\w+$", before):
            return ["to", "through", ""]
        if re.search(r"\d(st|nd|rd|th|[ap]m|%)?$", before):
            return _BETWEEN_NUMBERS.get(text, [""])
    if text == "-" and (
        re.match(CALENDAR_NAME, after)
        and re.search(f"{CALENDAR_NAME}$", before)
        or re.fullmatch(
            r"\W[A-Z]-[A-Z]\W", f" {before}"[-2:] + f"-{after} "[:3]
        )
    ):
        return ["", "to", "through"]
    return [""]
