"""Measures and rates fluency, through Whisper or a pronunciation model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..audio import Recording
from ..errors import InputError
from ..lobes.phone_recognizer import PhoneRecognizer
from ..models.folder import find_folder, kind_of
from ..models.languages import shipped_model
from ..results import FluencyResult
from ..text.languages import Language, language_key
from .devices import usable_device
from .followed_fluency import FollowedFluency
from .pronunciation import PronunciationScorer

if TYPE_CHECKING:  # The shipped models need not wait for these imports.
    from ..fluency.raters.chat import Chat
    from .whisper_fluency import WhisperFluency


class FluencyScorer:
    """Measures a reading or a free answer, and may rate it low, medium or high.

    Arguments
    ---------
    method : FollowedFluency or WhisperFluency
        Use `from_pretrained` or `from_whisper` to load one.

    Example
    -------
    >>> scorer = FluencyScorer.from_pretrained(language="ms")  # doctest: +SKIP
    >>> result = scorer.score("take.webm", "Saya suka buku")  # doctest: +SKIP
    >>> result.measures.words_correct  # doctest: +SKIP
    3
    """

    def __init__(self, method: "FollowedFluency | WhisperFluency") -> None:
        self.language = method.language
        self.gives_ratings = method.gives_ratings
        self.rates_free_answers = method.rates_free_answers
        self._method = method

    @classmethod
    def from_pretrained(
        cls,
        source: str | os.PathLike | None = None,
        device: str = "cpu",
        rater: str | None = None,
        llm_model: str | None = None,
        chat: "Chat | None" = None,
        language: str | None = None,
    ) -> Self:
        """Load a model folder, from a path or else by Hugging Face hub id.

        With no source, the language's shipped model measures readings. Like any
        phone head, it needs no Whisper and gives no level.

        Arguments
        ---------
        rater : str or None
            One of the model's raters. The default is local; "llm_measures"
            and "llm_audio" send data to an endpoint.
        llm_model, chat
            For those two, the endpoint's model, and how it is asked.
        language : str or None
            A name or a code. By default a folder's own, or else English.
        """
        device = usable_device(device)
        if source is None and not shipped_model(language):
            raise InputError(
                f"no model is shipped for {language!r}: give a recogniser, as "
                "in --asr openai/whisper-small"
            )
        folder = None if source is None else find_folder(source)
        if folder is None or kind_of(folder) == PhoneRecognizer.kind:
            if rater:
                raise InputError("--rater needs a trained fluency --model")
            return cls.from_pronunciation(
                PronunciationScorer.from_pretrained(
                    source, device, language=language
                )
            )
        from .whisper_fluency import WhisperFluency, trained_model

        model = trained_model(folder, rater, chat, llm_model)
        own = model.whisper.source.language.name
        if language and language_key(language) != language_key(own):
            raise InputError(f"{source} rates {own}, not {language}")
        return cls(WhisperFluency(model, device))

    @classmethod
    def from_pronunciation(cls, scorer: PronunciationScorer) -> Self:
        """Measure readings by the words of any scorer that gives verdicts."""
        return cls(FollowedFluency(scorer))

    @classmethod
    def from_whisper(
        cls,
        source: str | os.PathLike,
        language: str | None = None,
        device: str = "cpu",
    ) -> Self:
        """Load any Whisper model, for measures with no level.

        The language defaults to a model folder's own, and otherwise to English.
        """
        from ..models.fluency import saved_language
        from .whisper_fluency import WhisperFluency, stock_model

        device = usable_device(device)  # Before any download.
        is_ours = Path(source, "model.json").is_file()
        if language or not is_ours:
            spoken = Language.named(language or "English")
        else:
            spoken = saved_language(Path(source))
        model = stock_model(os.fspath(source), spoken)
        return cls(WhisperFluency(model, device, not (language or is_ours)))

    def check_prompt(self, prompt: str) -> None:
        """Raise the `InputError` that `score` would for a prompt, if any."""
        self._method.check_prompt(prompt)

    def score(
        self, recording: Recording, prompt: str | None = None
    ) -> FluencyResult:
        """Rate one recording: a path, a file's bytes, or (samples, rate).

        With no prompt it is a picture answer. Raises `InputError` if the
        recording or the prompt cannot be read, or if an LLM gives no rating.
        """
        [result] = self.score_batch([recording], [prompt])
        if result.status == "error":
            raise InputError(result.message)
        return result

    def score_batch(
        self,
        recordings: Sequence[Recording],
        prompts: Sequence[str | None] | None = None,
    ) -> list[FluencyResult]:
        """Rate each recording as `score` would. A bad one fails alone."""
        prompts = [None] * len(recordings) if prompts is None else prompts
        return self._method.score_batch(recordings, prompts)

    def dry_run(
        self, recording: Recording, prompt: str | None = None
    ) -> list[dict]:
        """Return the requests that `score` would send to an LLM."""
        if isinstance(self._method, FollowedFluency):
            raise InputError("a model with no raters sends nothing")
        return self._method.dry_run(recording, prompt)
