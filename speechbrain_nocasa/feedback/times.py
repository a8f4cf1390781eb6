"""From CTC's spikes to the frames that words and their sounds really fill."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# A first frame, and the one after the last.
Span = tuple[int, int]

# In dB. A frame is quiet this far below loud speech, or this near to the noise.
_QUIET, _ABOVE_NOISE, _LOUDEST_QUIET = -45.0, 6.0, -18.0
# Speech that was cut close and padded may have no noise, only weak sounds.
_DIGITAL_SILENCE, _LOUDEST_IF_CUT = -75.0, -35.0
# In frames: how long a sound usually runs before its spike, and the most that
# a word does before its first and after its last.
_LEAD, _LONGEST_LEAD, _LONGEST_TAIL = 2, 20, 22
# Between words with no silence, a frame nearer the spike is worth this many dB.
_NEARNESS = 2.0
# A dip is no better for being deeper than this, as a stop's closure is.
_DEEPEST_DIP = -26.0
# A shorter silence may be the closure of a word's last stop.
_CLOSURE, _SHORTEST_SILENCE = 6, 4
# Inside a word a sound lasts until the next, or before a pause just past its
# spike.
_LONGEST_SOUND, _TAIL = 12, 3


def sound_edges(
    levels: np.ndarray, words: Sequence[Sequence[Span]]
) -> list[Span]:
    """Return every sound's frames, given `Frames.levels` and words' spikes.

    Example
    -------
    >>> levels = np.repeat([-60.0, 0, -60, 0, -70], 10)
    >>> sound_edges(levels, [[(12, 13), (16, 17)], [(32, 36)]])
    [(10, 14), (14, 20), (30, 40)]
    """
    spikes = [(word[0][0], word[-1][1]) for word in words]
    edges = []
    for word, (start, end) in zip(
        words, _word_edges(levels, spikes), strict=True
    ):
        for (_, stop), (first, _) in pairwise(word):
            following = max(first - _LEAD, stop)
            is_joined = following - stop <= _LONGEST_SOUND
            edges.append((start, following if is_joined else stop + _TAIL))
            start = following
        edges.append((start, end))
    return [(int(start), int(end)) for start, end in edges]


def _quiet_level(levels: np.ndarray) -> float:
    """Return the level below which a recording's frames have no speech."""
    heard = levels[levels > _DIGITAL_SILENCE]
    noise = float(np.percentile(heard, 5)) if len(heard) else _QUIET
    is_cut_close = len(heard) < len(levels)
    loudest = _LOUDEST_IF_CUT if is_cut_close else _LOUDEST_QUIET
    return min(max(_QUIET, noise + _ABOVE_NOISE), loudest)


def _word_edges(levels: np.ndarray, spikes: Sequence[Span]) -> list[Span]:
    """Return each word's edges, given those of its spikes."""
    is_quiet = levels < _quiet_level(levels)
    ends = [(0, 0), *spikes, (len(levels), len(levels))]
    edges = []
    for n, ((_, stop), (first, _)) in enumerate(pairwise(ends)):
        quiet = stop + np.flatnonzero(is_quiet[stop:first])
        is_inner = 0 < n < len(spikes)
        if len(quiet) >= (_SHORTEST_SILENCE if is_inner else 1):
            runs = np.split(quiet, np.flatnonzero(np.diff(quiet) > 1) + 1)
            silence = max(runs, key=lambda run: min(len(run), _CLOSURE))
            end, start = silence[0], quiet[-1] + 1
        elif is_inner:
            end = start = _dip(levels, stop, first)
        else:
            end, start = first, stop
        edges += [
            min(end, stop + _LONGEST_TAIL),
            max(start, first - _LONGEST_LEAD),
        ]
    return [*zip(edges[1:-1:2], edges[2:-1:2], strict=True)]


def _dip(levels: np.ndarray, stop: int, first: int) -> int:
    """Return the likeliest frame at which one word runs into the next."""
    frames = np.arange(min(stop, first), first + 1).clip(max=len(levels) - 1)
    around = (levels[frames] + levels[(frames - 1).clip(0)]) / 2
    around = around.clip(_DEEPEST_DIP)
    distance = np.abs(frames - (first - _LEAD))
    return int(frames[(around + _NEARNESS * distance).argmin()])
