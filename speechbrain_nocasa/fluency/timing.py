"""When a recording's speech starts, pauses and ends."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..activity import speech_spans

MIN_PAUSE = 0.25


@dataclass(frozen=True)
class Pause:
    """A silence between words, in seconds from the start of the recording."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        """Its length."""
        return self.end - self.start


@dataclass(frozen=True)
class Timing:
    """The seconds from the first speech to the last, and the pauses between."""

    seconds: float
    pauses: tuple[Pause, ...]


def measure_timing(samples: np.ndarray, min_pause: float = MIN_PAUSE) -> Timing:
    """Time speech from the audio, as Whisper's timestamps hide pauses."""
    spans = speech_spans(samples)
    pauses = tuple(
        Pause(stop, start)
        for (_, stop), (start, _) in pairwise(spans)
        if round(start - stop, 2) >= min_pause
    )
    return Timing(round(spans[-1][1] - spans[0][0], 2), pauses)
