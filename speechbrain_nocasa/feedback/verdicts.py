"""From the evidence on each token to verdicts on words and their sounds."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..lobes.network import Rating
from ..models.calibration import USUAL_THRESHOLD, Calibration, shortfall
from ..results import (
    DEFAULT_STRICTNESS,
    AddedSound,
    LikelySound,
    Syllable,
    UnitFeedback,
    WordFeedback,
)
from ..scale import BEST, BEST_PHONE, PASS_MARK
from ..text.prompts import PromptReader, Word
from .alignment import WordAlignment, WordStress

# The chance of a mistake that is marked at strictness 0, and at strictness 1 as
# a share of the default's.
_SURE, _STRICTEST = 0.9, 0.2
# Below this `WordAlignment.wrong`, nothing else could be named as heard.
_CLEARLY_HEARD = -1.0
_LIKELIEST, _LEAST_LIKELY = 3, 0.01
# What wrong stress costs a word, as in speechocean762.
_STRESS_COST = 5
# In nats. A guess at a long word is wrong more often than its reader is.
_GUESS_ALLOWANCE = 1.8
# Nor is it sure which sounds are a word's, beside an insertion.
_BLUR_ALLOWANCE = 0.4
# The most that a word which seems skipped may have, as a share of the best.
_SLURRED = 0.65


class _Judged(NamedTuple):
    """A word's scores, and the chance that it was said wrongly."""

    score: float
    scores: dict[str, float] | None
    chance: float
    has_wrong_sound: bool
    is_misstressed: bool = False
    # Whether that chance has allowed for any added sound.
    weighs_additions: bool = False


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
        self,
        words: Sequence[Word],
        alignment: WordAlignment,
        rating: Rating,
        blurred: Container[int] = (),
    ) -> Iterator[WordFeedback]:
        """Judge words, by their rating if they have one and else by GOP.

        Those at the places in `blurred` run into speech that was set aside.
        """
        rating = self._with_allowances(words, alignment, rating, blurred)
        if rating.units is None:
            chances = self.calibration.unit(alignment.wrong)
            unit_scores = BEST_PHONE * (1 - chances)
        else:
            unit_scores = rating.units
            chances = self.calibration.unit(shortfall(unit_scores, BEST_PHONE))
        for n, (word, places) in enumerate(
            zip(words, alignment.places, strict=True)
        ):
            stress = alignment.stress(n, word)
            if rating.words:
                judged = self._by_rating(rating.words[n], stress)
            else:
                judged = self._by_gop(alignment, n, unit_scores[places])
            added: tuple[AddedSound, ...] = ()
            if judged.has_wrong_sound or not judged.weighs_additions:
                added = (*self._added(alignment, n),)
            blamed: list[int] = []
            if judged.has_wrong_sound:
                needs_one = bool(rating.words) and not added
                blamed = self._blamed(alignment, places, chances, needs_one)
            units = tuple(
                self._unit(
                    alignment, i, unit_scores[i], chances[i], i in blamed
                )
                for i in places
            )
            is_wrong = self._is_wrong_word(judged.chance)
            yield WordFeedback(
                word.text,
                word.offset,
                "mispronounced" if is_wrong else "correct",
                _round(judged.score),
                judged.scores
                and {k: _round(v) for k, v in judged.scores.items()},
                _round(judged.chance if is_wrong else 1 - judged.chance),
                units[0].start,
                units[-1].end,
                guessed=word.guessed,
                units=self._with_letters(word, units),
                added=added,
                syllables=self._syllables(units, stress, judged.is_misstressed),
            )

    def skipped(
        self, word: Word, judged: WordFeedback | None = None
    ) -> WordFeedback:
        """Return the feedback on a word that was passed over.

        One that raters have `judged` in its place may only have been slurred,
        which experts credit. It keeps their scores, but does not pass.
        """
        names = self.reader.vocabulary.decode(word.variants[0])
        marks, scores = [(name, 0.0) for name in names if name != " "], None
        if judged and judged.scores:
            scores = {
                k: min(v, _SLURRED * BEST) for k, v in judged.scores.items()
            }
            marks = [
                (u.unit, min(u.score, _SLURRED * BEST_PHONE))
                for u in judged.units
            ]
        units = tuple(
            UnitFeedback(
                unit,
                score,
                "omitted",
                None,
                None,
                None,
                None,
                self.reader.ipa(unit),
            )
            for unit, score in marks
        )
        return WordFeedback(
            word.text,
            word.offset,
            "skipped",
            scores["accuracy"] if scores else 0.0,
            scores,
            guessed=word.guessed,
            units=self._with_letters(word, units),
            syllables=self._syllables(units),
        )

    def _with_allowances(
        self,
        words: Sequence[Word],
        alignment: WordAlignment,
        rating: Rating,
        blurred: Container[int],
    ) -> Rating:
        """Raise the scores of words whose faults may well be ours."""
        if not rating.words or rating.units is None:
            return rating
        by_word, units = [*rating.words], rating.units.copy()
        for n, places in enumerate(alignment.places):
            names = self.reader.vocabulary.decode(words[n].variants[0])
            nats = _BLUR_ALLOWANCE * (n in blurred)
            if words[n].guessed and len(self.reader.syllables(names)) > 1:
                nats = _GUESS_ALLOWANCE
            if nats:
                units[places] = _excused(units[places], BEST_PHONE, nats)
                by_word[n] = {
                    name: float(_excused(score, BEST, nats))
                    for name, score in by_word[n].items()
                }
        return rating._replace(words=by_word, units=units)

    def _is_marked(
        self, chance: ArrayLike, threshold: float = USUAL_THRESHOLD
    ) -> bool:
        limits = max(_SURE, threshold), threshold, _STRICTEST * threshold
        return bool(
            np.asarray(chance) > np.interp(self.strictness, (0, 0.5, 1), limits)
        )

    def _is_wrong_word(self, chance: float) -> bool:
        return self._is_marked(chance, self.calibration.threshold)

    def _by_rating(
        self, scores: dict[str, float], stress: WordStress | None
    ) -> _Judged:
        """Judge a word by its accuracy, or by its stress if that fails."""

        def chance(score: float) -> float:
            return float(self.calibration.word(shortfall(score, BEST)))

        score, most = scores["accuracy"], float(BEST)
        if hear_stress := self.calibration.stress:
            doubt = float(hear_stress(stress.odds)) if stress else 0.0
            most = BEST - _STRESS_COST * doubt
            scores = scores | {"stress": most}
        if most < PASS_MARK:
            score, scores["total"] = (
                min(score, most),
                min(scores["total"], most),
            )
        return _Judged(
            score,
            scores,
            chance(min(score, most)),
            self._is_wrong_word(chance(scores["accuracy"])),
            self._is_wrong_word(chance(most)),
            weighs_additions=True,
        )

    def _by_gop(
        self, alignment: WordAlignment, n: int, units: np.ndarray
    ) -> _Judged:
        """Judge a word that no network has rated, given its units' scores."""
        calibration = self.calibration
        if misread := calibration.misread:
            chance = float(misread(alignment.cues(n)))
            chances = 0, calibration.threshold, 1
            score = float(np.interp(chance, chances, (BEST, PASS_MARK, 0)))
        else:
            worst = alignment.wrong[alignment.places[n]].max()
            chance = float(calibration.word(worst))
            score = BEST / BEST_PHONE * (units.mean() + units.min()) / 2
        is_wrong = self._is_wrong_word(chance)
        return _Judged(
            score, None, chance, is_wrong, weighs_additions=bool(misread)
        )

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
        order, chances = shares.argsort()[::-1][:_LIKELIEST], shares.tolist()
        likeliest = tuple(
            LikelySound(
                name := names.get(t),
                name and self.reader.ipa(name),
                _round(chances[t]),
            )
            for t in order.tolist()
            if chances[t] >= _LEAST_LIKELY
        )
        return UnitFeedback(
            names[token],
            _round(score),
            ("substituted" if heard else "omitted") if is_wrong else "correct",
            heard if is_wrong else names[token],
            _round(chance if is_wrong else 1 - chance),
            _round(alignment.seconds[place][0]),
            _round(alignment.seconds[place][1]),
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


def _excused(
    scores: np.ndarray | float, best: float, nats: float
) -> np.ndarray:
    return best / (1 + np.exp(shortfall(scores, best) - nats))


def _round(value: float | np.ndarray) -> float:
    return round(float(value), 3)
