"""English dates and times of day, as a reader says them."""

import re
from collections.abc import Iterator
from itertools import islice

from ..words import TypedWord
from .capitals import is_shouted
from .numerals import cardinals, in_pairs, ordinal, say

# Not from `calendar`, whose names follow the locale.
_NAME_TABLE = """
    january february march april may june july august september october november
    december | monday tuesday wednesday thursday friday saturday sunday
"""
_MONTHS, _DAYS = map(str.split, _NAME_TABLE.split("|"))
_NAMES = {
    short: name for name in _MONTHS + _DAYS for short in (name, name[:3])
} | {"sept": "september", "tues": "tuesday", "weds": "wednesday"}
_NAMES |= {"thur": "thursday", "thurs": "thursday"}
# Short names that are also words, or people's names.
_WORDS_TOO = {"jan", "mar", "jun", "sat", "sun", "wed"}
_VERBS = {"may", "march", "mar"}

CALENDAR_NAME = rf"\b(?i:{'|'.join(_NAMES)})\b"
_MONTH = rf"\b((?i:{'|'.join(n for n in _NAMES if _NAMES[n] in _MONTHS)}))\b"
_DAY = r"(?<![\d:,.])(0?[1-9]|[12]\d|3[01])(?i:st|nd|rd|th)?\b(?![:.,]\d)"
_LINK = r"(?:\s*[-–&]\s*|,\s*|\s+(?i:to|and|or|until|through)\s+)"
_BEFORE_A_DATE = re.compile(
    rf"(\b(?i:on|by|until|due|date|from|is)|{CALENDAR_NAME})\W+$"
)
_WEEKDAY_BEFORE = re.compile(
    r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(\w*day|r?s?)\.? $"
)
_MONTH_BEFORE = re.compile(rf"{_MONTH}\.?[\s-]*((?i:the\s+)?|{_DAY}{_LINK})$")
_MONTH_AFTER = re.compile(rf"({_LINK}{_DAY}|\s+(?i:of))?[\s-]*{_MONTH}")


def name_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a month or a weekday, besides that as it is spelled.

    Example
    -------
    >>> [*name_readings(TypedWord("Sat", after=". at noon"))]
    ['saturday']
    >>> [*name_readings(TypedWord("sat", before="The cat ", after="."))]
    []
    """
    text, before, after = word.text, word.before, word.after
    if not (name := _NAMES.get(text.lower())):
        return
    is_dotted = after.startswith(".") and not re.search(r"(?i)\bthe $", before)
    is_in_date = re.match(rf"\.?\W{{1,3}}(\d|{CALENDAR_NAME})", after) or (
        re.search(
            rf"(\d(st|nd|rd|th)?( of)?|{CALENDAR_NAME})\W{{1,3}}$", before
        )
    )
    is_marked = is_in_date or (is_dotted and not is_shouted(word))
    is_name = text[0].isupper() or text in ("jan", "jun")
    if text.lower() not in _WORDS_TOO or (is_name and is_marked):
        yield name
    if name not in _MONTHS or text in _VERBS:
        return
    # Some say the day first whichever is written first, and some the month.
    if day := re.match(rf"\.?\s+{_DAY}", after):
        yield from _day_first(day[1])
    elif day := re.search(rf"{_DAY}\s+$", before):
        yield from _day_last(day[1])


def day_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a number as a day of the month, if it may be one."""
    if match := re.fullmatch(r"(\d\d?)/(\d\d?)", word.text):
        is_fraction = int(match[1]) < int(match[2]) <= 10
        if not is_fraction or _BEFORE_A_DATE.search(word.before):
            yield from _dates(match[1], match[2])
            yield from _dates(match[2], match[1])
    if not (day := re.fullmatch(_DAY, word.text)):
        return
    before = _MONTH_BEFORE.search(word.before)
    after = _MONTH_AFTER.match(word.after)
    if after and after[3] in _VERBS and not after[1]:
        after = None
    if after and not after[1]:
        yield from _day_first(day[1])
    if before or after or _WEEKDAY_BEFORE.search(word.before):
        yield from _day_last(day[1])
        if re.search(r"\d\w{0,2} ?– ?$", word.before):
            yield from (f"to {way}" for way in _day_last(day[1]))
        yield from cardinals(day[1]) if word.text.isdigit() else ()
    if before and not before[2]:
        yield _NAMES[before[1].lower()]
    elif after and not after[1]:
        yield _NAMES[after[3].lower()]


def numeric_dates(text: str) -> Iterator[str]:
    """Give the readings of a date in figures, in either order of day and month.

    Example
    -------
    >>> next(numeric_dates("2024-05-03"))
    'may third twenty twenty-four'
    """
    if match := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        year, days = match[1], [*_dates(match[3], match[4])]
    elif match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})", text):
        year = match[4]
        days = [*_dates(match[1], match[3]), *_dates(match[3], match[1])]
    else:
        return
    years = [*islice(dict.fromkeys(cardinals(year)), 3)]
    if len(year) == 2:
        full = in_pairs(20, year)
        years = [full.removeprefix("twenty "), full, in_pairs(19, year)]
    elif year.startswith("200"):
        years[2] = in_pairs(20, year[2:])
    yield from (f"{day} {way}" for way in years for day in days)


def time_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a time of day, if this may be one."""
    match = re.fullmatch(r"(\d\d?)([:.])([0-5]\d)", word.text)
    if not match or (match[2] == "." and not _is_time(word)):
        return
    hour, minute = int(match[1]), int(match[3])
    on_clock = hour % 12 or 12
    if not minute:
        for own in dict.fromkeys([hour or 12, on_clock]):
            yield from (f"{say(own)} o'clock", say(own))
        yield in_pairs(hour, 0)
        return
    yield in_pairs(hour, minute)
    if match[1].startswith("0") and hour:
        yield f"oh {in_pairs(hour, minute)}"
    if hour > 23:
        return
    yield in_pairs(on_clock, minute)
    if minute == 30:
        yield f"half past {say(on_clock)}"
        return
    links = ("past", "after") if minute < 30 else ("to",)
    minutes, near = min(minute, 60 - minute), on_clock % 12 + 1
    counts = [f"{say(minutes)} minute{'s' * (minutes > 1)}", say(minutes)]
    for count in ["quarter", "a quarter"] if minutes == 15 else counts:
        for link in links:
            yield f"{count} {link} {say(on_clock if minute < 30 else near)}"


def _is_time(word: TypedWord) -> bool:
    return bool(
        re.match(r"(?i)\s*[ap]\.?m\b", word.after)
        or re.search(r"(?i)\b(at|until|till|from|by|is|it's) $", word.before)
    )


def _dates(month: str, day: str) -> Iterator[str]:
    if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
        name = _MONTHS[int(month) - 1]
        yield from (f"{name} {way}" for way in _day_last(day))
        yield from (f"{way} {name}" for way in _day_first(day))


def _day_first(day: str) -> list[str]:
    nth = ordinal(say(day))
    return [f"the {nth} of", f"{nth} of"]


def _day_last(day: str) -> list[str]:
    nth = ordinal(say(day))
    return [nth, f"the {nth}"]
