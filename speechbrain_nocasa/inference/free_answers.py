"""Rates unscripted English, against Whisper's transcript of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..audio import Recording, load_audio
from ..audio.activity import has_speech
from ..errors import InputError
from ..feedback.gaps import find_gaps
from ..feedback.verdicts import VerdictRules
from ..intake import REASONS
from ..lobes.scorers.two_head import TwoHeadNetwork
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult
from ..text.languages import Language
from .assessment import judge, unless_drowned
from .following import Followed
from .listening import Take, listen, prepare_take

DEFAULT_ASR = "openai/whisper-small"
_NO_WORDS = "no words could be made out in the recording"


class Answer(NamedTuple):
    """A recording with speech in it, and no prompt."""

    samples: np.ndarray


class FreeAnswers:
    """Does the work of a `PronunciationScorer` that is given no prompt.

    Whisper is loaded by the first answer.
    """

    def __init__(
        self, model: PronunciationModel, asr: str | None, device: str
    ) -> None:
        network = model.scorer
        self.are_rated = False
        if isinstance(network, TwoHeadNetwork) and network.rates_free_answers:
            # Whatever was said is its own prompt, and never another text.
            known = replace(model.calibration, other_text=None, least_match=0)
            model = model._replace(
                scorer=network.for_free_answers(), calibration=known
            )
            self.are_rated = True
        self._model, self._asr, self._device = model, asr or DEFAULT_ASR, device

    def admit(self, recording: Recording) -> Answer | PronunciationResult:
        """Return an answer or its refusal, or raise an `InputError`."""
        if not self.are_rated:
            raise InputError(
                "give the text that was read: only the English model rates "
                "free answers"
            )
        samples = load_audio(recording)
        if not has_speech(samples, self._model.intake.speech_threshold):
            return _refusal(REASONS["no_speech"])
        return Answer(samples)

    def rate(
        self, rules: VerdictRules, answers: Sequence[Answer]
    ) -> list[PronunciationResult]:
        """Return each answer's result."""
        from ..fluency.transcription import sayable, transcribe

        texts = transcribe(self._whisper, [a.samples for a in answers])
        return [
            self._rate(rules, answer.samples, text) if text else _refusal()
            for answer, text in zip(answers, map(sayable, texts), strict=True)
        ]

    def _rate(
        self, rules: VerdictRules, samples: np.ndarray, transcript: str
    ) -> PronunciationResult:
        model, vocabulary = self._model, self._model.intake.vocabulary
        try:
            words = model.intake.words(transcript)
        except InputError:
            return _refusal()
        take = prepare_take(model, samples, transcript, words)
        if not isinstance(take, Take):
            return _refusal()
        [frames] = listen(model, [take])
        reading = frames.follow(words, vocabulary)
        gaps = [*find_gaps(frames, reading, vocabulary)]
        followed = Followed(take, frames, reading, gaps)
        result = judge(model, rules, followed, range(len(words)), is_free=True)
        result = replace(result, transcript=transcript, completeness=None)
        return replace(unless_drowned(result, take, model.scorer), prompt=None)

    @cached_property
    def _whisper(self) -> Any:
        from ..lobes.whisper import Whisper
        from ..models.whisper_source import WhisperSource

        source = WhisperSource(self._asr, Language.named("English"))
        return Whisper(source).to(self._device).eval()


def _refusal(message: str = _NO_WORDS) -> PronunciationResult:
    return PronunciationResult("no_speech", None, message=message)
