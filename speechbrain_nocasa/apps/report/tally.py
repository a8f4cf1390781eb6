"""What the recordings of a pupil, or of a class, add up to.

Speech that is not of its text counts as the lowest mark. It may be the weakest
reading of all, so leaving it out would raise its reader. A fault of a recording
or of the table says nothing about the reader, and is left out.
"""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...scale import BEST, PASS_MARK
from ..ratings import Ratings
from ..words import count_correct, is_free_answer, words_a_minute

# Under these shares a pupil needs help: of a scale's levels, of the words, and
# of the class's pace.
_LEAST_LEVEL, _LEAST_CORRECT, _LEAST_PACE = 0.5, 0.8, 0.5


@dataclass(frozen=True)
class Mark:
    """What one recording adds to a tally. None adds nothing."""

    outcome: Literal["scored", "unmatched", "unscored"]
    language: str
    rating: float | None = None
    pace: float | None = None
    is_free_answer: bool = False
    words_correct: int = 0
    words: int = 0


def mark_of(result: dict, language: str, ratings: Ratings) -> Mark:
    """Return a result's own figures."""
    if _is_unmatched(result):
        words = len(result.get("prompt", "").split())
        return Mark("unmatched", language, words=words)
    rating, pace = ratings.of_result(result), words_a_minute(result)
    is_free = is_free_answer(result)
    # The words of a free answer are only a guess at what was meant.
    counts = (0, 0) if is_free else count_correct(result)
    if rating is None and pace is None and not result.get("words"):
        return Mark("unscored", language)
    return Mark("scored", language, rating, pace, is_free, *counts)


def comparable(marks: Sequence[Mark]) -> list[Mark]:
    """Give unmatched readings the lowest of each figure that the class has."""
    rated = {mark.language for mark in marks if mark.rating is not None}
    scored = [mark for mark in marks if mark.outcome == "scored"]
    has_words = any(mark.words for mark in scored)
    has_pace = any(m.pace is not None and m.words for m in scored)

    def adjust(mark: Mark) -> Mark:
        if mark.outcome == "unmatched":
            return replace(
                mark,
                rating=0 if mark.language in rated else None,
                pace=0 if has_pace else None,
                words=mark.words if has_words else 0,
            )
        # Words spoken cannot be averaged with words read correctly.
        is_other_pace = has_pace and mark.is_free_answer
        return replace(mark, pace=None) if is_other_pace else mark

    return [*map(adjust, marks)]


class Tally:
    """The figures of some recordings.

    Attributes
    ----------
    recordings, scored, unmatched : int
        How many there are, have a score, and are not of their text.
    has_too_few : bool
        Whether half or more say nothing of the reader, who then has no figure.
    rating, pace, share_correct : float or None
        The mean rating and words a minute, and the share of words correct.
    """

    def __init__(self, marks: Sequence[Mark]) -> None:
        outcomes = [mark.outcome for mark in marks]
        self.recordings, self.scored = len(marks), outcomes.count("scored")
        self.unmatched = outcomes.count("unmatched")
        self.has_too_few = 2 * outcomes.count("unscored") >= len(marks)
        self.marks = marks = [] if self.has_too_few else marks
        self.rating = _mean(mark.rating for mark in marks)
        self.pace = _mean(mark.pace for mark in marks)
        words = sum(mark.words for mark in marks)
        correct = sum(mark.words_correct for mark in marks)
        self.share_correct = correct / words if words else None

    def needs_help(self, ratings: Ratings, whole: "Tally") -> bool:
        """Whether any figure is low, by the readings that were scored."""
        own = Tally([m for m in self.marks if m.outcome == "scored"])
        least = _LEAST_LEVEL if ratings.scale else PASS_MARK / BEST
        limits = [
            (own.rating and ratings.share(own.rating), least),
            (own.share_correct, _LEAST_CORRECT),
        ]
        # Words are longer in some languages, so their paces differ.
        if len({mark.language for mark in whole.marks}) == 1:
            limits.append((own.pace, _LEAST_PACE * (whole.pace or 0)))
        return any(v is not None and v < limit for v, limit in limits)


def _is_unmatched(result: dict) -> bool:
    # Fluency gives such a reading its timing alone, as it does when the
    # recogniser fails, which is no fault of the reader's.
    has_only_timing = (
        "measures" in result
        and not is_free_answer(result)
        and not ("words" in result or result.get("transcript_failed"))
    )
    return result["status"] == "off_prompt" or has_only_timing


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None
