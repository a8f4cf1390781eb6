"""Scores learners' speech with SpeechBrain."""

import os
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .inference.fluency import FluencyScorer
    from .inference.pronunciation import PronunciationScorer

# PyTorch's CPU convolutions keep a plan for each length of clip, and as lengths
# seldom recur, that only fills 2 GB.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
# Or ONNX Runtime reports each use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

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
