"""Alignment-free CTC goodness of pronunciation (GOP). See docs/gop.md."""

from .features import GOPFeatures
from .scores import EditScores, ctc_edit_scores

__all__ = ["EditScores", "GOPFeatures", "ctc_edit_scores"]
