"""The interface that all raters share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...audio import Recording
from ...errors import InputError
from ...results import Measures
from ..utterances import LEVELS


@dataclass(frozen=True, eq=False)
class Sample:
    """What a rater may know of a recording.

    `voice` is what `hear_voice` gives, for a rater that `listens`. `speaker` is
    known in training.
    """

    task: str
    measures: Measures
    recording: Recording
    reference: str | None
    voice: np.ndarray | None = None
    speaker: str = ""


class Rating(NamedTuple):
    """A place in `LEVELS`, with probabilities if known; or else an error."""

    level: int | None
    probabilities: np.ndarray | None = None
    error: str | None = None


class Rater(ABC):
    """Learns from rated samples, and keeps what it learns as JSON.

    Attributes
    ----------
    state : dict
        All that `rate` needs. Setting it restores a trained rater.
    """

    name: ClassVar[str]
    listens: ClassVar[bool] = False
    state: dict[str, Any]

    @abstractmethod
    def fit(
        self,
        samples: Sequence[Sample],
        levels: Sequence[int],
        measures: Sequence[str],
    ) -> None:
        """Learn the levels, using of the paper's measures only those named."""

    @abstractmethod
    def rate(self, samples: Sequence[Sample]) -> list[Rating]:
        """Rate each sample."""


class LocalRater(Rater):
    """A rater on this machine, which gives probabilities.

    Arguments
    ---------
    balanced : bool
        Weight the levels as if they were equally common.
    seed : int
        For whatever is random.
    """

    def __init__(self, balanced: bool = True, seed: int = 0) -> None:
        self.balanced, self.seed = balanced, seed

    def fit(
        self,
        samples: Sequence[Sample],
        levels: Sequence[int],
        measures: Sequence[str],
    ) -> None:
        """Learn the levels. One that is not among them is never given."""
        seen, classes, counts = np.unique(
            levels, return_inverse=True, return_counts=True
        )
        if len(seen) < 2:
            raise InputError("a rater needs training utterances of two levels")
        weights = np.ones(len(levels))
        if self.balanced:
            weights = counts.mean() / counts[classes]
        self.state = {"levels": seen.tolist(), "measures": list(measures)}
        self._learn(samples, classes, weights)

    def rate(self, samples: Sequence[Sample]) -> list[Rating]:
        """Rate each sample with its likeliest level."""
        rows = np.zeros((len(samples), len(LEVELS)))
        rows[:, self.state["levels"]] = self._probabilities(samples)
        return [Rating(int(row.argmax()), row) for row in rows]

    @abstractmethod
    def _learn(
        self,
        samples: Sequence[Sample],
        classes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Add to `state`."""

    @abstractmethod
    def _probabilities(self, samples: Sequence[Sample]) -> np.ndarray:
        """Return [samples, classes]."""
