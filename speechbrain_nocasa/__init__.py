"""Scores learners' speech with SpeechBrain."""

from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .inference.fluency import FluencyScorer
    from .inference.pronunciation import PronunciationScorer

__all__ = ["FluencyScorer", "InputError", "PronunciationScorer"]


def __getattr__(name: str) -> Any:
    # On demand, since PyTorch and transformers take seconds to import.
    if name == "FluencyScorer":
        from .inference.fluency import FluencyScorer

        return FluencyScorer
    if name == "PronunciationScorer":
        from .inference.pronunciation import PronunciationScorer

        return PronunciationScorer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
