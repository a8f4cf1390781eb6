"""A recording as a card shows and plays it."""

import base64
from typing import NamedTuple

import numpy as np

from ...audio import SAMPLE_RATE, encode_audio

_BIT_RATE = 32000
_BARS = 120


class Sound(NamedTuple):
    """Its length, its `data:` address, and its loudness as an SVG path."""

    seconds: float
    address: str
    outline: str


def playable(samples: np.ndarray | None) -> Sound | None:
    """Return a recording as MP3, which every browser plays, unless silent."""
    if samples is None or len(samples) < _BARS or not samples.any():
        return None
    levelled = samples * (0.9 / abs(samples).max())
    mp3 = encode_audio(levelled, "mp3", "mp3", bit_rate=_BIT_RATE)
    return Sound(
        len(samples) / SAMPLE_RATE,
        f"data:audio/mpeg;base64,{base64.b64encode(mp3).decode()}",
        _outline(samples),
    )


def _outline(samples: np.ndarray) -> str:
    """Draw it in a box of 100 by 20."""
    levels = np.array([part.std() for part in np.array_split(samples, _BARS)])
    heights = 0.3 + 9 * np.sqrt(levels / max(levels.max(), 1e-9))
    return "".join(
        f"M{100 * (i + 0.5) / _BARS:.1f} {10 - height:.1f}v{2 * height:.1f}"
        for i, height in enumerate(heights)
    )
