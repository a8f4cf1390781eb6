"""Which of a prompt's words were read, in which form, when and how often."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from ..text.prompts import Tokens, Word
from ..text.vocabulary import Vocabulary
from .search import Graph, cheapest_path

# In nats: the cost of a wrong or an extra sound. An overconfident model would
# give far more, and lose its place at a mistake.
_MISTAKE = 6.0
# Words that were passed over count as misread if this much was said in their
# place, as a share of their units.
_ATTEMPT = 0.5
# A gap of up to this many units is left for GOP to judge.
_SLIGHT_UNITS = 6
_UNITS_TO_TELL = 8


class WordAttempt(NamedTuple):
    """A word's index in the prompt, its tokens, and the frames around it.

    An `unheard` word was either skipped, or too slight for the search to find.
    """

    word: int
    tokens: Tokens
    start: int
    stop: int
    unheard: bool = False


@dataclass(frozen=True)
class Reading:
    """How a recording goes through its prompt.

    Attributes
    ----------
    said : list of WordAttempt
        The last attempt at each word that was not skipped, in order.
    repeats : list of WordAttempt
        The other attempts, each up to the next sound.
    match : float
        From 0 to 1, how much of the speech, or else of the prompt, is explained
        by the other.
    can_be_off_prompt : bool
        Whether the prompt is long enough to tell other speech from a poor try.
    """

    said: list[WordAttempt]
    repeats: list[WordAttempt]
    match: float
    can_be_off_prompt: bool

    def is_off_prompt(self, least_match: float) -> bool:
        """Whether the speech seems to be of some other text."""
        return self.can_be_off_prompt and self.match < least_match

    def recorded(self, words: int, cut_ends: tuple[bool, bool]) -> range:
        """Return the words, less those missing at an end that is cut off."""
        heard = [attempt.word for attempt in self.said if not attempt.unheard]
        return range(
            heard[0] if cut_ends[0] else 0,
            heard[-1] + 1 if cut_ends[1] else words,
        )

    def repeat_counts(self) -> Counter[int]:
        """Return how many more times than once each word was said."""
        return Counter(attempt.word for attempt in self.repeats)


def follow(
    log_probs: np.ndarray, words: Sequence[Word], vocabulary: Vocabulary
) -> Reading:
    """Follow a reader through a prompt, given [T, V] emissions.

    Example
    -------
    >>> ab = Vocabulary({"a": 1, "b": 2}, blank=0, word_boundary=None)
    >>> said = np.log(np.eye(3)[[1, 2, 0, 1, 2]] + 1e-9)
    >>> reading = follow(said, [Word("ab", 0, ((2, 1), (1, 2)))], ab)
    >>> reading.said, len(reading.repeats)
    ([WordAttempt(word=0, tokens=(1, 2), start=3, stop=5, unheard=False)], 1)
    """
    boundary = vocabulary.word_boundary
    costs = np.minimum(log_probs.max(1, keepdims=True) - log_probs, _MISTAKE)
    silent = [t for t in (vocabulary.blank, boundary) if t is not None]
    best = costs.argmin(1)
    is_silent = np.isin(best, silent)
    # The token of each sound at its first frame, and elsewhere -1.
    sounds = np.where(is_silent | (np.diff(best, prepend=-1) == 0), -1, best)
    waiting = _MISTAKE * (sounds >= 0)
    variants = [
        [token for token in tokens if token != boundary]
        for word in words
        for tokens in word.variants
    ]
    graph = Graph(
        np.array([*chain.from_iterable(variants)]),
        np.array([0, *accumulate(map(len, variants))]),
        np.array([0, *accumulate(len(word.variants) for word in words)]),
    )
    attempts = [
        WordAttempt(index, words[index].variants[variant], start, stop)
        for index, variant, start, stop in cheapest_path(costs, waiting, graph)[
            1
        ]
    ]
    found = _last_in_order(attempts, len(words))
    kept, indices = set(found), {said.word for said in found}
    onsets = np.append(np.flatnonzero(sounds >= 0), len(sounds))
    repeats = [
        a._replace(stop=int(onsets[onsets.searchsorted(a.stop)]))
        for a in attempts
        if a not in kept and a.word in indices
    ]

    for attempt in repeats:
        sounds[attempt.start : attempt.stop] = -1
    said = _with_misread(found, words, sounds >= 0)
    # Someone spoke, so words that were all missed were misread.
    said = said or _spread(words, range(len(words)), 0, len(sounds))
    units = sum(t != boundary for word in words for t in word.variants[0])
    return Reading(
        said,
        repeats,
        _match(said, sounds, units),
        len(words) > 1 and units >= _UNITS_TO_TELL,
    )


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
    found: list[WordAttempt], words: Sequence[Word], is_sound: np.ndarray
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
        sounds = before.stop + np.flatnonzero(
            is_sound[before.stop : after.start]
        )
        if missing and len(sounds) >= _ATTEMPT * units:
            said += _spread(words, missing, sounds[0], sounds[-1] + 1)
        elif missing and found and units <= _SLIGHT_UNITS:
            slight = _spread(words, missing, before.stop, after.start)
            said += [attempt._replace(unheard=True) for attempt in slight]
        said.append(after)
    return said[:-1]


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


def _match(said: list[WordAttempt], sounds: np.ndarray, units: int) -> float:
    shared = 0
    for attempt in said:
        own = sounds[attempt.start : attempt.stop]
        shared += LCSseq.similarity(own[own >= 0].tolist(), attempt.tokens)
    return min(shared / max(min(int((sounds >= 0).sum()), units), 1), 1.0)
