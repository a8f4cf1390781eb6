"""From a path through a prompt to each word's last attempt, and its others."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from ..text.prompts import Tokens, Word

# Words that were passed over count as misread if this much was said in their
# place: sounds for each of their units, or else loud frames, since a head can
# take a mumble, or speech in noise, for no speech.
_ATTEMPT, _LOUD_ATTEMPT = 0.5, 1.5
# More than this, before the first word found or after the last, is other talk.
_LONGEST_ATTEMPT, _SPARE_SOUNDS = 1.5, 3
# A gap of up to this many units is left for GOP to judge.
_SLIGHT_UNITS = 6
# Other talk may have a few of the prompt's units. They are taken for chance if
# this many sounds part them from the reading: if it has them too, and if not.
_CHANCE_UNITS, _SOUNDS_APART = 8, (3, 10)
# The share of its sounds that a try has in common with its word.
_LIKE = 0.6


class WordAttempt(NamedTuple):
    """A word's index in the prompt, its tokens, and the frames around it.

    An `unheard` word was either skipped, or too slight for the search to find.
    One that `is_mumbled` has no sounds of its own, but something loud for them.
    `regret` is the mean over its tokens of their `token_costs` at their best.
    """

    word: int
    tokens: Tokens
    start: int
    stop: int
    unheard: bool = False
    is_mumbled: bool = False
    regret: float = 0.0


def sort_attempts(
    attempts: list[WordAttempt],
    words: Sequence[Word],
    sounds: np.ndarray,
    is_loud: np.ndarray,
) -> tuple[list[WordAttempt], list[WordAttempt]]:
    """Return `Reading.said` and `Reading.repeats`, given the search's words."""
    if not words:
        return [], []
    attempts = _with_retries(_without_chance(attempts, sounds), words, sounds)
    found = _last_in_order(attempts, len(words))
    kept, indices = set(found), {said.word for said in found}
    onsets = np.append(np.flatnonzero(sounds >= 0), len(sounds))
    repeats = [
        a._replace(stop=int(onsets[onsets.searchsorted(a.stop)]))
        for a in attempts
        if a not in kept and a.word in indices
    ]
    is_new = np.ones(len(sounds), bool)
    for attempt in repeats:
        is_new[attempt.start : attempt.stop] = False
    said = _with_misread(found, words, is_new & (sounds >= 0), is_new & is_loud)
    # Someone spoke, so words that were all missed were misread.
    return said or _spread(words, range(len(words)), 0, len(sounds)), repeats


def _without_chance(
    attempts: list[WordAttempt], sounds: np.ndarray
) -> list[WordAttempt]:
    """Drop the prompt's words that only happen to be in talk at either end."""
    counts = np.append(0, np.cumsum(sounds >= 0))
    for _ in "start", "end":
        first = 0
        for n, pair in enumerate(pairwise(attempts), 1):
            edge, rest = attempts[first:n], attempts[n:]
            units = sum(len(attempt.tokens) for attempt in edge)
            if units >= min(_CHANCE_UNITS, sum(len(a.tokens) for a in rest)):
                break
            before, after = sorted(pair, key=lambda attempt: attempt.start)
            is_new = not {a.word for a in edge} <= {a.word for a in rest}
            apart = counts[after.start] - counts[before.stop]
            if apart >= _SOUNDS_APART[is_new]:
                first = n
        attempts = attempts[first:][::-1]
    return attempts


def _with_retries(
    attempts: list[WordAttempt], words: Sequence[Word], sounds: np.ndarray
) -> list[WordAttempt]:
    """Take sounds beside a word for another try at it, if they are like it."""
    every = []
    for before, after in pairwise([None, *attempts, None]):
        start = before.stop if before else 0
        stop = after.start if after else len(sounds)
        onsets = start + np.flatnonzero(sounds[start:stop] >= 0)
        heard = tuple(sounds[onsets].tolist())
        near = [after, before]
        # A reader who goes back has often just got the next word wrong.
        if before and after and after.word <= before.word < len(words) - 1:
            near += _spread(
                words, range(before.word + 1, before.word + 2), 0, 0
            )
        for word in filter(None, near if heard else ()):
            is_false_start = word is after and len(heard) > 1
            is_false_start &= word.tokens[: len(heard)] == heard
            likeness = LCSseq.normalized_similarity(heard, word.tokens)
            if is_false_start or likeness >= _LIKE:
                frames = int(onsets[0]), int(onsets[-1]) + 1
                every.append(WordAttempt(word.word, word.tokens, *frames))
                break
        else:
            if before and after:
                every += _restart(before, after, heard, onsets.tolist())
        every += [after] if after else []
    return every


