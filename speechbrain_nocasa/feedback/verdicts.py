"""From the evidence on each token to verdicts on words and their sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..lobes.alignment import align
from ..lobes.evidence import weigh_edits
from ..lobes.network import Rating
from ..models.calibration import Calibration, shortfall
from ..results import DEFAULT_STRICTNESS, AddedSound, UnitFeedback, WordFeedback
from ..scale import BEST, BEST_PHONE
from ..text.prompts import Tokens, Word, join_words
from ..text.vocabulary import Vocabulary

# The chance of a mistake that is marked, at strictness 0, 0.5 and 1. Finding
# the most for the fewest false alarms (F1) takes well under a half.
_THRESHOLDS = 0.9, 0.25, 0.05
# Below this `WordAlignment.wrong`, nothing else could be named as heard.
_CLEARLY_HEARD = -1.0
# CTC marks a sound with a spike, so the sound lasts until the next one, or
# before a pause about this many seconds.
_LONGEST_SOUND, _SOUND_TAIL = 0.25, 0.06


class WordAlignment:
    """The evidence on some words in a row, and where their tokens lie.

    Arguments
    ---------
    log_probs : torch.Tensor
        [T, V] emissions.
    words : sequence
        Each word's tokens.
    vocabulary : Vocabulary
        What the tokens stand for.
    """

    def __init__(
        self, log_probs: Tensor, words: Sequence[Tokens], vocabulary: Vocabulary
    ) -> None:
        self.log_probs = log_probs.cpu()
        self.tokens = join_words(words, vocabulary)
        batch = (
            self.log_probs[None],
            torch.tensor([self.tokens]),
            torch.tensor([len(log_probs)]),
            torch.tensor([len(self.tokens)]),
        )
        evidence = weigh_edits(*batch, vocabulary)
        # Overconfident models give odds with very long tails.
        self.wrong = evidence.wrong[0].asinh().numpy()
        self.added = evidence.added[0].asinh().numpy()
        self.heard = evidence.heard[0].tolist()
        self.addition = evidence.additions[0].argmax(1).tolist()
        self.starts, self.stops = (
            frames[0].tolist() for frames in align(*batch, vocabulary.blank)
        )
        self.places: list[list[int]] = []
        first, boundary = 0, vocabulary.word_boundary
        for tokens in words:
            self.places.append(
                [i for i, t in enumerate(tokens, first) if t != boundary]
            )
            first += len(tokens) + (boundary is not None)


@dataclass(frozen=True)
class VerdictRules:
    """Gives the verdicts, as strictly as it is asked to.

    Arguments
    ---------
    vocabulary : Vocabulary
        The model's units.
    calibration : Calibration
        The model's.
    strictness : float
        From 0, which marks only sure mistakes, to 1.
    """

    vocabulary: Vocabulary
    calibration: Calibration
    strictness: float = DEFAULT_STRICTNESS

    def __post_init__(self) -> None:
        if not 0 <= self.strictness <= 1:
            raise InputError(
                f"strictness must be from 0 to 1, not {self.strictness}"
            )

    def mark(
        self,
        words: Sequence[Word],
        alignment: WordAlignment,
        times: np.ndarray,
        rating: Rating,
    ) -> Iterator[WordFeedback]:
        """Judge the words of an alignment, given the `Frames.times` of it."""
        if rating.units is None:
            chances = self.calibration.unit(alignment.wrong)
            unit_scores = BEST_PHONE * (1 - chances)
        else:
            chances = self.calibration.unit(shortfall(rating.units, BEST_PHONE))
            unit_scores = rating.units
        spans = self._spans(alignment, times)
        for n, (word, places) in enumerate(
            zip(words, alignment.places, strict=True)
        ):
            units = tuple(
                self._unit(alignment, i, unit_scores[i], chances[i], spans[i])
                for i in places
            )
            if rating.words is None:
                scores = None
                own = unit_scores[places]
                score = BEST / BEST_PHONE * (own.mean() + own.min()) / 2
                chance = self.calibration.word(alignment.wrong[places].max())
            else:
                scores = {k: _round(v) for k, v in rating.words[n].items()}
                score = rating.words[n]["accuracy"]
                chance = self.calibration.word(shortfall(score, BEST))
            is_wrong, confidence = self._decide(chance)
            yield WordFeedback(
                word.text,
                word.offset,
                "mispronounced" if is_wrong else "correct",
                _round(score),
                scores,
                confidence,
                units[0].start,
                units[-1].end,
                guessed=word.guessed,
                units=units,
                added=tuple(self._added(alignment, n, times)),
            )

    def skipped(self, word: Word) -> WordFeedback:
        """Return the feedback on a word that was passed over."""
        units = tuple(
            UnitFeedback(unit, 0.0, "omitted", None, None, None, None)
            for unit in self.vocabulary.decode(word.variants[0])
            if unit != " "
        )
        return WordFeedback(
            word.text,
            word.offset,
            "skipped",
            0.0,
            guessed=word.guessed,
            units=units,
        )

    def _decide(self, chance: np.ndarray) -> tuple[bool, float]:
        threshold = np.interp(self.strictness, (0, 0.5, 1), _THRESHOLDS)
        is_wrong = bool(chance > threshold)
        return is_wrong, _round(chance if is_wrong else 1 - chance)

    def _unit(
        self,
        alignment: WordAlignment,
        place: int,
        score: float,
        chance: np.ndarray,
        span: tuple[float, float],
    ) -> UnitFeedback:
        unit = self.vocabulary.names[alignment.tokens[place]]
        is_wrong, confidence = self._decide(chance)
        # A rater also doubts the sounds around a mistake.
        if is_wrong and alignment.wrong[place] < _CLEARLY_HEARD:
            is_wrong, confidence = False, _round(1 - chance)
        heard = self.vocabulary.names.get(alignment.heard[place])
        return UnitFeedback(
            unit,
            _round(score),
            ("substituted" if heard else "omitted") if is_wrong else "correct",
            heard if is_wrong else unit,
            confidence,
            *span,
        )

    def _spans(
        self, alignment: WordAlignment, times: np.ndarray
    ) -> list[tuple[float, float]]:
        starts, stops = times[alignment.starts], times[alignment.stops]
        following = np.append(starts[1:], np.inf)
        stops = np.where(
            following - stops <= _LONGEST_SOUND, following, stops + _SOUND_TAIL
        )
        stops[-1] = min(stops[-1], times[-1])
        return [
            (_round(a), _round(b)) for a, b in zip(starts, stops, strict=True)
        ]

    def _added(
        self, alignment: WordAlignment, n: int, times: np.ndarray
    ) -> Iterator[AddedSound]:
        """Give the sounds added in the nth word, or just after or before it."""
        places = alignment.places[n]
        gaps = {place + 1: count for count, place in enumerate(places, 1)}
        if n == 0 or self.vocabulary.word_boundary is not None:
            gaps = {places[0]: 0, **gaps}
        for gap, position in gaps.items():
            token = alignment.addition[gap]
            # A doubled sound fits on either side of its twin.
            is_twin = (
                gap < len(alignment.tokens) and token == alignment.tokens[gap]
            )
            if is_twin or alignment.added[gap] <= 0:
                continue
            # No corpus labels additions, so no model calibrates them.
            if not self._decide(Calibration.unit(alignment.added[gap]))[0]:
                continue
            first = alignment.starts[gap - 1] if gap else 0
            stop = (*alignment.stops, len(alignment.log_probs))[gap]
            frames = alignment.log_probs[first : max(stop, first + 1), token]
            start = times[first + int(frames.argmax())]
            yield AddedSound(
                self.vocabulary.names[token],
                position,
                _round(start),
                _round(start + _SOUND_TAIL),
            )


def _round(value: float | np.ndarray) -> float:
    return round(float(value), 3)
