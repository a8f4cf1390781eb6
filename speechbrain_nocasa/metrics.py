"""The challenge's metrics, with bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 2000
# With fewer, resampling speakers gives intervals that are far too narrow.
MIN_SPEAKERS = 8


def confusion_matrices(
    true: ArrayLike, predicted: ArrayLike, classes: int, groups: ArrayLike = 0
) -> np.ndarray:
    """Return counts [group, true, predicted]; groups are numbered from 0."""
    counts = np.zeros((np.max(groups) + 1, classes, classes))
    np.add.at(counts, tuple(map(np.asarray, (groups, true, predicted))), 1)
    return counts


def rating_metrics(
    confusion: np.ndarray, values: Sequence[float]
) -> dict[str, np.ndarray]:
    """Return UAR, F1 and accuracy in percent, and MAE in the scale's units.

    These equal scikit-learn's, but take all bootstrap resamples at once.

    Arguments
    ---------
    confusion : numpy.ndarray
        Counts [..., true, predicted].
    values : sequence of float
        The value of each class.

    Example
    -------
    >>> metrics = rating_metrics(np.array([[3, 1], [0, 1]]), [1, 2])
    >>> float(metrics["UAR"]), float(metrics["MAE"])
    (87.5, 0.2)
    """
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    true, predicted = confusion.sum(-1), confusion.sum(-2)
    total = true.sum(-1)
    recall = hits / np.maximum(true, 1)
    f1 = 2 * hits / np.maximum(true + predicted, 1)
    distance = np.abs(np.subtract.outer(values, values))
    return {
        "UAR": 100 * recall.sum(-1) / (true > 0).sum(-1),
        "macro_F1": 100 * f1.sum(-1) / (true + predicted > 0).sum(-1),
        "weighted_F1": 100 * (f1 * true).sum(-1) / total,
        "accuracy": 100 * hits.sum(-1) / total,
        "MAE": (confusion * distance).sum((-2, -1)) / total,
    }


def metrics_with_intervals(
    true: Sequence[int],
    predicted: Sequence[int],
    speakers: Sequence[str],
    values: Sequence[float],
) -> dict:
    """Return each metric with its 95% percentile bootstrap interval.

    One speaker's clips are not independent, so whole speakers are resampled
    when all are named and there are enough. Otherwise clips are.
    """
    names, groups = np.unique(speakers, return_inverse=True)
    by_speaker = all(speakers) and len(names) >= MIN_SPEAKERS
    counts = confusion_matrices(true, predicted, len(values), groups)
    whole = counts.sum(0)
    generator = np.random.default_rng(0)
    if by_speaker:
        chances = np.full(len(names), 1 / len(names))
        drawn = generator.multinomial(len(names), chances, RESAMPLES)
        resamples = np.tensordot(drawn, counts, 1)
    else:
        drawn = generator.multinomial(
            len(true), whole.ravel() / len(true), RESAMPLES
        )
        resamples = drawn.reshape(RESAMPLES, *whole.shape)

    report: dict = {
        "clips": len(true),
        "resampled": "speakers" if by_speaker else "clips",
    }
    spread = rating_metrics(resamples, values)
    for name, value in rating_metrics(whole, values).items():
        low, high = np.percentile(spread[name], [2.5, 97.5]).tolist()
        report[name] = {"value": float(value), "low": low, "high": high}
    return report


def describe_metrics(report: dict) -> str:
    """Return what `metrics_with_intervals` gave, as one line."""
    figures = [
        "{} {value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})".format(
            name.replace("_", " "), digits=2 if name == "MAE" else 1, **figure
        )
        for name, figure in report.items()
        if isinstance(figure, dict)
    ]
    return (
        f"{', '.join(figures)}; {report['clips']} clips, "
        f"95% intervals over {report['resampled']}"
    )
