"""The default rater: ordinal regression in which no fault can ever help."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
from scipy.special import expit

from ...results import Measures
from ..utterances import PICTURE
from .base import LocalRater, Sample

# Where each fault's cost may bend, as percentiles of the training data.
_KNOTS = [0, 25, 50, 75, 90, 100]
_USUAL_LENGTH_PERCENTILE = 95
_RIDGE = 0.3


class OrdinalRater(LocalRater):
    """Adds up a cost for each fault, and cuts the sum into levels.

    A cost never falls as its fault grows, and repeated words do not count as
    pace. So a slower or more broken take of a text is never rated higher.
    """

    name = "ordinal"

    def _learn(
        self,
        samples: Sequence[Sample],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self._fit_costs(self._measured_faults(samples), classes, weights)

    def _measured_faults(
        self, samples: Sequence[Sample]
    ) -> dict[str, np.ndarray]:
        """Learn the usual length, and return the faults in the measures."""
        lengths = [_length(sample.measures) for sample in samples]
        self.state["usual_length"] = np.percentile(
            lengths, _USUAL_LENGTH_PERCENTILE
        ).item()
        return OrdinalRater._faults(self, samples)

    def _fit_costs(
        self,
        faults: dict[str, np.ndarray],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self.state["knots"] = {
            name: np.unique(np.percentile(values, _KNOTS)).tolist()
            for name, values in faults.items()
        }
        costs, cuts = _fit_cumulative_logit(
            self._design(faults), classes, weights
        )
        self.state |= {"costs": costs.tolist(), "cuts": cuts.tolist()}

    def _probabilities(self, samples: Sequence[Sample]) -> np.ndarray:
        cost = self._design(self._faults(samples)) @ self.state["costs"]
        return np.diff(_at_most(cost, np.array(self.state["cuts"])))

    def _faults(self, samples: Sequence[Sample]) -> dict[str, np.ndarray]:
        """Return what may lower a rating, each as more-is-worse."""
        rows = []
        for sample in samples:
            m, length = sample.measures, max(_length(sample.measures), 0.1)
            # A passage is judged as a stretch of the length seen in training.
            share = min(self.state["usual_length"] / length, 1)
            by_measure: dict[str, dict] = {
                "wer": {"wer": m.wer},
                "cer": {"cer": m.cer},
                "per": {"per": m.per},
                "total_duration": {"time": m.total_duration * share},
                "pause_duration": {"paused": m.pause_duration * share},
                "num_pauses": {
                    "pauses": m.num_pauses * share,
                    "pause_rate": m.num_pauses / length,
                },
                "pause_ratio": {"pause_share": m.pause_duration / length},
                "speed": {
                    "slowness": m.total_duration / length,
                    "drawl": (m.total_duration - m.pause_duration) / length,
                },
            }
            # Both signs, since these may count either way.
            context = {
                "length": length * share,
                "picture": sample.task == PICTURE,
            }
            row = context | {f"-{name}": -v for name, v in context.items()}
            for name in self.state["measures"]:
                row |= by_measure[name]
            rows.append(row)
        return {n: np.array([row[n] for row in rows], float) for n in rows[0]}

    def _design(self, faults: dict[str, np.ndarray]) -> np.ndarray:
        """Return how far through each stretch between knots each fault is."""
        return np.hstack(
            [
                ((faults[name][:, None] - knots[:-1]) / np.diff(knots)).clip(
                    0, 1
                )
                for name, knots in self.state["knots"].items()
            ]
        )


def _length(measures: Measures) -> float:
    """Return how much was said: in letters, or failing that in seconds."""
    if measures.letters is None:
        return measures.total_duration - measures.pause_duration
    return measures.letters


def _at_most(cost: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Return [samples, classes + 1]: 0, then P(class <= k) for each k."""
    return expit(np.r_[-np.inf, cuts, np.inf] + cost[:, None])


def _fit_cumulative_logit(
    design: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return costs of 0 or more and rising cuts, by penalised likelihood."""
    columns, rows, count = (
        design.shape[1],
        np.arange(len(design)),
        classes.max(),
    )

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        costs, cuts = parameters[:columns], parameters[columns:].cumsum()
        below = _at_most(design @ costs, cuts)
        chance = np.diff(below)[rows, classes] + 1e-12
        slopes = np.zeros_like(below)
        slopes[rows, classes], slopes[rows, classes + 1] = 1, -1
        slopes *= below * (1 - below) * (weights / chance)[:, None]
        by_cost = design.T @ slopes.sum(1) + 2 * _RIDGE * costs
        by_step = slopes.sum(0)[-2:0:-1].cumsum()[::-1]
        loss = _RIDGE * costs @ costs - weights @ np.log(chance)
        return loss, np.r_[by_cost, by_step]

    bounds = (
        [(0, None)] * columns + [(None, None)] + [(1e-3, None)] * (count - 1)
    )
    start = np.r_[np.zeros(columns), -1, np.ones(count - 1)]
    best = scipy.optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return best[:columns], best[columns:].cumsum()
