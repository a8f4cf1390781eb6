"""Faults of a recording that could be taken for faults of its speaker."""

from typing import NamedTuple

import numpy as np

from .activity import window_power
from .decoding import SAMPLE_RATE

# Of loud speech over the quietest moments. The training corpus has 25 or more.
_NOISY_DB, _DROWNED_DB = 22, 17
# Speech that is cut close has no quiet moments either, but no steady floor.
_STEADY_DB, _STEADY_WINDOWS = 3, 10
_MOST_CLIPPED = 0.02
# An end is in speech if it is this near to its level, and clear of the floor.
_SPEECH_DB, _CLEAR_DB, _END_WINDOWS = 28, 6, 3
_MARGIN = SAMPLE_RATE // 4


class Quality(NamedTuple):
    """What is wrong with a recording.

    Attributes
    ----------
    faults : tuple of str
        In words.
    is_drowned : bool
        Whether steady noise hides part of the speech.
    cut_ends : tuple of bool
        Whether it starts, and whether it stops, in mid-speech.
    """

    faults: tuple[str, ...]
    is_drowned: bool
    cut_ends: tuple[bool, bool]

    @property
    def margins(self) -> tuple[int, int]:
        """The samples of silence that each end needs, or CTC drops a sound."""
        before, after = self.cut_ends
        return _MARGIN * before, _MARGIN * after


def judge_quality(samples: np.ndarray) -> Quality:
    """Look for noise and clipping in a recording that has speech.

    Example
    -------
    >>> judge_quality(np.random.default_rng(0).normal(size=16000))[:2]
    (('the recording is noisy',), True)
    """
    power = window_power(samples)
    if not power.any():
        return Quality((), False, (False, False))
    # Exact zeros at the ends say nothing about the room.
    levels = 10 * np.log10(np.trim_zeros(power) + power.max() * 1e-10)
    floor, speech = np.percentile(levels, [3, 90])
    is_steady = np.sum(levels < floor + _STEADY_DB) >= _STEADY_WINDOWS
    quiet = max(
        speech - _SPEECH_DB, floor + _CLEAR_DB if is_steady else -np.inf
    )
    is_loud = power > 10 ** (quiet / 10)
    size = np.abs(samples)
    found = {
        "the recording is noisy": is_steady and speech - floor < _NOISY_DB,
        "the recording is distorted": np.mean(size > 0.98 * size.max())
        > _MOST_CLIPPED,
    }
    return Quality(
        tuple(fault for fault, is_there in found.items() if is_there),
        bool(is_steady and speech - floor < _DROWNED_DB),
        (
            bool(is_loud[:_END_WINDOWS].any()),
            bool(is_loud[-_END_WINDOWS:].any()),
        ),
    )
