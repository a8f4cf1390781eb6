"""Interpolates the class probabilities of several runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..metrics import confusion_matrices, rating_metrics
from .outcome import Outcome
from .table import markdown

MAX_RUNS = 8
_STEPS = 10
# A run of weight 0 still speaks for a clip that no other run could score.
_LAST_RESORT = 1e-9


def check_comparable(runs: Mapping[Path, Outcome], split: str) -> None:
    """Refuse runs, given by folder, whose scales or clips in a split differ."""
    (first_name, first), *others = runs.items()
    for name, run in others:
        if run.scale.levels != first.scale.levels:
            raise InputError(f"{name} and {first_name} have different scales")
        if _ratings(run, split) != _ratings(first, split):
            raise InputError(
                f"{name} and {first_name} have different {split} clips or "
                "ratings: train them on the same data, seed and dev_share"
            )


def search_weights(runs: Sequence[Outcome]) -> np.ndarray:
    """Return the weights, in steps of 0.1, that give the best dev UAR.

    Of equally good ones it takes the most even, which overfit least.
    """
    if len(runs) > MAX_RUNS:
        raise InputError(
            f"weights are searched for at most {MAX_RUNS} runs: give --weights"
        )
    rated = {c.id: c.rank for run in runs for c in run.measured("dev")}
    if not rated:
        raise InputError("these runs have no dev set to search weights on")
    scale, true = runs[0].scale, np.array(list(rated.values()))
    stacked = _stack(runs, list(rated))
    grid = weight_grid(len(runs))
    confusions = np.concatenate(
        [
            confusion_matrices(true, _mix(stacked, w).argmax(1), len(scale))
            for w in grid
        ]
    )
    return grid[rating_metrics(confusions, scale.values)["UAR"].argmax()]


def weight_grid(runs: int) -> np.ndarray:
    """Return all weights in steps of 0.1 that sum to 1, the most even first.

    Example
    -------
    >>> grid = weight_grid(2)
    >>> len(grid), grid[0].tolist(), grid[-1].tolist()
    (11, [0.5, 0.5], [1.0, 0.0])
    """
    slots = _STEPS + runs - 1
    dividers = [(-1, *c, slots) for c in combinations(range(slots), runs - 1)]
    steps = np.diff(dividers) - 1
    return steps[np.square(steps).sum(1).argsort(kind="stable")] / _STEPS


def interpolate(
    runs: Sequence[Outcome], finals: Sequence[Outcome], weights: np.ndarray
) -> Outcome:
    """Mix the dev predictions of `runs`, and the test ones of `finals`.

    A clip that some runs could not score is left to the others.
    """
    if finals[0].scale.levels != runs[0].scale.levels:
        raise InputError("the final runs have another scale")
    splits = dict(runs[0].splits)
    probabilities: dict[str, np.ndarray] = {}
    for split, members in ("dev", runs), ("test", finals):
        clips = members[0].splits[split]
        names = [
            clip.id
            for clip in clips
            if any(clip.id in run.probabilities for run in members)
        ]
        mixed = _mix(_stack(members, names), weights)
        probabilities.update(zip(names, mixed, strict=True))
        splits[split] = [
            replace(clip, status="ok") if clip.id in probabilities else clip
            for clip in clips
        ]
    return Outcome(splits, probabilities, runs[0].scale)


def gain_table(
    weights: Mapping[str, float],
    members: Mapping[str, Sequence[Outcome]],
    mixed: Outcome,
) -> str:
    """Return each run's and the ensemble's figures, dev beside test.

    The gain is over the run that dev would have chosen alone.

    Arguments
    ---------
    weights : mapping
        Each run's weight, by its name.
    members : mapping
        For "dev" and "test", the runs that were mixed.
    mixed : Outcome
        The ensemble.
    """
    rows = [{"Run": n, "Weight": f"{w:.2g}"} for n, w in weights.items()]
    rows += [{"Run": "Ensemble"}, {}]
    best = None
    for split, runs in members.items():
        reports = [run.metrics(split) for run in (*runs, mixed)]
        if not all(reports):
            continue
        for name, digits in ("UAR", 1), ("MAE", 2):
            column = f"{split.capitalize()} {name}"
            values = [report[name]["value"] for report in reports]
            if best is None:
                best = int(np.argmax(values[:-1]))
                rows[-1]["Run"] = f"Gain over {rows[best]['Run']}"
            for row, value in zip(rows, values, strict=False):
                row[column] = f"{value:.{digits}f}"
            rows[-1][column] = f"{values[-1] - values[best]:+.{digits}f}"
    table = markdown([row for row in rows if row])
    if not mixed.measured("test"):
        table += "\n\nTest is not rated. A gain on dev may not hold there."
    return table


def _ratings(run: Outcome, split: str) -> dict[str, int | None]:
    return {clip.id: clip.rank for clip in run.splits[split]}


def _stack(runs: Sequence[Outcome], names: Sequence[str]) -> np.ndarray:
    """Return [runs, clips, classes], zero where a run has no prediction."""
    none = np.zeros(len(runs[0].scale))
    rows = [[run.probabilities.get(n, none) for n in names] for run in runs]
    return np.reshape(rows, (len(runs), len(names), len(none)))


def _mix(stacked: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mixed = np.tensordot(weights + _LAST_RESORT, stacked, 1)
    return mixed / mixed.sum(1, keepdims=True)
