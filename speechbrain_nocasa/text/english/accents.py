"""Accepted pronunciations that the American dictionary lacks."""

import re
from collections.abc import Iterator, Sequence

from .arpabet import VOWELS

_VOWEL = f"(?:{'|'.join(VOWELS)})[012]"
_WITHOUT_R = (
    (r"\b(?:IH|IY)(\d) R\b(?! VOWEL)", r"IH\1 AH0"),
    (r"\b((?:EH|UH)\d) R\b(?! VOWEL)", r"\1 AH0"),
    (r"\b(VOWEL) R\b(?! VOWEL)", r"\1"),
    (r"(VOWEL.*) ER0( [DZ])?$", r"\1 AH0\2"),
)
# Each applies to words with a spelling: bath, half, lot, new, and dictionary.
_BRITISH = (
    (
        r"mand|a(ss|s[kpt]|ff|ft|th|nc[eh]|nt|n't|ns|mple)|alf|augh|aunt|aph|ana",
        r"\bAE1(?= (?:S|F|TH|DH|N [SCDT]\w*|M P|N AH0)\b)",
        "AA1",
    ),
    (r"o|[wu]h?a", r"\bAA([12])\b(?! R\b(?! VOWEL))", r"AO\1"),
    (r"[tdn](u|ew)", r"\b([TDN]) UW([12])", r"\1 Y UW\2"),
    (r"[aeo]r(y|ies)$", r"\b(?:EH|AO)2 R IY0", "R IY0"),
)
# As in much of North America, where "caught" sounds like "cot".
_MERGED = r"\bAO([12])\b(?! R\b)", r"AA\1"
_WEAK_TABLE = """
    am=AH0-M an=AH0-N and=AH0-N are=AH0 as=AH0-Z at=AH0-T but=B-AH0-T
    can=K-AH0-N could=K-AH0-D do=D-AH0 does=D-AH0-Z for=F-AH0 from=F-R-AH0-M
    had=HH-AH0-D had=AH0-D has=HH-AH0-Z has=AH0-Z have=HH-AH0-V have=AH0-V
    he=IY0 her=ER0 her=HH-AH0 him=IH0-M his=IH0-Z just=JH-AH0-S must=M-AH0-S
    of=AH0 of=AA1-V shall=SH-AH0-L should=SH-AH0-D than=DH-AH0-N that=DH-AH0-T
    them=DH-AH0-M there=DH-ER0 were=W-AH0 would=W-AH0-D you=Y-AH0 your=Y-ER0
    your=Y-AH0
"""
_WEAK = [entry.replace("-", " ").split("=") for entry in _WEAK_TABLE.split()]
WEAK_WORDS = {word for word, _ in _WEAK} | {"a", "the", "to", "was", "or"}


def accent_forms(word: str, american: Sequence[str]) -> Iterator[str]:
    """Give a word's phones without R, with other vowels, and as a weak form.

    Example
    -------
    >>> [*accent_forms("after", ["AE1 F T ER0"])][:3]
    ['AE1 F T AH0', 'AA1 F T ER0', 'AA1 F T AH0']
    """
    yield from map(without_r, american)
    for phones in american:
        yield (vowels := british_vowels(word, phones))
        yield without_r(vowels)
        yield _changed(phones, *_MERGED)
    yield from (phones for weak, phones in _WEAK if weak == word)


def without_r(phones: str) -> str:
    """Drop each R that no vowel follows."""
    for rule in _WITHOUT_R:
        phones = _changed(phones, *rule)
    return phones


def british_vowels(word: str, phones: str) -> str:
    """Give a word the vowels of southern England."""
    for spelling, *rule in _BRITISH:
        if re.search(spelling, word):
            phones = _changed(phones, *rule)
    return phones


def _changed(phones: str, pattern: str, replacement: str) -> str:
    return re.sub(pattern.replace("VOWEL", _VOWEL), replacement, phones)
