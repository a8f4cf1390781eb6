"""What turns a model's raw evidence into probabilities that can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

# Of the recordings that do say their prompt, this share may be turned away.
_TURNED_AWAY = 0.01
# Other text matches less than this, nineteen times in twenty.
_HIGHEST_THRESHOLD = 0.5
# A head that has drifted from spelling matches its own prompts less than this.
_TRUSTED_MATCH = 0.6
# Finding the most for the fewest false alarms (F1) takes well under a half.
USUAL_THRESHOLD = 0.25


class Logistic(NamedTuple):
    """A probability as the logistic function of a line, or of a plane.

    Example
    -------
    >>> float(Logistic(2.0, -2.0)(1.0))
    0.5
    """

    slope: float | list[float]
    intercept: float

    def __call__(self, raw: ArrayLike) -> np.ndarray:
        """Return the probability for each raw value, or each row of them."""
        line = np.dot(np.asarray(raw, float), self.slope) + self.intercept
        return (1 + np.tanh(line / 2)) / 2

    @classmethod
    def fit(
        cls, raw: ArrayLike, outcomes: ArrayLike, weights: ArrayLike = 1.0
    ) -> Self:
        """Fit by Platt's method, whose softened labels suit a small sample."""
        from sklearn.linear_model import LogisticRegression

        x, y = np.asarray(raw, float), np.asarray(outcomes, bool)
        hits, misses = y.sum(), (~y).sum()
        soft = np.where(y, (hits + 1) / (hits + 2), 1 / (misses + 2))
        line = LogisticRegression(max_iter=1000).fit(
            np.tile(x.reshape(len(x), -1), (2, 1)),
            np.repeat([1, 0], len(x)),
            sample_weight=(np.stack([soft, 1 - soft]) * weights).ravel(),
        )
        slope = line.coef_[0].reshape(x.shape[1:]).tolist()
        return cls(slope, float(line.intercept_[0]))

    @classmethod
    def from_json(cls, pair: Sequence) -> Self:
        """Read a slope and an intercept."""
        slope, intercept = pair
        return cls(np.asarray(slope, float).tolist(), float(intercept))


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
        Below this `Likeness.match`, a recording is of some other text. 0 is for
        a model that cannot tell.
    stress : Logistic or None
        The chance that a word's stress was wrong, if the model can hear it.
    threshold : float
        The chance above which a word is marked, at the default strictness.
    other_text : Logistic or None
        The chance that a recording is of some other text, from its `Likeness`.
        Where there is one, it decides in place of `least_match`.
    misread : Logistic or None
        The chance that a word was said wrongly, from its `WordAlignment.cues`.
        Where there is one, it decides in place of `word`.
    insertion : Logistic
        The chance that sounds between words are an added word, from their
        `GapCues`. By default it takes two sounds, amid words that are clear.
    """

    unit: Logistic = Logistic(1.5, -4.5)
    word: Logistic = Logistic(1.5, -4.5)
    rating: Logistic | None = None
    least_match: float = 0.45
    stress: Logistic | None = None
    threshold: float = USUAL_THRESHOLD
    other_text: Logistic | None = None
    misread: Logistic | None = None
    insertion: Logistic = Logistic([3, 1, *[0] * 8, -1, -3], -5.5)

    @classmethod
    def from_dict(cls, fields: dict) -> Self:
        """Read what `dataclasses.asdict` gave."""
        known: dict[str, Any] = {
            name: Logistic.from_json(value)
            if isinstance(value, list)
            else float(value)
            for name, value in fields.items()
            if value is not None
        }
        return cls(**known)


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