def _restart(
    before: WordAttempt, after: WordAttempt, heard: Tokens, onsets: list[int]
) -> list[WordAttempt]:
    """Return the two attempts between the words of "the (bed, the) bad"."""
    split = len(heard) - len(before.tokens)
    likeness = LCSseq.normalized_similarity(heard, after.tokens + before.tokens)
    if split < 1 or likeness < _LIKE:
        return []
    return [
        after._replace(start=onsets[0], stop=onsets[split - 1] + 1),
        before._replace(start=onsets[split], stop=onsets[-1] + 1),
    ]


def _last_in_order(
    attempts: list[WordAttempt], words: int
) -> list[WordAttempt]:
    """Keep as many words as stay in order, each at its last attempt."""
    backwards = attempts[::-1]
    blocks = LCSseq.opcodes(
        [attempt.word for attempt in backwards], range(words - 1, -1, -1)
    ).as_matching_blocks()
    return [a for b in blocks for a in backwards[b.a : b.a + b.size]][::-1]


def _with_misread(
    found: list[WordAttempt],
    words: Sequence[Word],
    is_sound: np.ndarray,
    is_loud: np.ndarray,
) -> list[WordAttempt]:
    """Add the missing words that may have been said after all."""
    end = len(is_sound)
    fences = [
        WordAttempt(-1, (), 0, 0),
        *found,
        WordAttempt(len(words), (), end, end),
    ]
    said = []
    for before, after in pairwise(fences):
        missing = range(before.word + 1, after.word)
        units = sum(len(words[index].variants[0]) for index in missing)
        sounds, loud = (
            before.stop + np.flatnonzero(frames[before.stop : after.start])
            for frames in (is_sound, is_loud)
        )
        if missing and found and not (before.tokens and after.tokens):
            sounds = _nearest(sounds, units, at_start=not before.tokens)
        if missing and len(sounds) >= _ATTEMPT * units:
            said += _spread(words, missing, sounds[0], sounds[-1] + 1)
        elif units > _SLIGHT_UNITS and len(loud) >= _LOUD_ATTEMPT * units:
            mumbled = _spread(words, missing, loud[0], loud[-1] + 1)
            said += [attempt._replace(is_mumbled=True) for attempt in mumbled]
        elif missing and found and units <= _SLIGHT_UNITS:
            slight = _spread(words, missing, before.stop, after.start)
            said += [attempt._replace(unheard=True) for attempt in slight]
        said.append(after)
    return said[:-1]


def _nearest(sounds: np.ndarray, units: int, at_start: bool) -> np.ndarray:
    """Return the frames of the sounds next to the reading, up to a pause."""
    most = int(_LONGEST_ATTEMPT * units) + _SPARE_SOUNDS
    if len(sounds) <= most:
        return sounds
    outwards, least = sounds[::-1] if at_start else sounds, units // 2 + 1
    count = least + np.abs(np.diff(outwards[least - 1 : most + 1])).argmax()
    return np.sort(outwards[:count])


def _spread(
    words: Sequence[Word], some: range, start: int, stop: int
) -> list[WordAttempt]:
    """Share out frames among words, by their lengths."""
    sizes = np.cumsum([0, *(len(words[index].variants[0]) for index in some)])
    edges = start + (stop - start) * sizes // sizes[-1]
    return [
        WordAttempt(index, words[index].variants[0], *frames)
        for index, frames in zip(some, pairwise(edges.tolist()), strict=True)
    ]
