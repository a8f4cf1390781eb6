"""From the evidence on each token to verdicts on words and their sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..lobes.network import Rating
from ..models.calibration import Calibration, shortfall
from ..results import (
    DEFAULT_STRICTNESS,
    AddedSound,
    LikelySound,
    Syllable,
    UnitFeedback,
    WordFeedback,
)
from ..scale import BEST, BEST_PHONE
from ..text.prompts import PromptReader, Word
from .alignment import WordAlignment, WordStress

# The chance of a mistake that is marked, at strictness 0, 0.5 and 1. Finding
# the most for the fewest false alarms (F1) takes well under a half.
_THRESHOLDS = 0.9, 0.25, 0.05
# Below this `WordAlignment.wrong`, nothing else could be named as heard.
_CLEARLY_HEARD = -1.0
_LIKELIEST, _LEAST_LIKELY = 3, 0.01
# What wrong stress costs a word's stress score, as in speechocean762, and its
# other scores, as a wrong sound does.
_STRESS_COST, _MISTAKE_COST = 5, 7


@dataclass(frozen=True)
class VerdictRules:
    """Gives the verdicts, as strictly as it is asked to.

    Arguments
    ---------
    reader : PromptReader
        Knows the model's units.
    calibration : Calibration
        The model's.
    strictness : float
        From 0, which marks only sure mistakes, to 1.
    """

    reader: PromptReader
    calibration: Calibration
    strictness: float = DEFAULT_STRICTNESS

    def __post_init__(self) -> None:
        if not 0 <= self.strictness <= 1:
            raise InputError(
                f"strictness must be from 0 to 1, not {self.strictness}"
            )

    def mark(
        self, words: Sequence[Word], alignment: WordAlignment, rating: Rating
    ) -> Iterator[WordFeedback]:
        """Judge words, by their rating if they have one and else by GOP."""
        calibration = self.calibration
        if rating.units is None:
            chances = calibration.unit(alignment.wrong)
            unit_scores = BEST_PHONE * (1 - chances)
        else:
            unit_scores = rating.units
            chances = calibration.unit(shortfall(unit_scores, BEST_PHONE))
        for n, (word, places) in enumerate(
            zip(words, alignment.places, strict=True)
        ):
            own, scores = unit_scores[places], None
            stress = alignment.stress(n, word)
            if rating.words is None:
                score = BEST / BEST_PHONE * (own.mean() + own.min()) / 2
                chance = sounds_chance = calibration.word(
                    alignment.wrong[places].max()
                )
            else:
                scores = self._with_stress(rating.words[n], stress)
                score = scores["accuracy"]
                chance = calibration.word(shortfall(score, BEST))
                sounds = rating.words[n]["accuracy"]
                sounds_chance = calibration.word(shortfall(sounds, BEST))
            is_wrong = self._is_marked(chance)
            added = tuple(self._added(alignment, n))
            blamed: list[int] = []
            if self._is_marked(sounds_chance):
                blamed = self._blamed(alignment, places, chances, not added)
            elif rating.words:
                added = ()  # A strict head hears them in any accent.
            units = tuple(
                self._unit(
                    alignment, i, unit_scores[i], chances[i], i in blamed
                )
                for i in places
            )
            is_misstressed = scores is not None and self._is_marked(
                calibration.word(
                    shortfall(_after_stress(scores["stress"]), BEST)
                )
            )
            yield WordFeedback(
                word.text,
                word.offset,
                "mispronounced" if is_wrong else "correct",
                _round(score),
                scores and {name: _round(s) for name, s in scores.items()},
                _round(chance if is_wrong else 1 - chance),
                units[0].start,
                units[-1].end,
                guessed=word.guessed,
                units=self._with_letters(word, units),
                added=added,
                syllables=self._syllables(units, stress, is_misstressed),
            )

    def skipped(self, word: Word) -> WordFeedback:
        """Return the feedback on a word that was passed over."""
        units = tuple(
            UnitFeedback(
                unit,
                0.0,
                "omitted",
                None,
                None,
                None,
                None,
                self.reader.ipa(unit),
            )
            for unit in self.reader.vocabulary.decode(word.variants[0])
            if unit != " "
        )
        return WordFeedback(
            word.text,
            word.offset,
            "skipped",
            0.0,
            guessed=word.guessed,
            units=self._with_letters(word, units),
            syllables=self._syllables(units),
        )

    def _is_marked(self, chance: np.ndarray | float) -> bool:
        return bool(
            chance > np.interp(self.strictness, (0, 0.5, 1), _THRESHOLDS)
        )

    def _with_stress(
        self, scores: dict[str, float], stress: WordStress | None
    ) -> dict[str, float]:
        """Score stress by what was heard, if the model can hear it."""
        if self.calibration.stress is None:
            return scores
        chance = float(self.calibration.stress(stress.odds)) if stress else 0.0
        score = BEST - _STRESS_COST * chance
        most = _after_stress(score)
        return {n: min(s, most) for n, s in scores.items()} | {"stress": score}

    def _blamed(
        self,
        alignment: WordAlignment,
        places: list[int],
        chances: np.ndarray,
        needs_one: bool,
    ) -> list[int]:
        """Return the places of the units at fault in a mispronounced word."""
        # A rater also doubts the sounds around a mistake.
        unclear = [i for i in places if alignment.wrong[i] > _CLEARLY_HEARD]
        blamed = [i for i in unclear if self._is_marked(chances[i])]
        if needs_one and not blamed:
            return [max(unclear or places, key=chances.__getitem__)]
        return blamed

    def _unit(
        self,
        alignment: WordAlignment,
        place: int,
        score: float,
        chance: float,
        is_wrong: bool,
    ) -> UnitFeedback:
        names, token = self.reader.vocabulary.names, alignment.tokens[place]
        heard = names.get(int(alignment.instead[place].argmax()))
        shares = chance * alignment.instead[place]
        shares[token] = 1 - chance
        likeliest = tuple(
            LikelySound(
                name := names.get(t),
                name and self.reader.ipa(name),
                _round(shares[t]),
            )
            for t in shares.argsort()[::-1][:_LIKELIEST].tolist()
            if shares[t] >= _LEAST_LIKELY
        )
        return UnitFeedback(
            names[token],
            _round(score),
            ("substituted" if heard else "omitted") if is_wrong else "correct",
            heard if is_wrong else names[token],
            _round(chance if is_wrong else 1 - chance),
            _round(alignment.starts[place]),
            _round(alignment.ends[place]),
            self.reader.ipa(names[token]),
            likeliest,
        )

    def _with_letters(
        self, word: Word, units: tuple[UnitFeedback, ...]
    ) -> tuple[UnitFeedback, ...]:
        spans = self.reader.letters(word.text, [unit.unit for unit in units])
        return (
            tuple(
                replace(
                    unit,
                    letters=word.text[span.start : span.stop],
                    offset=word.offset + span.start,
                )
                for unit, span in zip(units, spans, strict=False)
            )
            or units
        )

    def _added(self, alignment: WordAlignment, n: int) -> Iterator[AddedSound]:
        for odds, sound in alignment.additions(n):
            # No corpus labels additions, so no model calibrates them.
            if self._is_marked(Calibration.unit(odds)):
                yield sound

    def _syllables(
        self,
        units: Sequence[UnitFeedback],
        stress: WordStress | None = None,
        is_misstressed: bool = False,
    ) -> tuple[Syllable, ...]:
        syllables = []
        for places in self.reader.syllables([unit.unit for unit in units]):
            own = units[places.start : places.stop]
            stressed = heard = None
            if stress and self.calibration.stress:
                stressed = stress.right in places
                heard = stress.rival in places if is_misstressed else stressed
            syllables.append(
                Syllable(
                    "".join(unit.ipa or "" for unit in own),
                    places.start,
                    len(own),
                    min(unit.score for unit in own),
                    own[0].start,
                    own[-1].end,
                    stressed,
                    heard,
                )
            )
        return tuple(syllables)


def _after_stress(score: float) -> float:
    """Return the most that a word with this stress score can get."""
    return BEST - (BEST - score) * _MISTAKE_COST / _STRESS_COST


def _round(value: float | np.ndarray) -> float:
    return round(float(value), 3)
