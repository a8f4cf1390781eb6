"""Turn a recording's measures, or its sound, into a level."""

from .base import Rater, Rating, Sample
from .llm import AudioLLMRater, LLMRater, MeasuresLLMRater
from .ordinal import OrdinalRater
from .rater_set import RaterSet
from .trees import ForestRater, XGBoostRater
from .voice import VoiceRater

__all__ = [
    "AudioLLMRater",
    "ForestRater",
    "LLMRater",
    "MeasuresLLMRater",
    "OrdinalRater",
    "RaterSet",
    "Rater",
    "Rating",
    "Sample",
    "VoiceRater",
    "XGBoostRater",
]
