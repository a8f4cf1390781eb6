"""Turn a recording's measures, or its sound, into a level."""

from .base import Rater, Rating, Sample
from .llm import AudioLLMRater, LLMRater, MeasuresLLMRater
from .ordinal import OrdinalRater
from .panel import Panel
from .trees import ForestRater, XGBoostRater
from .voice import VoiceRater

__all__ = [
    "AudioLLMRater",
    "ForestRater",
    "LLMRater",
    "MeasuresLLMRater",
    "OrdinalRater",
    "Panel",
    "Rater",
    "Rating",
    "Sample",
    "VoiceRater",
    "XGBoostRater",
]
