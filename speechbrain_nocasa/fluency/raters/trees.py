"""The paper's two tree ensembles, with their libraries' default settings."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import import_extra
from ..utterances import PICTURE
from .base import LocalRater, Sample

# What XGBoost's scikit-learn interface defaults to.
_BOOSTING_ROUNDS = 100


class ForestRater(LocalRater):
    """A random forest. Its trees are kept as lists, not as a pickle."""

    name = "forest"

    def _learn(
        self,
        samples: Sequence[Sample],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(random_state=self.seed)
        forest.fit(_table(samples, self.state["measures"]), classes, weights)
        self.state["trees"] = [
            {
                "left": tree.children_left.tolist(),
                "right": tree.children_right.tolist(),
                "column": tree.feature.clip(0).tolist(),
                "threshold": tree.threshold.tolist(),
                "shares": tree.value[:, 0].tolist(),
            }
            for tree in (estimator.tree_ for estimator in forest.estimators_)
        ]

    def _probabilities(self, samples: Sequence[Sample]) -> np.ndarray:
        table = _table(samples, self.state["measures"])
        rows, votes = np.arange(len(table)), []
        for lists in self.state["trees"]:
            tree = {name: np.array(values) for name, values in lists.items()}
            nodes = np.zeros(len(table), int)
            while True:
                values = table[rows, tree["column"][nodes]]
                children = np.where(
                    values <= tree["threshold"][nodes],
                    tree["left"][nodes],
                    tree["right"][nodes],
                )
                # A child follows its parent, and a leaf's children are -1.
                if (children <= nodes).all():
                    break
                nodes = np.maximum(nodes, children)
            votes.append(tree["shares"][nodes])
        return np.mean(votes, 0)


class XGBoostRater(LocalRater):
    """Gradient-boosted trees, kept in XGBoost's own JSON."""

    name = "xgboost"

    def _learn(
        self,
        samples: Sequence[Sample],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        table = _table(samples, self.state["measures"])
        booster = _xgboost().train(
            {
                "objective": "multi:softprob",
                "num_class": classes.max() + 1,
                "seed": self.seed,
                "nthread": 1,  # Threads only slow a table this narrow.
            },
            _xgboost().DMatrix(table, classes, weight=weights),
            _BOOSTING_ROUNDS,
        )
        self.state["booster"] = json.loads(booster.save_raw("json"))

    def _probabilities(self, samples: Sequence[Sample]) -> np.ndarray:
        saved = bytearray(json.dumps(self.state["booster"]), "utf-8")
        booster = _xgboost().Booster(model_file=saved)
        return booster.inplace_predict(_table(samples, self.state["measures"]))


def _xgboost() -> Any:
    return import_extra("xgboost", "xgboost")


def _table(samples: Sequence[Sample], measures: Sequence[str]) -> np.ndarray:
    return np.array(
        [
            [s.task == PICTURE, *(getattr(s.measures, n) for n in measures)]
            for s in samples
        ],
        np.float32,
    )
