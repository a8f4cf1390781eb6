"""What a reader said besides the prompt: words, fillers and other talk."""

from collections.abc import Sequence

import numpy as np

from ..models.calibration import Logistic
from ..results import Insertion
from ..text.prompts import PromptReader
from .frames import Frames
from .gaps import Gap
from .reading import Reading

# At an end of the recording, it is other talk if it has this many sounds, or
# that many beyond a pause of so many frames.
_TALK_SOUNDS, _REMARK_SOUNDS, _REMARK_FRAMES = 12, 5, 15
# "Uh", "um", "er" and "hmm", as a head hears them. They last longer than "a".
_FILLERS = frozenset(["AH", "AA", "ER", "EH", "M", "HH", "ə", "a", "m", "h"])
_FILLER_SOUNDS, _FILLER_FRAMES = 3, 10
# The chances are fitted to words. A filler is one vowel held for this many loud
# frames, and needs less of one.
_HELD_FRAMES, _IF_HELD = 20, 0.25
# Frames of sound before the first spike of CTC, and after the last.
_LEAD, _TAIL = 2, 8
_SOUNDING_DB = -25


def other_talk(gaps: Sequence[Gap], frames: Frames) -> list[Gap]:
    """Return those before the reading or after it that are no part of it."""
    found = []
    for gap in gaps:
        if gap.room.start == 0:
            between = slice(gap.sounding.stop, gap.room.stop)
        elif gap.room.stop == len(frames):
            between = slice(gap.room.start, gap.sounding.start)
        else:
            continue
        # In noise no frame is quiet, but a long way between sounds still tells.
        quiet = np.sum(frames.levels[between] < _SOUNDING_DB)
        pause = max(quiet, between.stop - between.start - 2 * _TAIL)
        is_apart = pause >= _REMARK_FRAMES
        if len(gap.heard) >= (_REMARK_SOUNDS if is_apart else _TALK_SOUNDS):
            found.append(gap)
    return found


def inserted(
    gaps: Sequence[Gap], reading: Reading, chance: Logistic
) -> list[Gap]:
    """Return those that are words, and not stray sounds of their neighbours."""
    is_alone = len(reading.said) == 1
    return [
        gap
        for gap in gaps
        if chance(gap.cues) > (_IF_HELD if _is_held(gap) else 0.5)
        # Nothing but a pause tells "pen, sill" from "pencil" for "pen".
        and (gap.is_apart or not is_alone)
    ]


def _is_held(gap: Gap) -> bool:
    cues = gap.cues
    is_long = cues.loud >= np.log1p(_HELD_FRAMES)
    return bool(is_long and cues.has_vowel and cues.strict_has_vowel)


def describe(
    gap: Gap, frames: Frames, reader: PromptReader, is_talk: bool = False
) -> Insertion:
    """Return a gap's times, its kind and its sounds."""
    start = max(gap.sounding.start - _LEAD, gap.room.start)
    stop = gap.sounding.stop
    is_filler = len(gap.heard) <= _FILLER_SOUNDS and {*gap.heard} <= _FILLERS
    is_filler |= _is_held(gap) and gap.cues.sounds == 1
    last = gap.room.stop - _LEAD
    if not is_filler:
        last = min(last, stop + _TAIL)
    while stop < last and frames.levels[stop] > _SOUNDING_DB:
        stop += 1
    is_filler &= stop - start >= _FILLER_FRAMES
    return Insertion(
        gap.after,
        round(float(frames.times[start]), 3),
        round(float(frames.times[stop]), 3),
        "other_speech" if is_talk else "filler" if is_filler else "word",
        "".join(reader.ipa(unit) or unit for unit in gap.heard if unit),
    )
