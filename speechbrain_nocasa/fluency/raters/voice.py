"""Ordinal regression that also hears the voice."""

from collections.abc import Sequence

import numpy as np

from .base import Sample
from .ordinal import OrdinalRater

_FOLDS = 5
_RIDGE_PER_STATE = 2.0


class VoiceRater(OrdinalRater):
    """Adds one more fault: a poor impression, by ridge on Whisper's states.

    An impression can follow age and accent, and can move either way when words
    are repeated, so this rater lacks the promises of `OrdinalRater`.
    """

    name = "voice"
    listens = True

    def _learn(
        self,
        samples: Sequence[Sample],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GroupKFold, cross_val_predict

        voices = np.array([sample.voice for sample in samples], float)
        mean, spread = voices.mean(0), voices.std(0) + 1e-9
        standard = (voices - mean) / spread
        ridge = Ridge(_RIDGE_PER_STATE * len(mean)).fit(standard, classes)
        slopes = ridge.coef_ / spread
        self.state["slopes"] = slopes.tolist()
        self.state["intercept"] = float(ridge.intercept_ - slopes @ mean)

        # Its cost is learnt from impressions of speakers that it has not heard.
        groups: list = [sample.speaker for sample in samples]
        if len({*groups}) < 2:
            groups = [*range(len(samples))]
        folds = GroupKFold(min(_FOLDS, len({*groups})))
        unheard = cross_val_predict(
            ridge, standard, classes, groups=groups, cv=folds
        )
        faults = self._measured_faults(samples) | {"impression": -unheard}
        self._fit_costs(faults, classes, weights)

    def _faults(self, samples: Sequence[Sample]) -> dict[str, np.ndarray]:
        voices = np.array([sample.voice for sample in samples], float)
        impressions = voices @ self.state["slopes"] + self.state["intercept"]
        return super()._faults(samples) | {"impression": -impressions}
