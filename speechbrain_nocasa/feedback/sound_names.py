"""Sounds as a child would name them: by their letters, and by an example."""

from typing import NamedTuple

# An English phone's usual letters, with a word where those are not enough.
_ENGLISH_TABLE = """
    AA=a:father AE=a:cat AH=uh AO=aw:saw AW=ow:now AY=i:five B=b CH=ch D=d
    DH=th:this EH=e:red ER=ir:bird EY=ay:say F=f G=g HH=h IH=i:sit IY=ee:see
    JH=j K=k L=l M=m N=n NG=ng OW=o:home OY=oy:boy P=p R=r S=s SH=sh T=t
    TH=th:thin UH=oo:book UW=oo:moon V=v W=w Y=y:yes Z=z ZH=s:measure
"""
# The IPA symbols of other languages that would mislead, or mean nothing.
_IPA_TABLE = """
    ə=uh ɨ=u y=ü ø=ö ɡ=g ɲ=ny ŋ=ng j=y ʃ=sh ʒ=zh x=kh tʃ=ch dʒ=j
"""


class SoundName(NamedTuple):
    """A sound's usual letters, and perhaps a word that has it."""

    letters: str
    example: str = ""

    def __str__(self) -> str:
        quoted = f"'{self.letters}'"
        return f"{quoted} in {self.example}" if self.example else quoted


def _read(table: str) -> dict[str, SoundName]:
    pairs = (entry.split("=") for entry in table.split())
    return {unit: SoundName(*name.split(":")) for unit, name in pairs}


_ENGLISH, _IPA = _read(_ENGLISH_TABLE), _read(_IPA_TABLE)


def has_english_phones(word: dict) -> bool:
    """Whether a word's units are ARPAbet, and not letters or the IPA."""
    units = [unit["unit"] for unit in word.get("units", ())]
    return {*units} <= _ENGLISH.keys() and any(len(u) > 1 for u in units)


def has_ipa_phones(word: dict) -> bool:
    """Whether a word's units are the IPA, as in Malay and Tamil."""
    has_ipa = any(unit.get("ipa") for unit in word.get("units", ()))
    return has_ipa and not has_english_phones(word)


def sound_name(unit: str, word: dict) -> SoundName:
    """Name a unit of the model that judged a word.

    Example
    -------
    >>> print(sound_name("IY", {"units": [{"unit": "SH"}, {"unit": "IY"}]}))
    'ee' in see
    """
    if has_english_phones(word):
        return _ENGLISH.get(unit, SoundName(unit))
    names = _IPA if has_ipa_phones(word) else {}
    return names.get(unit, SoundName(unit))
