"""The evidence on some words in a row, and where their sounds lie."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import torch

from ..lobes.alignment import align
from ..lobes.evidence import Evidence, weigh_edits
from ..results import AddedSound
from ..text.english.arpabet import is_vowel
from ..text.prompts import Tokens, Word, join_words
from ..text.vocabulary import Vocabulary
from .frames import Frames
from .times import sound_edges

_ADDED_SOUND_SECONDS = 0.06
_FEW_UNITS, _MOST_REGRET = 4, 8.0


class WordStress(NamedTuple):
    """The two vowels that compete for a word's stress, by place in the word.

    Attributes
    ----------
    right, rival : int
        The most stressed of those that may bear it, and of the others.
    odds : float
        Log odds that the rival is stressed, or that the right one is not,
        whichever is less.
    """

    right: int
    rival: int
    odds: float


class WordAlignment:
    """Weighs and times each token of words that were said in a row.

    Arguments
    ---------
    frames : Frames
        In which they were said.
    words : sequence
        Each word's tokens.
    vocabulary : Vocabulary
        What the tokens stand for.
    evidence : Evidence or None
        If the network has worked it out already.

    Attributes
    ----------
    places : list
        Where each word's units are among all the `tokens`.
    wrong, instead : numpy.ndarray
        For each token, as in `Evidence`, but `wrong` is squashed by asinh.
    """

    def __init__(
        self,
        frames: Frames,
        words: Sequence[Tokens],
        vocabulary: Vocabulary,
        evidence: Evidence | None = None,
    ) -> None:
        self._frames, self._words, self._vocabulary = frames, words, vocabulary
        self.tokens = join_words(words, vocabulary)
        self._log_probs = frames.encoded.strictest.cpu()
        batch = (
            self._log_probs,
            torch.tensor([self.tokens]),
            torch.tensor([len(frames)]),
            torch.tensor([len(self.tokens)]),
        )
        evidence = evidence or weigh_edits(*batch, vocabulary)
        # Overconfident models give odds with very long tails.
        self.wrong = evidence.wrong[0].asinh().cpu().numpy()
        self.instead = evidence.instead[0].cpu().numpy()
        self._added = evidence.added[0].asinh().tolist()
        self._addition = evidence.additions[0].argmax(1).tolist()
        self._firsts, self._stops = (
            edges[0].tolist() for edges in align(*batch, vocabulary.blank)
        )

        self._counts = batch[1:]

        boundary = vocabulary.word_boundary
        sizes = (len(tokens) + (boundary is not None) for tokens in words)
        self.places = [
            [i for i, token in enumerate(tokens, first) if token != boundary]
            for tokens, first in zip(
                words, accumulate(sizes, initial=0), strict=False
            )
        ]

    @cached_property
    def seconds(self) -> dict[int, np.ndarray]:
        """When each unit starts and ends, by its place."""
        # Of two heads, the learners' puts its spikes more steadily.
        log_probs = self._frames.encoded.log_probs.cpu()
        spikes = torch.stack(
            align(log_probs, *self._counts, self._vocabulary.blank), 2
        )[0].tolist()
        edges = sound_edges(
            self._frames.levels,
            [[spikes[place] for place in word] for word in self.places],
        )
        seconds = self._frames.times[np.array(edges)]
        return dict(zip(chain(*self.places), seconds, strict=True))

    def cues(self, n: int) -> np.ndarray:
        """Return what tells whether the nth word was read, in any language."""
        places = self.places[n]
        own, rest = self.wrong[places], np.delete(self.wrong, places)
        # From the last word's end to the next one's start.
        start = self._stops[places[0] - 1] if places[0] else 0
        stop = (*self._firsts, len(self._frames))[places[-1] + 1]
        inside = slice(self._firsts[places[0]], self._stops[places[-1]])
        regrets = self._regrets
        return np.array(
            [
                own.mean(),
                own.max(),
                own.clip(0).mean(),
                np.log(len(own)),
                np.log1p(regrets[inside].sum() / len(own)),
                np.log1p(regrets[inside].sum()),
                np.log1p(regrets[start:stop].sum() / len(own)),
                # How well the reader is heard elsewhere, less surely in a few.
                rest.clip(0).sum() / (len(rest) + _FEW_UNITS),
                _FEW_UNITS / (len(rest) + _FEW_UNITS),
            ]
        )

    @cached_property
    def _regrets(self) -> np.ndarray:
        """How much likelier each frame's best token is than the prompt's."""
        log_probs = self._log_probs[0].numpy()
        path = np.full(len(log_probs), self._vocabulary.blank)
        for token, first, stop in zip(
            self.tokens, self._firsts, self._stops, strict=True
        ):
            path[first:stop] = token
        regrets = log_probs.max(1) - log_probs[np.arange(len(path)), path]
        return regrets.clip(max=_MOST_REGRET)

    def stress(self, n: int, word: Word) -> WordStress | None:
        """Return how the nth word was stressed, if it could be done wrongly."""
        heard, tokens = self._frames.encoded.stress, self._words[n]
        accepted = word.stresses.get(tokens)
        names = self._vocabulary.names
        # "Where" has one syllable, though without its R it has two vowels.
        vowels = (
            sum(is_vowel(names.get(t, "")) for t in v) for v in word.variants
        )
        if heard is None or not accepted or min(vowels) < 2:
            return None
        strengths = {
            index: float(heard[0, self._firsts[i] : self._stops[i]].mean())
            for index, i in enumerate(self.places[n])
            if is_vowel(names[self.tokens[i]])
        }
        if not (others := strengths.keys() - accepted):
            return None
        right, rival = (
            max(own, key=strengths.__getitem__) for own in (accepted, others)
        )
        # Both must hold, as many learners stress every syllable alike.
        return WordStress(
            right, rival, min(strengths[rival], -strengths[right])
        )

    def additions(self, n: int) -> Iterator[tuple[float, AddedSound]]:
        """Give the likely sounds added in or beside the nth word, with odds."""
        places = self.places[n]
        gaps = {place + 1: count for count, place in enumerate(places, 1)}
        if n == 0 or self._vocabulary.word_boundary is not None:
            gaps = {places[0]: 0, **gaps}
        for gap, position in gaps.items():
            token = self._addition[gap]
            # A doubled sound fits on either side of its twin.
            is_twin = gap < len(self.tokens) and token == self.tokens[gap]
            if is_twin or self._added[gap] <= 0:
                continue
            first = self._firsts[gap - 1] if gap else 0
            stop = (*self._stops, len(self._frames))[gap]
            between = self._log_probs[0, first : max(stop, first + 1), token]
            start = float(self._frames.times[first + int(between.argmax())])
            edges = round(start, 3), round(start + _ADDED_SOUND_SECONDS, 3)
            name = self._vocabulary.names[token]
            yield self._added[gap], AddedSound(name, position, *edges)
