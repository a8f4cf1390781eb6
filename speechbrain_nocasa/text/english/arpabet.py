"""English phones in ARPAbet, where a digit after a vowel is its stress."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ..vocabulary import Vocabulary

Phones = tuple[str, ...]

_IPA_TABLE = """
    AA=ɑ AE=æ AH=ʌ AO=ɔ AW=aʊ AY=aɪ B=b CH=tʃ D=d DH=ð EH=ɛ ER=ɝ EY=eɪ F=f G=ɡ
    HH=h IH=ɪ IY=i JH=dʒ K=k L=l M=m N=n NG=ŋ OW=oʊ OY=ɔɪ P=p R=ɹ S=s SH=ʃ T=t
    TH=θ UH=ʊ UW=u V=v W=w Y=j Z=z ZH=ʒ
"""
IPA = dict(pair.split("=") for pair in _IPA_TABLE.split())
VOWELS = tuple(phone for phone in IPA if phone[0] in "AEIOU")
ARPABET = Vocabulary({p: i for i, p in enumerate(sorted(IPA), 1)}, 0, None)
# How dictionaries of other accents, and keyboards, write the same sounds.
_OTHER_SYMBOLS = """
    ə=AH ɐ=AH ɚ=ER ɜ=ER ɜr=ER ɜɹ=ER ɒ=AA a=AE e=EH o=OW əʊ=OW ᵻ=IH r=R ɾ=T g=G
    ɫ=L ʧ=CH ʤ=JH
"""
_FROM_IPA = {symbol: phone for phone, symbol in IPA.items()} | dict(
    pair.split("=") for pair in _OTHER_SYMBOLS.split()
)
# The consonants that can start a syllable.
_ONSET = re.compile(
    r"(S )?([PK] [RLY]|T [RY]|K W|[PTK])|[BGF] [RL]|(D|TH|SH) R|[TDG] W"
    r"|[BFVM] Y|S [MNLW]|(?!NG)\w*"
)
_SYMBOL = re.compile("|".join([*sorted(_FROM_IPA, key=len)[::-1], r"\S"]))


def unstressed(phones: Iterable[str]) -> Phones:
    """Return phones without their stress digits.

    Example
    -------
    >>> unstressed(["B", "EH1", "R"])
    ('B', 'EH', 'R')
    """
    return tuple(phone.rstrip("012") for phone in phones)


def is_vowel(phone: str) -> bool:
    """Whether a phone, with or without its stress, is a vowel."""
    return phone[:2] in VOWELS


def syllables(phones: Sequence[str]) -> list[range]:
    """Return the places of each syllable, which starts as early as it can.

    Example
    -------
    >>> syllables("EH K S T R AH".split())
    [range(0, 2), range(2, 6)]
    """
    vowels = [place for place, phone in enumerate(phones) if is_vowel(phone)]
    starts = [
        next(
            start
            for start in range(before + 1, vowel + 1)
            if _ONSET.fullmatch(" ".join(phones[start:vowel]))
        )
        for before, vowel in pairwise(vowels)
    ]
    return [range(*edges) for edges in pairwise([0, *starts, len(phones)])]


def from_ipa(written: Iterable[str]) -> Phones | None:
    """Return the phones of IPA symbols, or None if English lacks one of them.

    Example
    -------
    >>> from_ipa(["/bəˈnɑːnə/"])
    ('B', 'AH', 'N', 'AA1', 'N', 'AH')
    """
    phones, stress = [], ""
    for symbol in _SYMBOL.findall(re.sub(r"[ːˌ͡./\[\]]", "", " ".join(written))):
        if symbol in "ˈ'":
            stress = "1"
        elif symbol not in _FROM_IPA:
            return None
        elif is_vowel(phone := _FROM_IPA[symbol]):
            phones.append(phone + stress)
            stress = ""
        else:
            phones.append(phone)
    return tuple(phones)
