"""English numbers and symbols, as a reader says them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

_SYMBOLS = {
    "#": "number",
    "%": "percent",
    "&": "and",
    "+": "plus",
    "=": "equals",
    "@": "at",
    "°": "degrees",
    "×": "times",
    "÷": "divided by",
    "−": "minus",
}
_CURRENCIES = {
    "$": ("dollar", "cents"),
    "£": ("pound", "pence"),
    "€": ("euro", "cents"),
}
# Longer numbers are telephone numbers and codes.
_MOST_DIGITS = 12
_PARTS = re.compile(
    r"""
      (?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?![0-9])
    | (?P<above>[1-9])/(?P<below>10|[2-9])(?![0-9/])
    | (?P<minus>^-)(?=[0-9.])
    | (?:^|(?<=^-))\.(?P<decimals>[0-9]+)
    | (?P<currency>[$£€])?
      (?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)
      (?:\.(?P<fraction>[0-9]+) | (?P<ending>st|nd|rd|th|'?s)(?![a-z]))?
    | [^0-9$£€]+
    | .
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def readings(written: str) -> list[list[str]]:
    """Return each part of a written word in every usual way, likeliest first.

    Example
    -------
    >>> readings("$5"), readings("2nd"), readings("R&B")
    ([['five dollars']], [['second']], [['R and B']])
    >>> readings("1995")[0][0]
    'nineteen ninety-five'
    """
    return [
        list(dict.fromkeys(" ".join(way.split()) for way in _ways(part)))
        for part in _PARTS.finditer(written)
    ]


def _ways(part: re.Match[str]) -> Iterator[str]:
    if part["hour"]:
        hour, minute = _say(part["hour"]), int(part["minute"])
        if minute:
            yield f"{hour} {'oh' if minute < 10 else ''} {_say(minute)}"
        else:
            yield from (f"{hour} o'clock", hour)
    elif part["above"]:
        yield from _fractions(int(part["above"]), int(part["below"]))
    elif part["minus"]:
        yield from ("minus", "negative")
    elif part["decimals"]:
        yield f"point {_one_by_one(part['decimals'])}"
    elif part["currency"]:
        yield from _amounts(part)
    elif part["whole"]:
        for way in _numbers(part["whole"], part["fraction"]):
            if not part["ending"]:
                yield way
            elif part["ending"].lower().lstrip("'") == "s":
                yield re.sub("y$", "ie", way) + "s"
            else:
                yield _engine().ordinal(way)
    elif part[0] in _CURRENCIES:
        yield _CURRENCIES[part[0]][0] + "s"
    else:
        yield "".join(
            f" {_SYMBOLS[c]} " if c in _SYMBOLS else c for c in part[0]
        )


def _fractions(above: int, below: int) -> Iterator[str]:
    ordinal = _engine().ordinal(_say(below))
    for name in {2: "half", 4: "quarter"}.get(below, ordinal), ordinal:
        yield f"{_say(above)} {_engine().plural(name, above)}"
        if above == 1:
            yield f"a {name}"
    yield f"{_say(above)} over {_say(below)}"


def _amounts(part: re.Match[str]) -> Iterator[str]:
    unit, small_unit = _CURRENCIES[part["currency"]]
    whole, fraction = part["whole"], part["fraction"] or ""
    cents = int(fraction) if len(fraction) == 2 else 0
    if len(fraction) == 2:
        fraction = ""
    if whole != "1" or fraction:
        unit += "s"
    for amount in _numbers(whole, fraction):
        if not cents:
            yield f"{amount} {unit}"
            continue
        if whole == "0":
            yield f"{_say(cents)} {small_unit}"
        yield f"{amount} {unit} and {_say(cents)} {small_unit}"
        yield f"{amount} {unit} {_say(cents)}"
        yield f"{amount} {_say(cents)}"


def _numbers(whole: str, fraction: str | None) -> Iterator[str]:
    digits = whole.replace(",", "")
    end = f" point {_one_by_one(fraction)}" if fraction else ""
    is_plain = digits == whole and not fraction
    if is_plain and re.fullmatch("1[1-9]..|20[1-9].", digits):
        last = int(digits[2:])
        rest = (
            f"{'oh' if last < 10 else ''} {_say(last)}" if last else "hundred"
        )
        yield f"{_say(digits[:2])} {rest}"
    is_code = len(digits) > _MOST_DIGITS or re.match("0.", digits)
    if not is_code:
        yield _say(digits, andword="") + end
        yield _say(digits) + end
        yield re.sub("^one (?=hun|tho|mil)", "a ", _say(digits)) + end
    if is_code or (is_plain and len(digits) > 2):
        yield _one_by_one(digits) + end
        yield _one_by_one(digits).replace("zero", "oh") + end


def _one_by_one(digits: str) -> str:
    return " ".join(map(_say, digits))


def _say(number: int | str, andword: str = "and") -> str:
    return _engine().number_to_words(int(number), andword=andword)


@cache
def _engine() -> Any:
    import inflect  # Slow to import, and most prompts have no digits.

    return inflect.engine()
