"""Splits a reading into parts as long as the sentences that a rater knows.

The prompt decides where it can, so that a slower reading is split the same way.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .attempts import WordAttempt
from .frames import Frames
from .punctuation import Break

_FEWEST_WORDS, _MOST_WORDS = 3, 12
_MARGIN_FRAMES = 15
# With no punctuation to go by, a pause of this many frames ends a sentence.
_FULL_STOP_FRAMES, _SHORT_STOP_FRAMES = 40, 20


class Segment(NamedTuple):
    """Words that are judged together, and their frames."""

    said: Sequence[WordAttempt]
    start: int
    stop: int


def is_one_part(breaks: Sequence[Break]) -> bool:
    """Whether a prompt with these breaks is rated whole, however it is read."""
    return len(breaks) <= _MOST_WORDS and Break.SENTENCE not in breaks[:-1]


def split_reading(
    frames: Frames, said: Sequence[WordAttempt], breaks: Sequence[Break]
) -> list[Segment]:
    """Split at each sentence's end, and long ones at commas, then pauses."""
    is_run_on = len(said) > _MOST_WORDS and not any(breaks[:-1])
    groups, waiting = [], [said]
    while waiting:
        group = waiting.pop()
        places = []
        for i, (before, after) in enumerate(pairwise(group), 1):
            kind = max(breaks[before.word : after.word])
            pause, room = after.start - before.stop, min(i, len(group) - i)
            # With no pause after it, a full stop may be that of "Dr."
            is_stop = kind == Break.SENTENCE and pause >= _SHORT_STOP_FRAMES
            if room >= _FEWEST_WORDS or is_stop:
                places.append((kind, pause, room, i))
        # Of equal places, the one nearest the middle.
        kind, pause, _, cut = max(places, default=(Break.NONE, 0, 0, 0))
        if (
            kind == Break.SENTENCE
            or len(group) > _MOST_WORDS
            or (is_run_on and pause >= _FULL_STOP_FRAMES)
        ):
            waiting += [group[cut:], group[:cut]]
        else:
            groups.append(group)
    middles = [(a[-1].stop + b[0].start) // 2 for a, b in pairwise(groups)]
    bounds = pairwise([0, *middles, len(frames)])
    return [
        Segment(
            group,
            max(group[0].start - _MARGIN_FRAMES, low) if low else 0,
            min(group[-1].stop + _MARGIN_FRAMES, high)
            if high < len(frames)
            else high,
        )
        for group, (low, high) in zip(groups, bounds, strict=True)
    ]
