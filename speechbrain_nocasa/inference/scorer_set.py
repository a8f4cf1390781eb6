"""A command's scorers, one for each language that rows or requests name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Lock
from typing import Generic, TypeVar

from ..errors import InputError
from ..models.folder import find_folder
from ..models.languages import languages_of
from ..text.languages import language_key
from .fluency import FluencyScorer
from .loading import AnyScorer, ModelChoice

Scorer = TypeVar("Scorer", bound=AnyScorer)


class ScorerSet(Generic[Scorer]):
    """Loads each language's scorer when it is first needed.

    Arguments
    ---------
    default : PronunciationScorer or FluencyScorer
        For where no language is named.
    offered : sequence of str
        The names of languages whose scorers share a backbone.
    load : callable or None
        Gives a language's scorer. With None, the default is the only one.
    """

    def __init__(
        self,
        default: Scorer,
        offered: Sequence[str] = (),
        load: Callable[[str], Scorer] | None = None,
    ) -> None:
        self.default, self._load = default, load
        self.language = language_of(default)
        self.languages = [
            *dict.fromkeys(filter(None, [self.language, *offered]))
        ]
        self._loaded: dict[str, Scorer | str] = {}  # Or why it failed.
        self._loading = Lock()

    def get(self, language: str, offered_only: bool = False) -> Scorer:
        """Return a language's scorer, or raise an `InputError`.

        With `offered_only`, no other language can start a download.
        """
        if not (language.strip() and self.language):
            return self.default
        key = language_key(language)
        keys = [*map(language_key, self.languages)]
        if key not in keys and (offered_only or self._load is None):
            raise InputError(
                f"the model rates {', '.join(self.languages)}, not {language}"
            )
        # English that is named is another scorer, which takes made-up words.
        if self._load is None or key == keys[0] != "en":
            return self.default
        with self._loading:
            if key not in self._loaded:
                try:
                    self._loaded[key] = self._load(language)
                except InputError as error:
                    self._loaded[key] = str(error)
        if isinstance(scorer := self._loaded[key], str):
            raise InputError(scorer)
        return scorer


def open_scorers(
    choice: ModelChoice, load: Callable[[ModelChoice], Scorer]
) -> ScorerSet[Scorer]:
    """Load a choice's scorer, beside any other languages that its model has."""
    default = load(choice)
    folder = find_folder(choice.model) if choice.model else None
    if choice.asr or not (offered := languages_of(folder)):
        return ScorerSet(default)
    return ScorerSet(
        default, offered, lambda name: load(replace(choice, language=name))
    )


def language_of(scorer: AnyScorer) -> str:
    """Return the name of a scorer's language, or "" if it states none."""
    if isinstance(scorer, FluencyScorer):
        return scorer.language.name
    return scorer.language or ""
