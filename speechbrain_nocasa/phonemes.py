"""Words as phones."""

import importlib.resources
import re
from collections.abc import Callable, Sequence
from functools import cache

from .errors import InputError
from .languages import CMUDICT

_IPA_TABLE = """
    AA=ɑ AE=æ AH=ʌ AO=ɔ AW=aʊ AY=aɪ B=b CH=tʃ D=d DH=ð EH=ɛ ER=ɝ EY=eɪ F=f G=ɡ
    HH=h IH=ɪ IY=i JH=dʒ K=k L=l M=m N=n NG=ŋ OW=oʊ OY=ɔɪ P=p R=ɹ S=s SH=ʃ T=t
    TH=θ UH=ʊ UW=u V=v W=w Y=j Z=z ZH=ʒ
"""
# The commonest sound of each spelling, for words that the dictionary lacks.
_SPELLING_TABLE = """
    a=AE b=B c=K d=D e=EH f=F g=G h=HH i=IH j=JH k=K l=L m=M n=N o=AA p=P q=K
    r=R s=S t=T u=AH v=V w=W x=K-S y=IY z=Z '= ai=EY ay=EY ch=CH ck=K ea=IY
    ee=IY er=ER ng=NG oa=OW oi=OY oo=UW ou=AW oy=OY ph=F qu=K-W sh=SH th=TH wh=W
"""
_IPA = dict(pair.split("=") for pair in _IPA_TABLE.split())
_SPELLINGS = dict(pair.split("=") for pair in _SPELLING_TABLE.split())


@cache
def ipa_converter(code: str) -> Callable[[str], list[str]]:
    """Return a function from a lower-case word to its IPA phones.

    Arguments
    ---------
    code : str
        An Epitran code, or "cmudict" for English.

    Example
    -------
    >>> ipa_converter("cmudict")("ship"), ipa_converter("cmudict")("shoob")
    (['ʃ', 'ɪ', 'p'], ['ʃ', 'u', 'b'])
    """
    if code == CMUDICT:
        return _english_phones
    import epitran
    from epitran.exceptions import DatafileError

    try:
        return epitran.Epitran(code).trans_list
    except DatafileError as error:
        raise InputError(
            f"Epitran has no language {code!r}: ipa_code is like ind-Latn"
        ) from error


def looks_english(words: Sequence[str]) -> bool:
    """Whether the English dictionary has at least two thirds of the words."""
    return 3 * sum(word in _dictionary() for word in words) >= 2 * len(words)


def _english_phones(word: str) -> list[str]:
    if word in _dictionary():
        phones = _dictionary()[word].split()
    else:
        pairs = "|".join(s for s in _SPELLINGS if len(s) == 2)
        undoubled = re.sub(r"([^aeiou])\1", r"\1", word)
        sounds = (
            _SPELLINGS.get(s, s) for s in re.findall(f"{pairs}|.", undoubled)
        )
        phones = " ".join(sounds).replace("-", " ").split()
    return [_IPA.get(phone, phone) for phone in phones]


@cache
def _dictionary() -> dict[str, str]:
    """Return the CMU pronouncing dictionary, from CMU's own package."""
    path = importlib.resources.files("pocketsphinx").joinpath(
        "model/en-us/cmudict-en-us.dict"
    )
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)
