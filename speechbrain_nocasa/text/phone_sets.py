"""The phones that a head can learn, and how each language is read into them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .english.reader import EnglishReader
from .phonemic.inventory import INVENTORY
from .phonemic.reader import EpitranReader, Orthography
from .prompts import AlphabetReader, PromptReader


class EnglishPhones:
    """ARPAbet, for English alone."""

    language = "English"
    offered: Sequence[Orthography] = ()

    def __init__(self) -> None:
        self.reader = EnglishReader()
        self.readers = {self.language: self.reader}


class CommonPhones:
    """The phones that most languages share.

    Arguments
    ---------
    languages, offered : sequence of mapping
        The arguments of each `Orthography` that is trained on, and of each that
        the model is to score.
    """

    language = None

    def __init__(
        self,
        languages: Sequence[Mapping[str, Any]],
        offered: Sequence[Mapping[str, Any]],
    ) -> None:
        self.reader = AlphabetReader(INVENTORY)
        self.offered = [Orthography(**fields) for fields in offered]
        trained = [Orthography(**fields) for fields in languages]
        self.readers = _Readers([*trained, *self.offered])


class _Readers(Mapping[str, PromptReader]):
    """A reader for each language, made on first use, which takes a second."""

    def __init__(self, orthographies: Sequence[Orthography]) -> None:
        self._orthographies = {own.name: own for own in orthographies}
        self._made: dict[str, PromptReader] = {}

    def __getitem__(self, name: str) -> PromptReader:
        if name not in self._made:
            self._made[name] = EpitranReader(self._orthographies[name])
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._orthographies)

    def __len__(self) -> int:
        return len(self._orthographies)
