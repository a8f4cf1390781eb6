"""Which of a prompt's words were read, in which form, when and how often."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from ..text.prompts import Tokens, Word
from ..text.vocabulary import Vocabulary
from .attempts import WordAttempt, sort_attempts
from .search import Graph, cheapest_path

# In nats: the cost of a wrong or an extra sound. An overconfident model would
# give far more, and lose its place at a mistake.
_MISTAKE = 6.0
# The share of that for a sound between words, and before or after the reading.
# Any more, and other talk is taken for a poor try at the prompt's words.
_BETWEEN, _AROUND = 0.33, 0.28
# But so little takes an unclear reader for other talk. It is raised unless it
# keeps this share of the words that the full cost finds.
_FOR_UNCLEAR, _KEPT = 0.6, 0.8
# The most that it costs to stop early, however much is left.
_STOP = 50.0
# The most `regret` of a word that was said, and is not other talk.
_CLEAR_WORD = 3.0
_UNITS_TO_TELL, _SOUNDS_TO_TELL = 8, 12
# Past a sentence, more length is no more evidence than calibration has seen.
_LONGEST_TELLING = 40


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

    def repeat_counts(self) -> Counter[int]:
        """Return how many more times than once each word was said."""
        return Counter(attempt.word for attempt in self.repeats)


def follow(
    log_probs: np.ndarray,
    words: Sequence[Word],
    vocabulary: Vocabulary,
    is_loud: np.ndarray | None = None,
    goes_on: bool = False,
) -> Reading:
    """Follow a reader through a prompt, given [T, V] emissions.

    `is_loud` marks the frames that are as loud as speech, if that is known. If
    the reading `goes_on` after these frames, it may be at any word.

    Example
    -------
    >>> ab = Vocabulary({"a": 1, "b": 2}, blank=0, word_boundary=None)
    >>> said = np.log(np.eye(3)[[1, 2, 0, 1, 2]] + 1e-9)
    >>> reading = follow(said, [Word("ab", 0, ((2, 1), (1, 2)))], ab)
    >>> reading.said[0].tokens, reading.said[0].start, len(reading.repeats)
    ((1, 2), 3, 1)
    """
    boundary, costs = vocabulary.word_boundary, token_costs(log_probs)
    sounds = sounds_in(log_probs, vocabulary)
    waiting = _MISTAKE * (sounds >= 0)

    forms = [
        [
            [token for token in tokens if token != boundary]
            for tokens in w.variants
        ]
        for w in words
    ]
    graph, stopping = _graph(forms), 0.0 if goes_on else _STOP

    def search(*shares: float) -> tuple[float, list[WordAttempt]]:
        cost, path = cheapest_path(costs, waiting, graph, *shares, stopping)
        return cost, [
            WordAttempt(index, words[index].variants[variant], start, stop)
            for index, variant, start, stop in path
        ]

    cost, attempts = search(1.0, 1.0)
    for shares in (_BETWEEN, _AROUND), (_FOR_UNCLEAR, _FOR_UNCLEAR):
        _, choosy = search(*shares)
        kept, every = ({a.word for a in own} for own in (choosy, attempts))
        if len(kept) >= _KEPT * len(every):
            later = _continuing(choosy, attempts, costs) if goes_on else []
            attempts = choosy + later
            break
    if is_loud is None:
        is_loud = np.zeros(len(sounds), bool)
    # What follows the last word found may be only the start of the next.
    reached = max((a.word + 1 for a in attempts), default=0)
    begun = words[:reached] if goes_on else words
    said, repeats = (
        [attempt._replace(regret=regret(costs, attempt)) for attempt in some]
        for some in sort_attempts(attempts, begun, sounds, is_loud)
    )
    units = sum(len(own[0]) for own in forms)
    heard = max(int((sounds >= 0).sum()), 1)
    for attempt in repeats:
        sounds[attempt.start : attempt.stop] = -1

    backwards = [[tokens[::-1] for tokens in own] for own in forms[::-1]]
    control, _ = cheapest_path(
        costs, waiting, _graph(backwards), 1.0, 1.0, stopping
    )
    lead = min((control - cost) / min(units, heard), _MISTAKE)
    likeness = Likeness(
        _match(said, sounds, units),
        min((waiting.sum() - cost) / min(units, heard), _MISTAKE),
        lead,
        np.log(min(units, _LONGEST_TELLING)),
        np.log(min(heard, _LONGEST_TELLING)),
        lead * min(units, heard, _LONGEST_TELLING) ** 0.5,
        min(-float(log_probs.max(1).sum()) / heard, _MISTAKE),
    )
    is_long = len(words) > 1 and units >= _UNITS_TO_TELL
    return Reading(said, repeats, likeness, is_long)


def _continuing(
    found: list[WordAttempt], others: list[WordAttempt], costs: np.ndarray
) -> list[WordAttempt]:
    """Return the others that follow the words found, up to the last clear one.

    An unclear word is cheaper to pass over, until later words need it.
    """
    word, _, _, stop, *_ = found[-1] if found else (-1, (), 0, 0)
    later = [a for a in others if a.word > word and a.start >= stop]
    while later and regret(costs, later[-1]) > _CLEAR_WORD:
        later.pop()
    return later


def token_costs(log_probs: np.ndarray) -> np.ndarray:
    """Return [T, V] how much less likely each token is than a frame's best."""
    return np.minimum(log_probs.max(1, keepdims=True) - log_probs, _MISTAKE)


def regret(costs: np.ndarray, attempt: WordAttempt) -> float:
    """Return an attempt's `regret`, given any head's `token_costs`."""
    own = costs[max(attempt.start - 1, 0) : attempt.stop + 1]
    return float(own[:, attempt.tokens].min(0).mean())


def sounds_in(log_probs: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Return [T] the token of each sound at its first frame, elsewhere -1."""
    best = log_probs.argmax(1)
    is_silent = (best == vocabulary.blank) | (best == vocabulary.word_boundary)
    return np.where(is_silent | (np.diff(best, prepend=-1) == 0), -1, best)


def room_between(
    log_probs: np.ndarray,
    before: Tokens,
    after: Tokens,
    vocabulary: Vocabulary,
) -> slice | None:
    """Return the frames between two words, if both are found. () is no word."""
    forms = [[tokens] for tokens in (before, after) if tokens]
    waiting = _MISTAKE * (sounds_in(log_probs, vocabulary) >= 0)
    _, path = cheapest_path(
        token_costs(log_probs),
        waiting,
        _graph(forms),
        _BETWEEN,
        _BETWEEN,
        _STOP,
    )
    if [word for word, *_ in path] != [*range(len(forms))]:
        return None
    start = path[0][3] if before else 0
    return slice(start, path[-1][2] if after else len(log_probs))


def _graph(forms: Sequence[Sequence[Sequence[int]]]) -> Graph:
    variants = [*chain.from_iterable(forms)]
    return Graph(
        np.array([*chain.from_iterable(variants)]),
        np.array([0, *accumulate(map(len, variants))]),
        np.array([0, *accumulate(map(len, forms))]),
    )


def _match(said: list[WordAttempt], sounds: np.ndarray, units: int) -> float:
    shared = 0
    for attempt in said:
        own = sounds[attempt.start : attempt.stop]
        shared += LCSseq.similarity(own[own >= 0].tolist(), attempt.tokens)
    return min(shared / max(min(int((sounds >= 0).sum()), units), 1), 1.0)
