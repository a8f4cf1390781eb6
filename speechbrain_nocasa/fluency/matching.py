"""Finds a prompt's words among the sounds of a transcript.

A recogniser joins and splits words, and misspells those that it does not know.
So a word is read if some run of the transcript's sounds is near enough its own.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..text.sounds import SoundedWord, Sounds

# Costs, in hundredths of a wrong sound. Each of a word's sounds earns it some,
# and it is found if it can pay. A recogniser spells a dictionary's words well.
_EARNED, _EARNED_IF_LISTED = 45, 17
_WRONG, _ALIKE, _EXTRA, _MISSING = 100, 50, 50, 85
# For an end inside a heard word, where the next word found does not touch it.
_CUT = 70
_LIKE_SOUNDS = "aə eə ei ij oə ou uɨ uw vw pb td kɡ sz sʃ mn nŋ nɲ rl fv kh hx"
_PAIRS = [*_LIKE_SOUNDS.split(), ("tʃ", "dʒ"), ("tʃ", "s"), ("tʃ", "ʃ")]
_NEVER = -(2**50)
_WORD_MISSED, _SOUND_PASSED = -1, -2


def match_words(
    prompt: Sequence[SoundedWord], heard: Sequence[Sounds]
) -> list[range | None]:
    """Return where each word is among all the heard sounds, if it was read.

    Example
    -------
    >>> words = [SoundedWord(w, 0, (tuple(w),)) for w in ("di", "sini", "ya")]
    >>> match_words(words, [tuple("disimi")])
    [range(0, 2), range(2, 6), None]
    """
    sounds = np.array([*chain.from_iterable(heard)], str)
    cuts = np.full(len(sounds) + 1, _CUT)
    cuts[np.cumsum([0, *map(len, heard)])] = 0
    # By place: the best gain so far, and that with the last word ending there.
    best, touching = np.zeros_like(cuts), np.full_like(cuts, _NEVER)
    trail = []
    for word in prompt:
        touches = touching > best - cuts
        entry = np.where(touches, touching, best - cuts)
        touching, starts = _endings(word, sounds, entry)
        here = np.maximum(best, touching - cuts)
        steps = np.where(here > best, 0, _WORD_MISSED).astype(np.int8)
        best = np.maximum.accumulate(here)
        steps[best > here] = _SOUND_PASSED
        trail.append((steps, starts, touches))

    spans: list[range | None] = []
    place, must_end_here = len(sounds), False
    for steps, starts, touches in reversed(trail):
        while not must_end_here and steps[place] == _SOUND_PASSED:
            place -= 1
        if must_end_here or steps[place] != _WORD_MISSED:
            spans.append(range(starts[place], place))
            place = int(starts[place])
            must_end_here = touches[place]
        else:
            spans.append(None)
    return spans[::-1]


def _endings(
    word: SoundedWord, sounds: np.ndarray, entry: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best gain with the word ending at each place, and its start.

    This is the edit distance, a row at a time. Starts ride in the low digits.
    """
    size, places = len(entry), np.arange(len(entry))
    earned, extra, missing, pairs = (
        (_EARNED_IF_LISTED, _WRONG, _WRONG, [])
        if word.is_listed
        else (_EARNED, _EXTRA, _MISSING, _PAIRS)
    )
    extras = extra * size * places
    rows = []
    for variant in word.variants:
        row = (entry + earned * len(variant)) * size + places
        for sound in variant:
            costs = np.where(sounds == sound, 0, _WRONG)
            for pair in pairs:
                if sound in pair:
                    costs[sounds == pair[sound == pair[0]]] = _ALIKE
            new = row - size * missing
            new[1:] = np.maximum(new[1:], row[:-1] - size * costs)
            row = np.maximum.accumulate(new + extras) - extras
        rows.append(row)
    gains, starts = np.divmod(np.max(rows, 0), size)
    # Else a wrong word would pass, for sparing its neighbours their cuts.
    gains[gains <= entry[starts]] = _NEVER
    return gains, starts.astype(np.min_scalar_type(size))
