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
# place: sounds for each of their units, or else loud frames, since a head can
# take a mumble, or speech in noise, for no speech.
_ATTEMPT, _LOUD_ATTEMPT = 0.5, 1.5
# A gap of up to this many units is left for GOP to judge.
_SLIGHT_UNITS = 6
_UNITS_TO_TELL, _SOUNDS_TO_TELL = 8, 12
# Past a sentence, more length is no more evidence than calibration has seen.
_LONGEST_TELLING = 40


class WordAttempt(NamedTuple):
    """A word's index in the prompt, its tokens, and the frames around it.

    An `unheard` word was either skipped, or too slight for the search to find.
    """

    word: int
    tokens: Tokens
    start: int
    stop: int
    unheard: bool = False


class Likeness(NamedTuple):
    """How like its prompt some speech is, whatever part of either is missing.

    Attributes
    ----------
    match : float
        From 0 to 1, how much of the speech, or else of the prompt, is explained
        by the other.
    gain, lead : float
        In nats for each of those sounds, how much better the prompt explains
        the speech than nothing does, and than the prompt backwards does. The
        latter hardly depends on how clear the speaker is.
    units, sounds : float
        The logs of how many the prompt has, and the speech.
    weight : float
        The lead, times the root of the count of sounds that it rests on.
    doubt : float
        How unsure the head is of what it hears, in nats for each sound.
    """

    match: float
    gain: float
    lead: float
    units: float
    sounds: float
    weight: float
    doubt: float


@dataclass(frozen=True)
class Reading:
    """How a recording goes through its prompt.

    Attributes
    ----------
    said : list of WordAttempt
        The last attempt at each word that was not skipped, in order.
    repeats : list of WordAttempt
        The other attempts, each up to the next sound.
    likeness : Likeness
        To the prompt.
    is_long : bool
        Whether the prompt is long enough for its `match` to tell other speech
        from a poor try.
    """

    said: list[WordAttempt]
    repeats: list[WordAttempt]
    likeness: Likeness
    is_long: bool

    @property
    def can_tell_text(self) -> bool:
        """Whether the prompt or the speech is more than a word or so."""
        return self.is_long or self.likeness.sounds >= np.log(_SOUNDS_TO_TELL)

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
    log_probs: np.ndarray,
    words: Sequence[Word],
    vocabulary: Vocabulary,
    is_loud: np.ndarray | None = None,
) -> Reading:
    """Follow a reader through a prompt, given [T, V] emissions.

    `is_loud` marks the frames that are as loud as speech, if that is known.

    Example
    -------
    >>> ab = Vocabulary({"a": 1, "b": 2}, blank=0, word_boundary=None)
    >>> said = np.log(np.eye(3)[[1, 2, 0, 1, 2]] + 1e-9)
    >>> reading = follow(said, [Word("ab", 0, ((2, 1), (1, 2)))], ab)
    >>> reading.said[0].tokens, reading.said[0].start, len(reading.repeats)
    ((1, 2), 3, 1)
    """
    boundary = vocabulary.word_boundary
    peaks = log_probs.max(1, keepdims=True)
    costs = np.minimum(peaks - log_probs, _MISTAKE)
    silent = [t for t in (vocabulary.blank, boundary) if t is not None]
    best = costs.argmin(1)
    is_silent = np.isin(best, silent)
    # The token of each sound at its first frame, and elsewhere -1.
    sounds = np.where(is_silent | (np.diff(best, prepend=-1) == 0), -1, best)
    waiting = _MISTAKE * (sounds >= 0)

    forms = [
        [
            [token for token in tokens if token != boundary]
            for tokens in w.variants
        ]
        for w in words
    ]
    cost, path = cheapest_path(costs, waiting, _graph(forms))
    attempts = [
        WordAttempt(index, words[index].variants[variant], start, stop)
        for index, variant, start, stop in path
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
    if is_loud is None:
        is_loud = np.zeros(len(sounds), bool)
    is_new = is_loud.copy()
    for attempt in repeats:
        is_new[attempt.start : attempt.stop] = False
    said = _with_misread(found, words, sounds >= 0, is_new)
    # Someone spoke, so words that were all missed were misread.
    said = said or _spread(words, range(len(words)), 0, len(sounds))

    units, heard = sum(len(own[0]) for own in forms), max(len(onsets) - 1, 1)
    backwards = [[tokens[::-1] for tokens in own] for own in forms[::-1]]
    control, _ = cheapest_path(costs, waiting, _graph(backwards))
    lead = min((control - cost) / min(units, heard), _MISTAKE)
    likeness = Likeness(
        _match(said, sounds, units),
        min((waiting.sum() - cost) / min(units, heard), _MISTAKE),
        lead,
        np.log(min(units, _LONGEST_TELLING)),
        np.log(min(heard, _LONGEST_TELLING)),
        lead * min(units, heard, _LONGEST_TELLING) ** 0.5,
        min(-float(peaks.sum()) / heard, _MISTAKE),
    )
    is_long = len(words) > 1 and units >= _UNITS_TO_TELL
    return Reading(said, repeats, likeness, is_long)


def _graph(forms: Sequence[Sequence[Sequence[int]]]) -> Graph:
    variants = [*chain.from_iterable(forms)]
    return Graph(
        np.array([*chain.from_iterable(variants)]),
        np.array([0, *accumulate(map(len, variants))]),
        np.array([0, *accumulate(map(len, forms))]),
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
        if missing and len(sounds) >= _ATTEMPT * units:
            said += _spread(words, missing, sounds[0], sounds[-1] + 1)
        elif units > _SLIGHT_UNITS and len(loud) >= _LOUD_ATTEMPT * units:
            said += _spread(words, missing, loud[0], loud[-1] + 1)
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
