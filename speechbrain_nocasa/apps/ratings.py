"""A table's own ratings, and how far a model agrees with them."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..fluency.utterances import LEVELS, rating_level
from ..inference.fluency import FluencyScorer
from ..inference.loading import AnyScorer
from ..metrics import (
    confusion_matrices,
    confusion_pearson,
    correlation_metrics,
    describe_metrics,
    moments,
    rating_metrics,
    with_intervals,
)
from ..scale import BEST, Scale, as_number


class Ratings:
    """Puts ratings and a scorer's results on one line of numbers.

    Attributes
    ----------
    scale : Scale or None
        The levels, if the scorer gives one and not a score out of 10.
    """

    def __init__(self, scorer: AnyScorer) -> None:
        self.is_fluency = isinstance(scorer, FluencyScorer)
        self.exist = scorer.gives_ratings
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

    def omits(self, cell: str) -> bool:
        """Whether a cell has a mark, such as "absent", that is no rating."""
        return bool(cell) and self.exist and self.of_cell(cell) is None

    def of_result(self, result: dict) -> float | None:
        """Return the same of a result, if it has a rating."""
        given = result.get("level", result.get("scores", {}).get("total"))
        if given is not None and self.scale:
            return self.scale.rank(str(given))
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

    def agreement(self, rows: Sequence[tuple[float, float, str]]) -> str:
        """Return a line of metrics, given ratings, results and speakers."""
        rated, given, speakers = zip(*rows, strict=True)
        if scale := self.scale:
            values = scale.values
            counts = confusion_matrices(
                rated, given, len(scale), range(len(rows))
            )

            def measure(total: np.ndarray) -> dict:
                pearson = confusion_pearson(total, values)
                found = rating_metrics(total, values)
                return {"Pearson": pearson} | {
                    n: found[n] for n in ("UAR", "accuracy", "MAE")
                }
        else:
            counts = np.array(
                [[*moments([x], [y]), abs(x - y)] for x, y, _ in rows]
            )

            def measure(total: np.ndarray) -> dict:
                pearson = correlation_metrics(total[..., :-1])["Pearson"]
                return {
                    "Pearson": pearson,
                    "MAE": total[..., -1] / total[..., 0],
                }

        return describe_metrics(with_intervals(measure, counts, speakers))
