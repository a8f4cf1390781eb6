"""The sounds that no word of the prompt explains, and what they may be."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..text.vocabulary import Vocabulary
from .attempts import WordAttempt
from .frames import Frames
from .reading import Reading, room_between, sounds_in

# Past these, more sounds or frames make an insertion no likelier.
_MANY_SOUNDS, _APART_FRAMES, _LEAST_BLANK = 4, 10, -6.0
# One head may put a sound this many frames after another does, or before.
_LATER, _EARLIER = 8, 3
# The first letters of vowels, in ARPAbet, the IPA and Latin alphabets.
_VOWELS = frozenset("aeiouåæøäöəɛɪɔʊɑɨ")
# With no pause before them, these make another word of the one before.
_ENDINGS = {("IH", "NG"), ("IH", "D"), ("AH", "D"), ("L", "IY")}


class GapCues(NamedTuple):
    """What tells an inserted word from a stray sound. Counts are capped.

    Attributes
    ----------
    sounds, has_vowel, weight : float
        How many sounds the head hears, whether one is a vowel, and the log of
        how sure it is that there is something.
    strict_sounds, strict_has_vowel, strict_weight : float
        The same for the strictest head.
    loud, before, after, apart : float
        The logs of how many frames are loud, and of how many part the sounds
        from the word before, from the word after, and from the nearer.
    regret_beside, regret : float
        In nats a unit, how ill the worse of those words fits, and all words.
    """

    sounds: float
    has_vowel: float
    weight: float
    strict_sounds: float
    strict_has_vowel: float
    strict_weight: float
    loud: float
    before: float
    after: float
    apart: float
    regret_beside: float
    regret: float


class Gap(NamedTuple):
    """Sounds between two attempts at words, or at an end of the recording.

    Attributes
    ----------
    after : int
        The index of the prompt's word before it, or -1.
    room : slice
        The frames between the attempts.
    spans : tuple of slice
        Those that no word needs, in the head and in the strictest one.
    sounding : slice
        The frames from the first sound to the last.
    heard : list of str
        The sounds.
    cues : GapCues
        For `Calibration.insertion`.
    """

    after: int
    room: slice
    spans: tuple[slice, slice]
    sounding: slice
    heard: list[str]
    cues: GapCues

    @property
    def is_apart(self) -> bool:
        """Whether pauses part it from the words on both sides."""
        return bool(self.cues.apart >= np.log1p(_APART_FRAMES))


def find_gaps(
    frames: Frames, reading: Reading, vocabulary: Vocabulary
) -> Iterator[Gap]:
    """Give the gaps that have sounds which could stand as words."""
    encoded, names = frames.encoded, vocabulary.names
    heads = [e[0].cpu().numpy() for e in (encoded.log_probs, encoded.strictest)]
    sounds = [sounds_in(head, vocabulary) for head in heads]
    is_loud = frames.is_loud
    attempts = [a for a in (*reading.said, *reading.repeats) if not a.unheard]
    if not attempts:
        return
    attempts.sort(key=lambda attempt: attempt.start)
    regrets = [attempt.regret for attempt in attempts]
    ends = (WordAttempt(-1, (), t, t) for t in (0, len(frames)))
    for n, (before, after) in enumerate(
        pairwise([next(ends), *attempts, next(ends)])
    ):
        room = slice(before.stop, after.start)
        if all((head[room] < 0).all() for head in sounds):
            continue
        rooms = room, _own_room(heads[1], before, after, vocabulary)
        onsets = [
            own.start + np.flatnonzero(head[own] >= 0)
            for head, own in zip(sounds, rooms, strict=True)
        ]
        if not len(every := np.concatenate(onsets)):
            continue
        units = [
            [names.get(token, "") for token in head[own].tolist()]
            for head, own in zip(sounds, onsets, strict=True)
        ]
        every = every.clip(room.start, room.stop - 1)
        sounding = slice(int(every.min()), int(every.max()) + 1)
        # The frames that part the sounds from each neighbour.
        sides = {
            side: frames
            for side, frames, word in (
                (0, slice(room.start, sounding.start), before),
                (1, slice(sounding.stop, room.stop), after),
            )
            if word.tokens
        }
        apart = [
            min(sides[s].stop - sides[s].start, _APART_FRAMES)
            if s in sides
            else _APART_FRAMES
            for s in (0, 1)
        ]
        boundary = vocabulary.word_boundary
        if boundary is not None and not all(
            apart[s] == _APART_FRAMES or boundary in heads[0][own].argmax(1)
            for s, own in sides.items()
        ):
            continue
        if (*units[0],) in _ENDINGS and apart[0] < _APART_FRAMES:
            continue
        by_head = [
            cue
            for head, own in zip(heads, units, strict=True)
            for cue in (
                min(len(own), _MANY_SOUNDS),
                any(unit[:1].lower() in _VOWELS for unit in own),
                np.log1p(
                    -head[room, vocabulary.blank].clip(_LEAST_BLANK).sum()
                ),
            )
        ]
        sizes = np.log1p([is_loud[room].sum(), *apart, min(apart)])
        beside = max(regrets[max(n - 1, 0) : n + 1])
        cues = GapCues._make([*by_head, *sizes, beside, np.mean(regrets)])
        # The word before may have only a trace of its last sound, just after.
        own = slice(max(sounding.start - 1, room.start), room.stop)
        yield Gap(
            before.word,
            room,
            (own, rooms[1]),
            sounding,
            max(units[::-1], key=len),
            cues,
        )


def _own_room(
    log_probs: np.ndarray,
    before: WordAttempt,
    after: WordAttempt,
    vocabulary: Vocabulary,
) -> slice:
    """Return the frames between two attempts, as another head has them."""
    first = max(before.start - _EARLIER, 0)
    around = log_probs[first : after.stop + _LATER]
    room = room_between(around, before.tokens, after.tokens, vocabulary)
    if room is None:
        return slice(before.stop, after.start)
    return slice(first + room.start, first + room.stop)
