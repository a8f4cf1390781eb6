"""The prompts and labels that a multi-aspect network is shown for a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from ..corpus.rated_sentences import PHONE, WORD_KEYS, RatedSentence
from ..scale import SENTENCE_SCORES
from ..text.english.accents import WEAK_WORDS
from ..text.english.arpabet import ARPABET, Phones, unstressed
from ..text.english.lexicon import look_up

_SURE_PHONE = 1.1


@dataclass(frozen=True)
class WordTarget:
    """A word of a prompt, and its labels. NaN is a label that is not known.

    Attributes
    ----------
    text : str
        In lower case.
    phones : tuple of str
        What it is rated against.
    marks : list of float
        For each of those, from 0 to 2.
    scores : numpy.ndarray
        `WORD_SCORES`, from 0 to 10.
    """

    text: str
    phones: Phones
    marks: Sequence[float]
    scores: np.ndarray

    @property
    def accepted(self) -> list[Phones]:
        """The dictionary's pronunciations."""
        return [*map(unstressed, look_up(self.text))]

    @property
    def nearest_accepted(self) -> Phones:
        """The one of those that is most like its phones."""
        return min(
            self.accepted or [self.phones],
            key=lambda phones: Levenshtein.distance(phones, self.phones),
        )

    @property
    def is_weak(self) -> bool:
        """Whether fluent speakers often barely say it."""
        return self.text in WEAK_WORDS

    def respelt(self, phones: Phones) -> "WordTarget":
        """Return it in another accepted form, with the marks carried over."""
        marks = [sum(self.marks) / len(self.marks)] * len(phones)
        for edit in Levenshtein.opcodes(self.phones, phones):
            if edit.tag in ("equal", "replace"):
                own = self.marks[edit.src_start : edit.src_end]
                marks[edit.dest_start : edit.dest_end] = own
        return replace(self, phones=phones, marks=marks)


@dataclass(frozen=True)
class Target:
    """A clip's words, and its `SENTENCE_SCORES`."""

    words: Sequence[WordTarget]
    sentence: np.ndarray

    @property
    def prompt(self) -> list[list[int]]:
        """Each word's tokens."""
        return [[ARPABET.units[p] for p in word.phones] for word in self.words]

    @property
    def marks(self) -> list[float]:
        """Every phone's mark."""
        return [mark for word in self.words for mark in word.marks]

    @property
    def labels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those of its phones, its words and itself, laid out as in `Rated`."""
        words = np.stack([word.scores for word in self.words])
        return np.array(self.marks, float), words, self.sentence

    @property
    def spoken(self) -> list[int]:
        """The tokens that were said, with -1 where that is in doubt."""
        tokens = [token for word in self.prompt for token in word]
        return np.where(
            np.array(self.marks) >= _SURE_PHONE, tokens, -1
        ).tolist()


def make_target(sentence: RatedSentence, expert_share: float = 0.0) -> Target:
    """Return a sentence's own phones and ratings.

    `expert_share` is how far a label moves from the rating to the mean of all
    the experts.
    """
    marks = iter(sentence.ratings[PHONE])
    words = [
        WordTarget(text, (*phones,), [next(marks) for _ in phones], scores)
        for text, phones, scores in zip(
            sentence.text.lower().split(),
            sentence.phones,
            _labels(sentence, WORD_KEYS, expert_share),
            strict=True,
        )
    ]
    return Target(words, _labels(sentence, SENTENCE_SCORES, expert_share)[0])


def _labels(
    sentence: RatedSentence, keys: tuple[str, ...], expert_share: float
) -> np.ndarray:
    columns = []
    for key in keys:
        rating = np.array(sentence.ratings.get(key, [np.nan]), float)
        means = [*map(np.mean, sentence.experts.get(key, []))] or rating
        columns.append(rating + expert_share * (means - rating))
    return np.stack(np.broadcast_arrays(*columns), 1)
