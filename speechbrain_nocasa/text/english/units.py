"""Units of measure and sums of money, as an English reader says them."""

import re
from collections.abc import Iterator

from ..words import TypedWord
from .capitals import is_shouted, spelled
from .numerals import NUMBER, cardinals, say
from .tables import readings_table

# A star is where a plural has its S.
_UNITS = readings_table("""
    km=kilometer*/k. cm=centimeter* mm=millimeter* nm=nanometer* ft=feet/foot
    yd=yard* yds=yard* kg=kilogram*/kilo* kgs=kilogram*/kilo* mg=milligram*
    lb=pound* lbs=pound* oz=ounce* ml=milliliter*/mil* cl=centiliter*
    dl=deciliter* tsp=teaspoon* tbsp=tablespoon* qt=quart* hr=hour* hrs=hour*
    mins=minute* secs=second* wk=week* wks=week* yr=year* yrs=year*
    mph=mile*_per_hour/mile*_an_hour kph=kilometer*_per_hour/kilometer*_an_hour
    kmh=kilometer*_per_hour/kilometer*_an_hour mpg=mile*_per_gallon
    rpm=revolution*_per_minute bpm=beat*_per_minute wpm=word*_per_minute
    kb=kilobyte* mbps=megabit*_per_second hz=hertz khz=kilo_hertz mhz=megahertz
    ghz=gigahertz kw=kilowatt* kwh=kilowatt_hour* kj=kilo_joule*
    kcal=calorie*/kilo_calorie* sq=square
""")
# These are words, letters or initials too.
_AFTER_A_NUMBER = readings_table("""
    m=meter*/million/minute*/mile* mi=mile* g=gram* l=liter* t=ton* h=hour*
    s=second* min=minute* sec=second* ms=millisecond* mo=month* gal=gallon*
    pt=pint*/point* pts=point*/pint* cc=cubic_centimeter* ha=hectare* cu=cubic
    mb=megabyte*/meg* gb=gigabyte*/gig* tb=terabyte* w=watt* mw=megawatt*
    v=volt* j=joule* db=decibel* hp=horsepower cal=calorie* p=pence/penny
    c=cent*/celsius/degree*_celsius f=fahrenheit/degree*_fahrenheit
    k=thousand/kilometer*/kelvin bn=billion x=times/by st=stone
    usd=dollar*/u._s._dollar* gbp=pound* eur=euro*
""")
_DEGREES = readings_table("C=celsius/centigrade F=fahrenheit")
_POWERS = {"2": "square", "²": "square", "3": "cubic", "³": "cubic"}
_CURRENCIES = readings_table("""
    $=dollar*/cent* £=pound*/pence €=euro*/cent* ¥=yen/sen ₹=rupee*/paise
""")
_SCALES = readings_table("""
    thousand=thousand million=million billion=billion trillion=trillion
    k=thousand m=million b=billion bn=billion
""")
_SCALE = rf"(?i)\s?({'|'.join(_SCALES)})\b"
_COUNT = re.compile(rf"(?P<count>{NUMBER}|\d/\d+)(?P<gap>[\s-]?)$", re.VERBOSE)
# As in "a 5 km run" and "my $5 bill", where the unit has no plural.
_DETERMINER = r"(?i)\b(an?|the|this|that|each|every|my|your|his|her|our|their) "


