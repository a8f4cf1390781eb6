"""Fluency from a pronunciation model, which follows a reader word by word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..audio import SAMPLE_RATE, Recording, load_audio
from ..errors import InputError
from ..fluency.measures import timing_measures
from ..fluency.miscues import feedback_miscues
from ..fluency.reasons import doubts, explain
from ..fluency.timing import measure_timing
from ..results import FluencyResult, PronunciationResult
from ..text.languages import Language, is_shipped
from .batches import score_in_batches
from .listening import BATCH_SAMPLES
from .pronunciation import PronunciationScorer
from .review import UNSURE_OF_RATING

_NO_PROMPT = (
    "give the text that was read, or for a free answer a recogniser, as in "
    "--asr openai/whisper-small"
)


class _Admitted(NamedTuple):
    prompt: str
    samples: np.ndarray


class FollowedFluency:
    """Does the work of a `FluencyScorer` that has no Whisper."""

    gives_ratings = rates_free_answers = False

    def __init__(self, scorer: PronunciationScorer) -> None:
        name = scorer.language or ""
        self.language = (
            Language.named(name)
            if is_shipped(name)
            else Language(name, "", None)
        )
        self._scorer = scorer

    def check_prompt(self, prompt: str) -> None:
        """Raise an `InputError` if the model cannot say a prompt."""
        self._scorer.check_prompt(prompt)

    def score_batch(
        self, recordings: Sequence[Recording], prompts: Sequence[str | None]
    ) -> list[FluencyResult]:
        """Measure each reading. A bad one fails alone."""
        return score_in_batches(
            _admit, self._measure, BATCH_SAMPLES, recordings, prompts
        )

    def _measure(self, clips: Sequence[_Admitted]) -> list[FluencyResult]:
        results = self._scorer.score_batch(
            [(clip.samples, SAMPLE_RATE) for clip in clips],
            [clip.prompt for clip in clips],
        )
        return [*map(self._result, results, (clip.samples for clip in clips))]

    def _result(
        self, scored: PronunciationResult, samples: np.ndarray
    ) -> FluencyResult:
        if scored.status not in ("ok", "off_prompt"):
            return FluencyResult(
                scored.status, scored.prompt, message=scored.message
            )
        if scored.status == "off_prompt":
            measures, words = timing_measures(measure_timing(samples)), None
            review = [str(scored.message)]
        elif scored.words is None or scored.measures is None:
            raise InputError("this model only rates, and cannot count words")
        else:
            measures = scored.measures
            words = feedback_miscues(scored.words).words
            review = doubts(measures) + [
                reason
                for reason in scored.review_reasons or ()
                if reason != UNSURE_OF_RATING
            ]
        return FluencyResult(
            "ok",
            scored.prompt,
            self.language.name or None,
            measures=measures,
            reasons=tuple(explain(measures, {})),
            words=words,
            needs_review=bool(review),
            review_reasons=tuple(review),
        )


def _admit(
    recording: Recording, prompt: str | None
) -> _Admitted | FluencyResult:
    if not (prompt and prompt.strip()):
        return FluencyResult("error", prompt, message=_NO_PROMPT)
    try:
        return _Admitted(prompt, load_audio(recording))
    except InputError as error:
        return FluencyResult("error", prompt, message=str(error))
