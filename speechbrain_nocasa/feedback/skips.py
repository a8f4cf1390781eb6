"""Tells a word left out from one misread, and a correction from a repeat."""

from collections.abc import Sequence

import numpy as np
import torch

from ..lobes.alignment import align
from ..text.prompts import Tokens, join_words
from ..text.vocabulary import Vocabulary
from .attempts import WordAttempt
from .frames import Frames
from .reading import Reading, regret, sounds_in, token_costs

# In nats, by which a last attempt must fit its word better than an earlier one.
_BETTER = 3.0
# In nats for each unit. A correct word that fits better than this was said.
_HALF_HEARD = 2.5
# In nats. Leaving a word out must gain this much, past one for each unit and
# the cost of what lies in its place: a sound in either head, or a loud frame.
_ABSENT, _ABSENT_THOUGH_CORRECT = 1.0, 6.0
_SOUND, _LOUD_FRAME, _MOST_GAIN = 1.5, 0.2, 6.0
# With this many sounds in both heads, for each unit and in all, it was misread.
_ANOTHER_WORD, _FEWEST_SOUNDS = 1.5, 4


def is_skipped(
    frames: Frames,
    forms: Sequence[Tokens],
    n: int,
    attempt: WordAttempt,
    is_correct: bool,
    vocabulary: Vocabulary,
) -> bool:
    """Whether the nth of the words in `frames` was left out, and not misread.

    GOP tries one edit at a time, and so may pass a word that is all missing.
    """
    if len(forms) == 1 or attempt.is_mumbled:
        return False
    if is_correct and attempt.regret < _HALF_HEARD:
        return False
    least = _ABSENT_THOUGH_CORRECT if is_correct else _ABSENT
    return _absence(frames, forms, n, vocabulary) > least


def _absence(
    frames: Frames, forms: Sequence[Tokens], n: int, vocabulary: Vocabulary
) -> float:
    """Return how much better the speech is explained without the nth word."""
    every, before, after = (
        join_words(some, vocabulary)
        for some in (forms, forms[:n], forms[n + 1 :])
    )
    rest = join_words([*forms[:n], *forms[n + 1 :]], vocabulary)
    heads = torch.cat(
        [frames.encoded.log_probs, frames.encoded.strictest]
    ).cpu()
    with_it, without = (
        frames.log_likelihood(own, vocabulary.blank) for own in (every, rest)
    )
    [starts], [stops] = align(
        heads[:1],
        torch.tensor([rest]),
        torch.tensor([len(frames)]),
        torch.tensor([len(rest)]),
        vocabulary.blank,
    )
    room = slice(
        int(stops[len(before) - 1]) + 1 if before else 0,
        max(int(starts[-len(after)]) - 1, 0) if after else len(frames),
    )
    sounds = [sounds_in(head.numpy(), vocabulary)[room] >= 0 for head in heads]
    units = len(forms[n])
    if np.sum(sounds) >= max(_ANOTHER_WORD * units, _FEWEST_SOUNDS):
        return -np.inf
    gain = min(without - with_it, _MOST_GAIN * units) - units
    left = _SOUND * np.sum(sounds) + _LOUD_FRAME * frames.is_loud[room].sum()
    return float(gain - left)


def self_corrections(frames: Frames, reading: Reading) -> set[int]:
    """Return the words that were said better at the last attempt."""
    if not reading.repeats:
        return set()
    costs = token_costs(frames.encoded.strictest[0].cpu().numpy())

    def misfit(attempt: WordAttempt) -> float:
        return regret(costs, attempt) * len(attempt.tokens)

    last = {attempt.word: attempt for attempt in reading.said}
    return {
        earlier.word
        for earlier in reading.repeats
        if earlier.word in last
        and misfit(earlier) - misfit(last[earlier.word]) > _BETTER
    }
