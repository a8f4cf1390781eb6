"""What a scorer returns."""

from dataclasses import asdict, dataclass
from typing import Any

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
