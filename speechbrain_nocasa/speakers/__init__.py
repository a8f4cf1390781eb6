"""Finds who speaks in a corpus that does not say."""

from .pseudo import PseudoSpeakers

__all__ = ["PseudoSpeakers"]