def unit_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a unit's symbol, if this may be one.

    Example
    -------
    >>> [*unit_readings(TypedWord("kg", before="It weighs 5 "))]
    ['kilograms', 'kilos']
    >>> [*unit_readings(TypedWord("m/s", before="1 "))][:2]
    ['meter per second', 'meter a second']
    """
    text, before = word.text.lower(), word.before
    if word.text in _DEGREES and re.search(r"(°|degrees?) ?$", before):
        yield from _DEGREES[word.text]
        return
    count = _COUNT.search(before) if re.search(r"\d\W?$", before) else None
    if count and text in _SCALES and count[0][0] in _CURRENCIES:
        name = _CURRENCIES[count[0][0]][0]
        for ending in "s", "":
            yield f"{_SCALES[text][0]} {name.replace('*', ending)}"
        return
    if before.endswith("/"):
        yield from _per(text) if re.search(r"\d ?\w*/$", before) else ()
    is_counted = bool(count or re.search(r"(?i)\b(sq|cu)\.? $", before))
    names = _names(text, is_counted or "/" in text)
    if count and text == "in" and _is_inches(word, count["gap"]):
        names = ["inches", "inch"]
    elif count and text in ("am", "pm"):
        names = [spelled(text)]
    elif is_shouted(word) and not (is_counted or text in _UNITS):
        return
    if not count:
        yield from (n.replace("*", s) for n in names for s in ("s", ""))
    else:
        is_one = re.fullmatch(r"1|\d/\d+", count["count"]) is not None
        if "/" in count["count"] or count["gap"] == "-":
            yield from (n.replace("*", s) for n in names for s in ("", "s"))
        amount = word._replace(before=before[: count.start()])
        yield from _inflected(names, amount, is_one)


def amount_readings(word: TypedWord) -> Iterator[str]:
    """Give the readings of a sum of money, or of feet or inches after a mark.

    Example
    -------
    >>> [*amount_readings(TypedWord("$5"))]
    ['five dollars']
    """
    start = re.search(r"([$£€¥₹])[\d,.]+ ?([-–]|to) ?$", word.before)
    if start and re.fullmatch(r"[\d,.]+", word.text):
        word = word._replace(text=start[1] + word.text)
    if word.text[0] not in _CURRENCIES:
        yield from _lengths(word) if re.fullmatch(r"\d\d?", word.text) else ()
        return
    unit, small_unit = _CURRENCIES[word.text[0]]
    number = re.sub("[^0-9,.]", "", word.text)
    # "Dollars" comes after "million", and may wait for the end of a range.
    if re.match(rf"{_SCALE}| ?([-–]|to) ?\W?\d", word.after):
        yield from cardinals(number)
        if word.after[0].isalpha():
            return
    whole, _, decimals = number.partition(".")
    cents = 0
    if len(decimals) == 2:
        number, cents = whole or "0", int(decimals)
    small = small_unit.replace("*", "s" * (cents != 1))
    if cents and number == "0":
        yield f"{say(cents)} {small}"
    for amount in dict.fromkeys(cardinals(number)):
        for name in _inflected([unit], word, number == "1"):
            if cents:
                yield f"{amount} {name} and {say(cents)} {small}"
                yield f"{amount} {name} {say(cents)}"
                yield f"{amount} {say(cents)}"
                yield f"{amount} {name} {say(cents)} {small}"
            else:
                yield f"{amount} {name}"


def _names(symbol: str, is_counted: bool) -> list[str]:
    top, slash, bottom = symbol.partition("/")
    if slash:
        pers = _per(bottom) if _names(bottom, True) else []
        return [
            f"{name} {per}" for name in _names(top, True)[:1] for per in pers
        ]
    if power := _POWERS.get(symbol[-1:]):
        names = _names(symbol[:-1], True)[:1]
        after = "squared" if power == "square" else "cubed"
        return [way for n in names for way in (f"{power} {n}", f"{n} {after}")]
    known = _UNITS | _AFTER_A_NUMBER if is_counted else _UNITS
    return known.get(symbol, [])


def _per(symbol: str) -> list[str]:
    names = _names(symbol, True) or [symbol]
    name = names[-1 if symbol[-1] in _POWERS else 0].replace("*", "")
    if not name.replace(" ", "").isalpha():
        return []
    return [f"per {name}", f"an {name}" if name == "hour" else f"a {name}"]


def _inflected(
    names: list[str], amount: TypedWord, is_one: bool
) -> Iterator[str]:
    if not is_one:
        yield from (name.replace("*", "s") for name in names)
    if is_one or (
        re.search(f"{_DETERMINER}$", amount.before)
        and re.match(r"\.? \w", amount.after)
    ):
        yield from (name.replace("*", "") for name in names)


def _is_inches(word: TypedWord, gap: str) -> bool:
    """Tell "5 in. long" from "5 in a row"."""
    ending = r"[.,)]|\s*$| (long|wide|tall|high|deep|thick|of|by|x)\b"
    return gap != " " or bool(re.match(ending, word.after))


def _lengths(word: TypedWord) -> Iterator[str]:
    if re.match(r"' ?\d", word.after):
        yield from (f"{say(word.text)} {name}" for name in ("foot", "feet"))
    elif re.search(r"\d' ?$", word.before):
        yield f"{say(word.text)} inch{'es' * (word.text != '1')}"
