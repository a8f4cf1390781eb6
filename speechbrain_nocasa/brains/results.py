"""What a finished run writes about its dev and test clips."""

import logging
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..corpus import Clip
from ..files import read_json, write_json
from ..metrics import (
    confusion_matrices,
    describe_metrics,
    metrics_with_intervals,
)
from ..scale import Level, Scale
from ..tables import write_table
from .plots import plot_confusion, plot_learning_curves
from .scoring import HISTORY

logger = logging.getLogger(__name__)

# Class probabilities by clip id. Clips that cannot be used have no entry.
Predictions = Mapping[str, np.ndarray]


def write_results(
    splits: Mapping[str, Sequence[Clip]],
    predictions: Predictions,
    scale: Scale,
    output_folder: Path,
    save_folder: Path,
) -> dict:
    """Write the predictions, metrics and plots, and return the metrics."""
    metrics = {}
    for split in "dev", "test":
        table = output_folder / f"predictions_{split}.csv"
        figure = output_folder / f"confusion_{split}.png"
        # A rerun with fewer rows must not leave the last run's files behind.
        table.unlink(missing_ok=True)
        figure.unlink(missing_ok=True)
        if splits[split]:
            write_table(
                table, [_row(c, predictions, scale) for c in splits[split]]
            )
        rated = [clip for clip in splits[split] if clip.rank is not None]
        scored = [clip for clip in rated if clip.id in predictions]
        if not scored:
            continue
        true = [clip.rank for clip in scored if clip.rank is not None]
        predicted = [int(predictions[clip.id].argmax()) for clip in scored]
        speakers = [clip.speaker for clip in scored]
        metrics[split] = metrics_with_intervals(
            true, predicted, speakers, scale.values
        )
        metrics[split]["unusable_clips"] = len(rated) - len(scored)
        confusion = confusion_matrices(true, predicted, len(scale))[0]
        plot_confusion(confusion, scale.levels, split, figure)
        logger.info(f"{split}: {describe_metrics(metrics[split])}")
    write_json(output_folder / "metrics.json", metrics)
    history = read_json(save_folder / HISTORY)
    plot_learning_curves(history, output_folder / "learning_curves.png")
    return metrics


def levels_for_all(
    splits: Mapping[str, Sequence[Clip]], predictions: Predictions, scale: Scale
) -> dict[str, Level]:
    """Return a level for every test clip, for submissions that allow no gap.

    A clip that cannot be used gets the median training score, and a warning.
    """
    median = statistics.median_low(
        c.rank for c in splits["train"] if c.rank is not None
    )
    ranks = {clip.id: median for clip in splits["test"]}
    if guessed := [name for name in ranks if name not in predictions]:
        logger.warning(
            f"Submitting the median training score, {scale.levels[median]}, "
            f"for the unusable {', '.join(guessed)}"
        )
    ranks |= {
        n: int(predictions[n].argmax()) for n in ranks if n in predictions
    }
    return {name: scale.levels[rank] for name, rank in ranks.items()}


def _row(clip: Clip, predictions: Predictions, scale: Scale) -> dict:
    row: dict = {
        "id": clip.id,
        "text": clip.text,
        "speaker": clip.speaker,
        "status": clip.status,
        "score": None if clip.rank is None else scale.levels[clip.rank],
    }
    columns = ["predicted", *(f"p_{level}" for level in scale.levels)]
    if clip.id not in predictions:
        return row | dict.fromkeys(columns)
    probabilities = predictions[clip.id]
    values = [scale.levels[probabilities.argmax()], *probabilities]
    return row | dict(zip(columns, values, strict=True))
