"""A table's own ratings, and a model's results, on one scale."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..fluency.utterances import LEVELS, rating_level
from ..inference.fluency import FluencyScorer
from ..inference.loading import AnyScorer
from ..scale import BEST, Scale, as_number

_LISTED = 20


class Ratings:
    """Puts ratings and a scorer's results on one line of numbers.

    Arguments
    ---------
    scorer : PronunciationScorer or FluencyScorer
        Whose results they are.
    by_words : bool
        Whether the mean score of its words stands for a rating that a
        pronunciation model does not give.

    Attributes
    ----------
    scale : Scale or None
        The levels, if the scorer gives one and not a score out of 10.
    """

    def __init__(self, scorer: AnyScorer, by_words: bool = False) -> None:
        self.is_fluency = isinstance(scorer, FluencyScorer)
        self._by_words = by_words and not self.is_fluency
        self.exist = scorer.gives_ratings or self._by_words
        self.scale = (
            Scale(LEVELS) if isinstance(scorer, FluencyScorer) else scorer.scale
        )

    @property
    def expected(self) -> str:
        """What a rating must be, in words."""
        if self.is_fluency:
            return "low, medium, high or 1 to 4"
        if self.scale:
            return f"on the scale {self.scale.levels}"
        return f"from 0 to {BEST}"

    def of_cell(self, cell: str) -> float | None:
        """Return a rating as a rank or a score, or None for any other mark."""
        if not cell or not self.exist:
            return None
        if self.scale:
            rank = rating_level if self.is_fluency else self.scale.rank
            try:
                return rank(cell)
            except InputError:
                return None
        score = as_number(cell)
        return score if score is not None and 0 <= score <= BEST else None

    def describe_omitted(self, cells: Sequence[str]) -> list[str]:
        """Return a line on any marks, such as "absent", that are no rating."""
        marks = [cell for cell in cells if cell and self.of_cell(cell) is None]
        if not (marks and self.exist):
            return []
        different = [*map(repr, dict.fromkeys(marks))]
        more = ", ..." if len(different) > _LISTED else ""
        return [
            f"Left out of the agreement, as they are not {self.expected}: "
            f"{len(marks)} mark(s), {', '.join(different[:_LISTED])}{more}"
        ]

    def of_result(self, result: dict) -> float | None:
        """Return the same of a result, if it has a rating."""
        given = result.get("level", result.get("scores", {}).get("total"))
        if given is not None and self.scale:
            return self.scale.rank(str(given))
        if given is None and self._by_words and "words" in result:
            return float(np.mean([w["score"] or 0 for w in result["words"]]))
        return given

    def share(self, value: float) -> float:
        """Return how far a value is from the worst to the best."""
        return value / (len(self.scale) - 1 if self.scale else BEST)

    def describe(self, value: float) -> str:
        """Return a value, or a mean of some, as people read it."""
        if not self.scale:
            return f"{value:.1f}"
        if isinstance(self.scale.levels[0], str) or value == round(value):
            return str(self.scale.levels[round(value)])
        return (
            f"{np.interp(value, range(len(self.scale)), self.scale.values):.1f}"
        )

    def pair(
        self, rated: float, result: dict, raters: Sequence[float] = ()
    ) -> tuple[str, list, list, list]:
        """Return the last four fields of an `Item`. A refusal is the lowest."""
        values: list = [rated, self.of_result(result) or 0, *raters]
        if self.scale:
            values = [self.scale.levels[round(value)] for value in values]
        aspect = "level" if self.scale else "total"
        return aspect, values[:1], values[1:2], [values[2:]]
