"""What turns a model's raw evidence into probabilities that can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

# Of the recordings that do say their prompt, this share may be turned away.
_TURNED_AWAY = 0.01
# Other text matches less than this, nineteen times in twenty.
_HIGHEST_THRESHOLD = 0.5
# A head that has drifted from spelling matches its own prompts less than this.
_TRUSTED_MATCH = 0.6


class Logistic(NamedTuple):
    """A probability as the logistic function of a line.

    Example
    -------
    >>> float(Logistic(2.0, -2.0)(1.0))
    0.5
    """

    slope: float
    intercept: float

    def __call__(self, raw: ArrayLike) -> np.ndarray:
        """Return the probability for each raw value."""
        line = self.slope * np.asarray(raw, float) + self.intercept
        return (1 + np.tanh(line / 2)) / 2

    @classmethod
    def fit(cls, raw: ArrayLike, outcomes: ArrayLike) -> Self:
        """Fit by Platt's method, whose softened labels suit a small sample."""
        from sklearn.linear_model import LogisticRegression

        x, y = np.asarray(raw, float), np.asarray(outcomes, bool)
        hits, misses = y.sum(), (~y).sum()
        soft = np.where(y, (hits + 1) / (hits + 2), 1 / (misses + 2))
        line = LogisticRegression().fit(
            np.tile(x, 2)[:, None],
            np.repeat([1, 0], len(x)),
            sample_weight=np.concatenate([soft, 1 - soft]),
        )
        return cls(float(line.coef_[0, 0]), float(line.intercept_[0]))


@dataclass(frozen=True)
class Calibration:
    """A model's calibration. The defaults are for a plain CTC model.

    Attributes
    ----------
    unit, word : Logistic
        The chance that a unit, or a word, was said wrongly.
    rating : Logistic or None
        The chance that a rater would agree with the rating, if it is known.
    least_match : float
        Below this `Reading.match`, a recording is of some other text. 0 is for
        a model that cannot tell.
    stress : Logistic or None
        The chance that a word's stress was wrong, if the model can hear it.
    """

    unit: Logistic = Logistic(1.5, -4.5)
    word: Logistic = Logistic(1.5, -4.5)
    rating: Logistic | None = None
    least_match: float = 0.45
    stress: Logistic | None = None

    @classmethod
    def from_dict(cls, fields: dict) -> Self:
        """Read what `dataclasses.asdict` gave."""
        unit, word, rating = (fields[k] for k in ("unit", "word", "rating"))
        return cls(
            Logistic(*map(float, unit)),
            Logistic(*map(float, word)),
            rating and Logistic(*map(float, rating)),
            float(fields["least_match"]),
            (stress := fields.get("stress")) and Logistic(*map(float, stress)),
        )


def shortfall(scores: np.ndarray | float, best: float) -> np.ndarray:
    """Return how far scores fall short, as the log odds that get calibrated."""
    share = np.clip(np.asarray(scores) / best, 1e-4, 1 - 1e-4)
    return np.log1p(-share) - np.log(share)


def least_match(matches: Sequence[float]) -> float:
    """Return a threshold, given the matches of clips with their own prompts."""
    if np.quantile(matches, 0.75) < _TRUSTED_MATCH:
        return 0.0
    lowest = np.quantile(matches, _TURNED_AWAY)
    return float(min(lowest, _HIGHEST_THRESHOLD))
