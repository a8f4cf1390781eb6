"""Networks that rate a clip against its prompt."""

from .base import Scored, Scorer
from .gop import GOPScorer
from .multilevel import MultiLevelScorer
from .prefix import PrefixScorer
from .siamese import SiameseScorer

__all__ = [
    "GOPScorer",
    "MultiLevelScorer",
    "PrefixScorer",
    "Scored",
    "Scorer",
    "SiameseScorer",
]
