"""Networks that rate a clip against its prompt."""

from .base import Scored, Scorer
from .gop import GOPScorer
from .prefix import PrefixScorer
from .siamese import SiameseScorer

__all__ = ["GOPScorer", "PrefixScorer", "Scored", "Scorer", "SiameseScorer"]
