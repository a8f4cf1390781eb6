"""Finds the reading in a recording: where it is, and how far it got."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..audio import SAMPLE_RATE
from ..feedback.frames import Frames
from ..feedback.gaps import Gap, find_gaps
from ..feedback.insertions import describe, other_talk
from ..feedback.reading import Reading
from ..models.calibration import Calibration
from ..models.pronunciation import PronunciationModel
from ..results import Insertion
from .listening import SHORTEST_TIMED, Take, crop_take, listen
from .review import is_off_prompt

# The cut is at most this many seconds from the reading's nearest spike. Speech
# runs on longer after a spike than before one, which has this share of a pause.
_MARGIN, _BEFORE = 0.9, 0.42
_CLEAR_MATCH = 0.6
# A recording that ends this soon after a word, or within the reader's longest
# pause, was stopped if this many are unread. Giving up leaves more silence.
_STOP_SECONDS, _STOP_WORDS = 1.0, 4
# A word that ends this near to a cut is only a part of one, unless it fits
# within so many nats a unit.
_CUT_SECONDS, _WHOLE_WORD = 0.15, 0.2


class Followed(NamedTuple):
    """A reading, in a take that has nothing else."""

    take: Take
    frames: Frames
    reading: Reading
    gaps: list[Gap]
    other_speech: tuple[Insertion, ...] = ()


def follow_take(
    model: PronunciationModel, take: Take, frames: Frames
) -> Followed:
    """Follow the reader, and listen again without any talk before or after.

    The backbone hears each sound in the light of all the rest, so other talk
    would move the scores even if its frames were left out.
    """
    whole = follow_whole(model, take, frames)
    talk = other_talk(whole.gaps, frames)
    if not talk or take.goes_on or model.scorer.rates_whole_clips:
        return whole
    start, end = 0.0, take.bounds.stop / SAMPLE_RATE
    cut_ends = [*take.quality.cut_ends]
    for gap in talk:
        if gap.room.start == 0:
            talk_ends, first = frames.times[[gap.sounding.stop, gap.room.stop]]
            start = max(first - _MARGIN, first - (first - talk_ends) * _BEFORE)
        else:
            last, talks = frames.times[[gap.room.start, gap.sounding.start]]
            end = min(last + _MARGIN, last + (talks - last) * (1 - _BEFORE))
        cut_ends[gap.room.start > 0] = False
    cropped = crop_take(model, take, start, end)
    if not isinstance(cropped, Take):
        return whole
    quality = cropped.quality._replace(cut_ends=(cut_ends[0], cut_ends[1]))
    cropped = cropped._replace(quality=quality)
    alone = follow_whole(model, cropped, *listen(model, [cropped]))
    if not _is_a_reading(alone.reading, model.calibration):
        return whole
    reader = model.intake.reader
    return alone._replace(
        other_speech=tuple(describe(gap, frames, reader, True) for gap in talk)
    )


def recorded_part(followed: Followed) -> tuple[range, Reading]:
    """Return the words that were not cut off, and the reading of those."""
    take, frames, reading, *_ = followed
    heard = [attempt for attempt in reading.said if not attempt.unheard]
    is_cut_first, is_cut_last = take.quality.cut_ends
    # Handling noise looks like a cut too, but a cut takes more or is louder.
    is_cut_first &= heard[0].word > 1 or bool(
        frames.is_loud[frames.times[:-1] < frames.times[0] + _CUT_SECONDS].any()
    )
    first, stop = heard[0].word if is_cut_first else 0, heard[-1].word + 1
    silence = take.bounds.stop / SAMPLE_RATE - frames.times[heard[-1].stop]
    pauses = [
        frames.times[after.start] - frames.times[before.stop]
        for before, after in pairwise(heard)
    ]
    seems_stopped = (
        frames.seconds >= SHORTEST_TIMED
        and silence < max([_STOP_SECONDS, *pauses])
        and len(take.words) - stop >= _STOP_WORDS
    )
    if not (take.timed or is_cut_last or seems_stopped):
        stop = len(take.words)
    elif stop < len(take.words) and heard[1:]:
        is_at_cut = is_cut_last and silence < _CUT_SECONDS
        if is_at_cut and heard[-1].regret > _WHOLE_WORD:
            stop = heard[-2].word + 1
    words = range(first, stop)
    said = [attempt for attempt in reading.said if attempt.word in words]
    return words, replace(reading, said=said)


def _is_a_reading(reading: Reading, calibration: Calibration) -> bool:
    """Some part of any talk is like a prompt, so more is asked of a part."""
    is_clear = reading.likeness.match >= _CLEAR_MATCH
    if is_clear and reading.is_long:
        return not is_off_prompt(reading, calibration)
    may_be_other = is_off_prompt(reading, calibration, surely=False)
    return (is_clear or reading.is_long) and not may_be_other


def follow_whole(
    model: PronunciationModel, take: Take, frames: Frames
) -> Followed:
    """Follow the reader through all of a take."""
    vocabulary = model.intake.vocabulary
    reading = frames.follow(take.words, vocabulary, take.goes_on)
    gaps = [*find_gaps(frames, reading, vocabulary)]
    return Followed(take, frames, reading, gaps)
