"""Where a recording is silent, and whether anyone speaks in it."""

from functools import cache
from typing import Any

import numpy as np
import torch

from .audio import SAMPLE_RATE

_WINDOW = SAMPLE_RATE // 50
# Kept on each side, for the weak sounds that begin and end words.
_MARGIN = SAMPLE_RATE // 4
_ABOVE_NOISE_DB = 10
_BELOW_PEAK_DB = 25
_VAD_FRAME = 512
# The detector answers a few frames late, which matters in a short word.
_VAD_DELAY = SAMPLE_RATE // 8


def trim_silence(samples: np.ndarray) -> np.ndarray:
    """Cut leading and trailing silence, and keep whatever is in doubt.

    Example
    -------
    >>> one_second = np.sin(np.arange(16000))
    >>> len(trim_silence(np.pad(one_second, 32000))) / 16000
    1.5
    """
    windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    power = windows.var(1, dtype=np.float64)
    if not power.any():
        return samples
    # A recorder's exact zeros say nothing about the noise of the room.
    noise = np.percentile(power[power > 0], 10)
    threshold = min(
        noise * 10 ** (_ABOVE_NOISE_DB / 10),
        power.max() / 10 ** (_BELOW_PEAK_DB / 10),
    )
    first, last = np.flatnonzero(power > threshold)[[0, -1]]
    start = max(first * _WINDOW - _MARGIN, 0)
    return samples[start : (last + 1) * _WINDOW + _MARGIN]


def speech_probability(samples: np.ndarray) -> float:
    """Return Silero VAD's highest probability of speech, at any loudness.

    Example
    -------
    >>> speech_probability(np.zeros(16000, np.float32))
    0.0
    """
    return float(_frame_probabilities(samples).max())


def trim_to_speech(samples: np.ndarray) -> np.ndarray:
    """Cut what lies outside the first and last speech that Silero VAD hears."""
    heard = np.flatnonzero(_frame_probabilities(samples) >= 0.5)
    if not len(heard):
        return samples
    start = max(heard[0] * _VAD_FRAME - _VAD_DELAY, 0)
    return samples[start : (heard[-1] + 1) * _VAD_FRAME]


def _frame_probabilities(samples: np.ndarray) -> np.ndarray:
    if not len(samples) or not np.ptp(samples):
        return np.zeros(1)
    centred = samples - samples.mean()
    # Not by the peak, or one click would hide a quiet child.
    level = np.percentile(np.abs(centred[centred != 0]), 99)
    levelled = np.clip(centred * (0.3 / level), -1, 1)
    padded = np.pad(levelled, (0, _VAD_DELAY)).astype(np.float32)
    return _detector().audio_forward(padded)


@cache
def _detector() -> Any:
    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)  # Importing it sets one thread.
    return load_silero_vad(sequence=True)
