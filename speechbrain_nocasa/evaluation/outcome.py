"""What a scorer's run predicts for its dev and test clips."""

import logging
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ..corpus import Clip
from ..corpus.tables import write_table
from ..metrics import (
    confusion_matrices,
    describe_metrics,
)
from ..scale import Level, Scale
from ..storage.files import write_json
from .agreement import measure_agreement
from .folds import FOLD_FILES, write_folds
from .plots import plot_confusion
from .predictions import LEVEL, Item, prediction_table
from .record import reading_record, write_record

logger = logging.getLogger(__name__)

_FILE = "outcome.json"
# What `Outcome.write` may write.
OUTCOME_FILES = (
    _FILE,
    "metrics.json",
    "predictions_dev.csv",
    "predictions_test.csv",
    "confusion_dev.png",
    "confusion_test.png",
    *FOLD_FILES,
)


@dataclass(frozen=True)
class Outcome:
    """A run's clips and predictions.

    Attributes
    ----------
    splits : mapping
        The train, dev and test clips.
    probabilities : mapping
        Class probabilities by clip id. Unusable clips have no entry.
    scale : Scale
        The classes.
    """

    splits: Mapping[str, Sequence[Clip]]
    probabilities: Mapping[str, np.ndarray]
    scale: Scale

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read what `write` wrote."""
        run = "a scorer's finished run"
        with reading_record(folder / _FILE, Clip, run) as saved:
            rows = {k: np.array(v) for k, v in saved["probabilities"].items()}
            return cls(saved["splits"], rows, Scale(saved["scale"]))

    def write(self, folder: Path, folds: Sequence[Self] = ()) -> dict:
        """Write the predictions, metrics and plots, and return the metrics.

        `folds` are the outcomes of any cross-validation.
        """
        metrics = {}
        for split in "dev", "test":
            table = folder / f"predictions_{split}.csv"
            figure = folder / f"confusion_{split}.png"
            # A rerun with fewer rows must not leave the last run's files.
            table.unlink(missing_ok=True)
            figure.unlink(missing_ok=True)
            if self.splits[split]:
                write_table(table, [self._row(c) for c in self.splits[split]])
            if report := self.metrics(split):
                metrics[split] = report
                clips = [c for c in self.splits[split] if c.rank is not None]
                rated = [clip.rank or 0 for clip in clips]
                counts = confusion_matrices(
                    rated, [*map(self._rank, clips)], len(self.scale)
                )
                plot_confusion(counts[0], self.scale.levels, split, figure)
                logger.info(f"{split}: {describe_metrics(report)}")
        write_json(folder / "metrics.json", metrics)
        rows = {name: row.tolist() for name, row in self.probabilities.items()}
        write_record(
            folder / _FILE,
            self.splits,
            scale=self.scale.levels,
            probabilities=rows,
        )
        held_out = [fold.predictions("test") for fold in folds]
        return metrics | write_folds(held_out, folder, self.scale)

    def measured(self, split: str) -> list[Clip]:
        """Return a split's clips that have both a rating and a prediction."""
        return [
            clip
            for clip in self.splits[split]
            if clip.rank is not None and clip.id in self.probabilities
        ]

    def predictions(self, split: str) -> pd.DataFrame:
        """Return a split's rated clips, as `prediction_table` lays them out."""
        levels = self.scale.levels
        return prediction_table(
            Item(
                clip.id,
                clip.speaker,
                "",
                clip.status,
                LEVEL,
                [levels[clip.rank]],
                [levels[self._rank(clip)]],
            )
            for clip in self.splits[split]
            if clip.rank is not None
        )

    def metrics(self, split: str) -> dict:
        """Return a split's metrics with intervals, or nothing if unrated."""
        predictions = self.predictions(split)
        if predictions.empty:
            return {}
        report = measure_agreement(predictions, self.scale)
        return report | {"unusable_clips": report["refused"]}

    def levels_for_all(self) -> dict[str, Level]:
        """Return a level for every test clip, for a submission with no gap.

        An unusable clip gets the median training score, and a warning.
        """
        median = statistics.median_low(
            c.rank for c in self.splits["train"] if c.rank is not None
        )
        levels, known = self.scale.levels, self.probabilities
        names = [clip.id for clip in self.splits["test"]]
        if guessed := [name for name in names if name not in known]:
            logger.warning(
                f"Submitting the median training score, {levels[median]}, "
                f"for the unusable {', '.join(guessed)}"
            )
        return {
            name: levels[known[name].argmax() if name in known else median]
            for name in names
        }

    def _rank(self, clip: Clip) -> int:
        """An unusable clip counts as the lowest level."""
        return int(np.argmax(self.probabilities.get(clip.id, 0)))

    def _row(self, clip: Clip) -> dict:
        levels = self.scale.levels
        row: dict = {
            "id": clip.id,
            "text": clip.text,
            "speaker": clip.speaker,
            "status": clip.status,
            "score": None if clip.rank is None else levels[clip.rank],
        }
        columns = ["predicted", *(f"p_{level}" for level in levels)]
        if clip.id not in self.probabilities:
            return row | dict.fromkeys(columns)
        probabilities = self.probabilities[clip.id]
        values = [levels[probabilities.argmax()], *probabilities]
        return row | dict(zip(columns, values, strict=True))
