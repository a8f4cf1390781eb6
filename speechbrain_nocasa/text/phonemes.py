"""Words as IPA phones."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import IO, Any
from unittest.mock import patch

from ..errors import InputError
from .english.arpabet import IPA, unstressed
from .english.lexicon import pronounce
from .languages import CMUDICT
from .spelling import without_accents

_PANPHON_LOCK = threading.Lock()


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
    return epitran_for(code).trans_list


@cache
def epitran_for(code: str) -> Any:
    """Return a language's transliterator, or say that Epitran has none."""
    import epitran
    from epitran.exceptions import DatafileError

    try:
        with _features_put_off():
            return epitran.Epitran(code)
    except DatafileError as error:
        raise InputError(
            f"Epitran has no language {code!r}: a code is like ind-Latn"
        ) from error


class _BinaryTables:
    """Stands in for a package's files. pandas reads bytes as UTF-8."""

    def __init__(self, package: str, name: str = "") -> None:
        self._package, self._name = package, name

    def joinpath(self, name: str) -> "_BinaryTables":
        return _BinaryTables(self._package, name)

    def open(self, *_: object, **__: object) -> IO[bytes]:
        return files(self._package).joinpath(self._name).open("rb")


class _LazyFeatures:
    """Stands in for panphon's table of features, until one is looked up."""

    names = ()  # Epitran counts them, for vectors that we never ask for.

    def __getattr__(self, name: str) -> Any:
        return getattr(_feature_table(), name)


@contextmanager
def _features_put_off() -> Iterator[None]:
    """Epitran takes seconds to build three tables that its rules do not use."""
    with (
        _PANPHON_LOCK,
        patch("panphon.FeatureTable", _LazyFeatures),
        patch("panphon.featuretable.FeatureTable", _LazyFeatures),
    ):
        yield


@cache
def _feature_table() -> Any:
    """panphon opens its tables in the locale's encoding, and has no option."""
    import panphon

    with _PANPHON_LOCK, patch("panphon.featuretable.files", _BinaryTables):
        return panphon.FeatureTable()


def _english_phones(word: str) -> list[str]:
    if not (variants := pronounce(without_accents(word))):
        return [*word]
    return [IPA[phone] for phone in unstressed(variants[0])]
