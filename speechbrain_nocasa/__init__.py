"""Scores learners' speech with SpeechBrain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .apps.evaluate import evaluate
    from .inference.features import FeatureExtractor
    from .inference.fluency import FluencyScorer
    from .inference.pronunciation import PronunciationScorer

__all__ = [
    "FeatureExtractor",
    "FluencyScorer",
    "InputError",
    "PronunciationScorer",
    "evaluate",
]
# Imported on demand, since PyTorch and transformers take seconds.
_MODULES = {
    "FeatureExtractor": ".inference.features",
    "FluencyScorer": ".inference.fluency",
    "PronunciationScorer": ".inference.pronunciation",
    "evaluate": ".apps.evaluate",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
