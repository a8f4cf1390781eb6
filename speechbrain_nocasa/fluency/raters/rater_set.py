"""A rater for each condition, so that none is asked what it never learnt."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from ...errors import InputError
from ..measures import PAPER_MEASURES
from .base import Rater, Rating, Sample
from .llm import LLMRater


class RaterSet:
    """Passes each sample to the rater trained on samples measured like it.

    Arguments
    ---------
    raters : mapping
        Trained raters, by `Measures.condition`.
    """

    def __init__(self, raters: Mapping[str, Rater]) -> None:
        self.raters = raters

    @classmethod
    def trained(
        cls,
        new_rater: Callable[[], Rater],
        samples: Sequence[Sample],
        levels: Sequence[int],
        without: str | None = None,
    ) -> Self:
        """Train a rater for each condition, `without` one of the measures."""
        raters = {}
        for condition, members in _by_condition(samples):
            first = samples[members[0]].measures
            raters[condition] = new_rater()
            raters[condition].fit(
                [samples[index] for index in members],
                [levels[index] for index in members],
                [
                    name
                    for name in PAPER_MEASURES
                    if name != without and getattr(first, name) is not None
                ],
            )
        return cls(raters)

    @classmethod
    def restored(
        cls, new_rater: Callable[[], Rater], states: Mapping[str, dict]
    ) -> Self:
        """Rebuild a rater_set from its `states`."""
        raters = {condition: new_rater() for condition in states}
        for condition, rater in raters.items():
            rater.state = states[condition]
        return cls(raters)

    @property
    def listens(self) -> bool:
        """Whether samples need their `voice`."""
        return any(rater.listens for rater in self.raters.values())

    @property
    def states(self) -> dict[str, dict[str, Any]]:
        """What was learnt, as JSON."""
        return {name: rater.state for name, rater in self.raters.items()}

    def rate(self, samples: Sequence[Sample]) -> list[Rating]:
        """Rate each sample."""
        ratings: dict[int, Rating] = {}
        for condition, members in _by_condition(samples):
            own = [samples[index] for index in members]
            if condition in self.raters:
                rated = self.raters[condition].rate(own)
            else:
                error = (
                    f"the model has no rater for the condition {condition!r}"
                )
                rated = [Rating(None, error=error)] * len(own)
            ratings.update(zip(members, rated, strict=True))
        return [ratings[index] for index in range(len(samples))]

    def dry_run(self, samples: Sequence[Sample]) -> Iterator[dict]:
        """Give what `rate` would send to an LLM, and send nothing."""
        for sample in samples:
            rater = self.raters.get(sample.measures.condition)
            if isinstance(rater, LLMRater):
                yield rater.preview(sample)
            elif rater:
                raise InputError(f"the {rater.name} rater sends nothing")


def _by_condition(samples: Sequence[Sample]) -> list[tuple[str, list[int]]]:
    groups: dict[str, list[int]] = {}
    for index, sample in enumerate(samples):
        groups.setdefault(sample.measures.condition, []).append(index)
    return list(groups.items())
