"""What a scorer returns."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ..fluency.measures import Measures
from ..intake import Status
from ..scale import Level


@dataclass(frozen=True)
class PronunciationResult:
    """The rating of one recording.

    Attributes
    ----------
    status : str
        "ok", "no_speech", "too_short", or in a batch "error".
    prompt : str
        As it was given.
    scores : dict or None
        "total" is the likeliest level of the model's scale. Only if "ok".
    probabilities : dict or None
        The probability of each level, by its name, worst first. Only if "ok".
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
    message: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that have a value, ready for JSON."""
        return {k: v for k, v in asdict(self).items() if v is not None}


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
        Whisper found no word, or hit its token cap. The level and the measures
        then come from the audio's timing alone.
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
        fields = json.loads(json.dumps(vars(self) | {"measures": measures}))
        return {k: v for k, v in fields.items() if v is not None}
