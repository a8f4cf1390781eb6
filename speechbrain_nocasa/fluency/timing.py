"""When a recording's speech starts, pauses and ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..audio import SAMPLE_RATE
from ..audio.activity import speech_spans
from ..results import Pause

MIN_PAUSE, _SHORTEST = 0.25, 0.01


@dataclass(frozen=True)
class Timing:
    """The seconds from the first speech to the last, and the pauses between."""

    seconds: float
    pauses: tuple[Pause, ...]


def measure_timing(samples: np.ndarray, min_pause: float = MIN_PAUSE) -> Timing:
    """Time speech from the audio, as Whisper's timestamps hide pauses."""
    return timing_of(speech_spans(samples), len(samples), min_pause)


def timing_of(
    spans: Sequence[tuple[float, float]],
    samples: int,
    min_pause: float = MIN_PAUSE,
) -> Timing:
    """Time `speech_spans`. With none, all the samples count as speech."""
    spans = spans or [(0.0, max(samples / SAMPLE_RATE, _SHORTEST))]
    pauses = tuple(
        Pause(round(before, 3), round(after, 3))
        for (_, before), (after, _) in pairwise(spans)
        if round(after - before, 2) >= min_pause
    )
    return Timing(round(spans[-1][1] - spans[0][0], 2), pauses)
