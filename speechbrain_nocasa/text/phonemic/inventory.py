"""A few dozen phones that most languages share, and all others as those."""

import re
import unicodedata
from collections.abc import Collection
from itertools import groupby

from ..vocabulary import Vocabulary

# Each phone, the IPA symbols that count as it, and after > what it passes for,
# in order, in a language that lacks it.
_TABLE = """
    a ɑɐæʌ     | e ɛ > i     | i ɪ         | o ɔɒɵ > u    | u ʊ
    ə ɤɜɘ > a  | ɨ ɯʉ > u    | y ʏ > i     | ø œ > ə e
    p ɸ > b    | b β > p     | t ʈθ        | d ɖð > t     | k qc
    ɡ gɟɣɰɢ > k | m ɱ        | n ɳ         | ɲ > n        | ŋ ɴ > n
    r ɾɽɹʁʀ > l | l ɭɫʎɬɻ > r | f > p      | v ʋ > w b    | w ɥ > v u
    j ʝ > i    | s           | z > s       | ʃ ʂɕɧç > s   | ʒ ʐʑ > dʒ z ʃ s
    x χħ > h k | h ɦ > x k   | tʃ > ʃ s    | dʒ > tʃ j    | ts > s
"""
_ROWS = [row.partition(">") for row in re.split(r"[|\n]", _TABLE.strip())]
PHONES = [own.split()[0] for own, _, _ in _ROWS]
INVENTORY = Vocabulary({p: t for t, p in enumerate(PHONES, 1)}, 0, None)
VOWELS = "aeiouəɨyø"
_STAND_INS = {own.split()[0]: others.split() for own, _, others in _ROWS}
_SYMBOLS = {
    symbol: phone
    for phone, (own, _, _) in zip(PHONES, _ROWS, strict=True)
    for symbol in (phone, *"".join(own.split()[1:]))
} | {"ᵐ": "m", "ⁿ": "n", "ᵑ": "ŋ"}
_AFFRICATES = {"t͡[ʃɕʂ]|ʈ͡ʂ": "tʃ", "d͡[ʒʑʐ]|ɖ͡ʐ": "dʒ", "t͡s": "ts"}
_SEGMENT = re.compile("|".join(f"({p})" for p in _AFFRICATES) + "|.")


def common_phones(ipa: str) -> list[str]:
    """Return IPA text in `PHONES`, without length, doubling or diacritics.

    Example
    -------
    >>> common_phones("t͡ʃɑːʈʈɪʰ")
    ['tʃ', 'a', 't', 'i']
    """
    phones = (
        [*_AFFRICATES.values()][match.lastindex - 1]
        if match.lastindex
        else _SYMBOLS.get(match[0]) or _SYMBOLS.get(_base(match[0]))
        for match in _SEGMENT.finditer(unicodedata.normalize("NFC", ipa))
    )
    return [phone for phone, _ in groupby(filter(None, phones))]


def nearest_phones(own: Collection[str]) -> dict[str, str]:
    """Return what each phone passes for, in a language that has only its `own`.

    Example
    -------
    >>> nearest_phones(["a", "p"])
    {'a': 'a', 'ə': 'a', 'p': 'p', 'b': 'p', 'f': 'p'}
    """
    return {
        phone: found[0]
        for phone in PHONES
        if (found := [p for p in (phone, *_STAND_INS[phone]) if p in own])
    }


def _base(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]
