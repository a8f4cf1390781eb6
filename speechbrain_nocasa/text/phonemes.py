"""Words as IPA phones."""

from collections.abc import Callable, Sequence
from functools import cache

from ..errors import InputError
from .english.arpabet import IPA, unstressed
from .english.lexicon import guess, look_up
from .languages import CMUDICT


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
    return 3 * sum(bool(look_up(word)) for word in words) >= 2 * len(words)


def _english_phones(word: str) -> list[str]:
    usual, *_ = look_up(word) or guess(word)
    return [IPA.get(phone, phone) for phone in unstressed(usual)]
