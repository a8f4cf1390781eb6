"""What a scorer returns."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ..feedback.fields import WordFeedback
from ..fluency.measures import Measures
from ..intake import Status
from ..scale import Level


@dataclass(frozen=True)
class PronunciationResult:
    """The pronunciation of one recording. Only "ok" has more than a message.

    Attributes
    ----------
    status : str
        "ok", "no_speech", "too_short", "off_prompt", or in a batch "error".
    prompt : str
        As it was given.
    scores : dict or None
        From the English model, "total", "accuracy", "fluency" and "prosody" out
        of 10. From a model over levels, the likeliest as "total". A plain CTC
        model gives none.
    probabilities : dict or None
        From a model over levels, each one's probability by name, worst first.
    confidence : float or None
        The chance that a rater gives this level, or a total within a point.
    completeness : float or None
        The share of the prompt's words that were read.
    needs_review : bool or None
        Whether a teacher should listen.
    review_reasons : tuple of str, or None
        Why.
    words : tuple of WordFeedback, or None
        From a GOP model or a plain CTC model.
    message : str or None
        Why there is no score.

    Example
    -------
    >>> PronunciationResult("ok", "bear", {"total": 4}).to_dict()
    {'status': 'ok', 'prompt': 'bear', 'scores': {'total': 4}}
    """

    status: Status
    prompt: str
    scores: dict[str, Level] | None = None
    probabilities: dict[str, float] | None = None
    confidence: float | None = None
    completeness: float | None = None
    needs_review: bool | None = None
    review_reasons: tuple[str, ...] | None = None
    words: tuple[WordFeedback, ...] | None = None
    message: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that have a value, as JSON would give them."""
        return _as_json(asdict(self))


@dataclass(frozen=True)
class FluencyResult:
    """The fluency of one recording. Only "ok" has more than a message.

    Attributes
    ----------
    status : str
        "ok", "no_speech", or in a batch "error".
    prompt : str or None
        As it was given.
    language : str or None
        What the recording was taken to be in.
    level : str or None
        "low", "medium" or "high". None with Whisper alone.
    probabilities : dict or None
        Of each level. An LLM gives none.
    transcript : str or None
        What Whisper heard.
    transcript_failed : bool or None
        Whisper found no word, looped or hit its token cap. The level and the
        measures then come from the audio's timing alone.
    measures : Measures or None
        The numbers behind the level.
    reasons : tuple of str, or None
        The same in words.
    message : str or None
        Why there is no result.
    """

    status: Status
    prompt: str | None
    language: str | None = None
    level: str | None = None
    probabilities: dict[str, float] | None = None
    transcript: str | None = None
    transcript_failed: bool | None = None
    measures: Measures | None = None
    reasons: tuple[str, ...] | None = None
    message: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that have a value, as JSON would give them."""
        measures = self.measures.to_dict() if self.measures else None
        return _as_json(vars(self) | {"measures": measures})


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    return json.loads(json.dumps(given))
