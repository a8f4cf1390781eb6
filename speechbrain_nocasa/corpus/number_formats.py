"""A workbook's numbers and dates, as Excel shows them.

openpyxl reads a cell's format but does not apply it, so a prompt typed as
`50%` or `$5.50` would come back as 0.5 or 5.5.
"""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^]-]*)[^]]*]
    | (?P<unseen>\[[^]]*] | [_*].)
    | (?P<fraction>(?:[#0]+\ +)?[#?]+/[#?\d]+)
    | (?P<number>General | @ | [#0?][#0?,]*(?:\.[#0?]*)?(?:E[+-]0+)?)
    | (?P<date>AM/PM | y+ | m+ | d+ | h+ | s+)
    | (?P<plain>.)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Excel shows this one in the order of the reader's own country.
_LOCAL_DATE = "mm-dd-yy"

Token = tuple[str, str]


def shown_text(value: object, code: str) -> str:
    """Return a cell's value in its number format, with English separators.

    Example
    -------
    >>> shown_text(0.5, "0%"), shown_text(5.5, '"$"#,##0.00')
    ('50%', '$5.50')
    """
    if isinstance(value, datetime.date | datetime.time):
        code = code.replace(_LOCAL_DATE, "yyyy-mm-dd")
        return _moment(value, _sections(code)[0])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    sections, number = _sections(code), Decimal(f"{value:.15g}")
    # A second section is for negative numbers, and has its own sign.
    if number < 0 and len(sections) > 1:
        return _amount(-number, sections[1])
    return "-" * (number < 0) + _amount(abs(number), sections[0])


def _sections(code: str) -> list[list[Token]]:
    sections: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(code):
        kind = str(match.lastgroup)
        if match[0] == ";":
            sections.append([])
        elif kind != "unseen":
            sections[-1].append((kind, match[kind]))
    return sections


def _amount(number: Decimal, tokens: list[Token]) -> str:
    places = [kind for kind, _ in tokens if kind in ("number", "fraction")]
    if len(places) != 1:  # Such as a telephone number.
        return f"{number:f}"
    number *= 100 ** tokens.count(("plain", "%"))
    shapes = {"number": _digits, "fraction": _fraction}
    return "".join(
        shapes[kind](number, text) if kind in shapes else text
        for kind, text in tokens
    )


def _digits(number: Decimal, pattern: str) -> str:
    if not re.fullmatch(r"[#0?,.]+", pattern):
        return f"{number.normalize():f}"
    whole, _, decimals = pattern.partition(".")
    # Excel rounds a half up, where Python's formats round it to even.
    scaled = number.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP)
    units, rest = divmod(int(scaled), 10 ** len(decimals))
    before = f"{units:,}" if "," in whole else str(units)
    after = str(rest).zfill(len(decimals)).rstrip("0")
    after = after.ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (after and f".{after}")


def _fraction(number: Decimal, pattern: str) -> str:
    whole = int(number) if " " in pattern else 0
    under = pattern.partition("/")[2]
    if under.isdigit() and int(under):
        top, bottom = round((number - whole) * int(under)), int(under)
    else:
        part = Fraction(number - whole).limit_denominator(10 ** len(under) - 1)
        top, bottom = part.as_integer_ratio()
    if not top:
        return str(whole)
    return f"{whole} {top}/{bottom}" if whole else f"{top}/{bottom}"


def _moment(value: datetime.date | datetime.time, tokens: list[Token]) -> str:
    fields = [text.lower() for kind, text in tokens if kind == "date"]
    around = zip(["", *fields], fields, [*fields[1:], ""], strict=False)
    hour = "%I" if "am/pm" in fields else "%H"
    texts = []
    for before, field, after in around:
        is_minute = before.startswith("h") or after.startswith("s")
        by_length = {
            "a": ["%p"],
            "y": ["%y", "%y", "%Y"],
            "m": ["%M"] if is_minute else ["%m", "%m", "%b", "%B"],
            "d": ["%d", "%d", "%a", "%A"],
            "h": [hour],
            "s": ["%S"],
        }[field[0]]
        text = value.strftime(by_length[: len(field)][-1])
        texts.append(text.removeprefix("0") if len(field) == 1 else text)
    filled = iter(texts)
    shown = [next(filled) if kind == "date" else t for kind, t in tokens]
    return "".join(shown) if fields else str(value)
