"""Rating metrics and error rates, with bootstrap intervals."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein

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


def level_metrics(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Return the fluency paper's metrics, from counts [..., true, predicted].

    Pearson is between the levels, and 0 if either side is all one level.

    Example
    -------
    >>> float(level_metrics(np.array([[3, 1], [1, 3]]))["Pearson"])
    0.5
    """
    levels = np.arange(confusion.shape[-1], dtype=float)
    ratings = rating_metrics(confusion, levels.tolist())
    return {
        "Pearson": confusion_pearson(confusion, levels.tolist()),
        "balanced_accuracy": ratings["UAR"],
        "weighted_F1": ratings["weighted_F1"],
    }


def moments(true: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Return the sums, which add up over clips, for `correlation_metrics`."""
    x, y = np.asarray(true, float), np.asarray(predicted, float)
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def correlation_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    """Return Pearson, 0 if either side is constant, and MSE, from [..., 6].

    Example
    -------
    >>> metrics = correlation_metrics(moments([0, 2], [1, 2]))
    >>> float(metrics["Pearson"]), float(metrics["MSE"])
    (1.0, 0.5)
    """
    means = sums[..., 1:] / np.maximum(sums[..., :1], 1)
    x, y, xx, yy, xy = np.moveaxis(means, -1, 0)
    spread = np.maximum((xx - x**2) * (yy - y**2), 1e-12)
    return {"Pearson": (xy - x * y) / np.sqrt(spread), "MSE": xx - 2 * xy + yy}


def confusion_pearson(
    confusion: np.ndarray, values: Sequence[float]
) -> np.ndarray:
    """Return Pearson from counts [..., true, predicted] and classes' values."""
    pairs = [[moments([x], [y]) for y in values] for x in values]
    return correlation_metrics(np.tensordot(confusion, pairs, 2))["Pearson"]


def quadratic_kappa(confusion: np.ndarray) -> np.ndarray:
    """Return quadratic weighted kappa, from counts [..., true, predicted].

    It is 0 if both sides always give the same one level.

    Example
    -------
    >>> float(quadratic_kappa(np.array([[3, 1], [1, 3]])))
    0.5
    """
    ranks = np.arange(confusion.shape[-1])
    cost = np.subtract.outer(ranks, ranks) ** 2
    true, predicted = confusion.sum(-1), confusion.sum(-2)
    by_chance = ((true @ cost) * predicted).sum(-1) / true.sum(-1)
    observed = (confusion * cost).sum((-2, -1))
    return (by_chance - observed) / np.maximum(by_chance, 1e-12)


def detection_metrics(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Return the precision and recall of class 1 of two, in percent.

    Example
    -------
    >>> float(detection_metrics(np.array([[5, 3], [1, 1]]))["precision"])
    25.0
    """
    hits = 100 * confusion[..., 1, 1]
    return {
        "precision": hits / np.maximum(confusion[..., 1].sum(-1), 1),
        "recall": hits / np.maximum(confusion[..., 1, :].sum(-1), 1),
    }


def error_rate(said: Sequence[Sequence], heard: Sequence[Sequence]) -> float:
    """Return all clips' edits, in percent of all the units that were said.

    Example
    -------
    >>> error_rate(["cat", "a"], ["cut", "a"])
    25.0
    """
    edits = map(Levenshtein.distance, said, heard)
    return 100 * sum(edits) / sum(map(len, said))


def error_rates_with_intervals(
    said: Sequence[Sequence],
    heard: Mapping[str, Sequence[Sequence]],
    speakers: Sequence[str],
) -> dict:
    """Return `error_rate` with its interval, for each entry of `heard`."""
    edits = [[*map(Levenshtein.distance, said, h)] for h in heard.values()]
    counts = np.array([*edits, [*map(len, said)]]).T
    return with_intervals(
        lambda c: {
            n: 100 * c[..., i] / c[..., -1] for i, n in enumerate(heard)
        },
        counts,
        speakers,
    )


def with_intervals(
    measure: Callable[[np.ndarray], Mapping[str, np.ndarray]],
    counts: np.ndarray,
    speakers: Sequence[str],
) -> dict:
    """Return figures with their 95% percentile bootstrap intervals.

    One speaker's clips are not independent, so whole speakers are resampled
    when all are named and there are enough. Otherwise clips are.

    Arguments
    ---------
    measure : callable
        Gives named figures from summed counts, which may be stacked.
    counts : numpy.ndarray
        [clips, ...] whatever adds up over clips.
    speakers : sequence of str
        Each clip's speaker, or "".
    """
    names, groups = np.unique(speakers, return_inverse=True)
    by_speaker = all(speakers) and len(names) >= MIN_SPEAKERS
    if by_speaker:
        units = np.zeros((len(names), *counts.shape[1:]))
        np.add.at(units, groups, counts)
        copies = np.ones(len(names), int)
    else:
        units, copies = np.unique(counts, axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(
        copies.sum(), copies / copies.sum(), RESAMPLES
    )
    spread = measure(np.tensordot(drawn, units, 1))

    report: dict = {
        "clips": len(counts),
        "resampled": "speakers" if by_speaker else "clips",
    }
    for name, value in measure(counts.sum(0)).items():
        low, high = np.percentile(spread[name], [2.5, 97.5]).tolist()
        report[name] = {"value": float(value), "low": low, "high": high}
    return report


def figures_of(report: dict) -> dict[str, dict[str, float]]:
    """Return the figures of what `with_intervals` gave."""
    return {name: f for name, f in report.items() if isinstance(f, dict)}


def format_figure(name: str, figure: Mapping[str, float]) -> str:
    """Return a figure with its interval.

    Example
    -------
    >>> format_figure("UAR", {"value": 40, "low": 35.04, "high": 44})
    '40.0 (35.0 to 44.0)'
    """
    template = "{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
    return template.format(digits=digits_of(name), **figure)


def digits_of(name: str) -> int:
    """Return the decimals that a figure is shown with."""
    if name.endswith(("_Pearson", "_MSE")):
        return 3
    return 2 if name.endswith(("MAE", "Pearson", "QWK")) else 1


def describe_metrics(report: dict) -> str:
    """Return what `with_intervals` gave, as one line."""
    figures = [
        f"{name.replace('_', ' ')} {format_figure(name, figure)}"
        for name, figure in figures_of(report).items()
    ]
    return f"{', '.join(figures)}; {describe_sample(report)}"


def describe_sample(report: dict) -> str:
    """Say what a report's figures were measured on."""
    clips = f"{report['clips']} clips"
    if refused := report.get("refused"):
        clips += f" ({refused} refused, and counted as the lowest score)"
    return f"{clips}, 95% intervals over {report['resampled']}"
