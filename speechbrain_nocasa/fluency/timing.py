"""When a recording's speech starts, pauses and ends."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..audio.activity import speech_spans
from ..results import Pause

MIN_PAUSE = 0.25


@dataclass(frozen=True)
class Timing:
    """The seconds from the first speech to the last, and the pauses between."""

    seconds: float
    pauses: tuple[Pause, ...]


def measure_timing(
    samples: np.ndarray, min_pause: float = MIN_PAUSE, start: float = 0.0
) -> Timing:
    """Time speech from the audio, as Whisper's timestamps hide pauses.

    `start` is the second of the recording at which the samples begin.
    """
    spans = speech_spans(samples)
    pauses = tuple(
        Pause(round(start + before, 3), round(start + after, 3))
        for (_, before), (after, _) in pairwise(spans)
        if round(after - before, 2) >= min_pause
    )
    return Timing(round(spans[-1][1] - spans[0][0], 2), pauses)
