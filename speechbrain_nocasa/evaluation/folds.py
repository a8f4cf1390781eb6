"""The results of cross-validation: out-of-fold predictions, mean and spread."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..metrics import digits_of, figures_of, format_figure
from ..scale import Scale
from ..storage.files import write_json
from .agreement import measure_agreement
from .predictions import write_predictions
from .table import FOLD_METRICS, markdown

logger = logging.getLogger(__name__)

# What `write_folds` may write.
FOLD_FILES = FOLD_METRICS, "predictions_folds.csv"


def write_folds(
    folds: Sequence[pd.DataFrame], folder: Path, scale: Scale | None = None
) -> dict[str, dict]:
    """Write and log the results, given each fold's `prediction_table`.

    Return those of all the folds together, by a name for a model card.
    """
    if not folds:
        return {}
    every = pd.concat(
        [rows.assign(fold=number) for number, rows in enumerate(folds, 1)]
    )
    write_predictions(folder / "predictions_folds.csv", every)
    reports = [figures_of(measure_agreement(rows, scale)) for rows in folds]
    values = pd.DataFrame(
        [{name: f["value"] for name, f in own.items()} for own in reports]
    )
    mean, spread = values.mean(), values.std()
    pooled = measure_agreement(every, scale)
    write_json(
        folder / FOLD_METRICS,
        {
            "folds": values.to_dict("records"),
            "mean": mean.to_dict(),
            "std": spread.to_dict(),
            "pooled": pooled,
        },
    )
    rows = [
        {
            "Measure": name.replace("_", " "),
            "Mean": f"{mean[name]:.{digits_of(name)}f}",
            "Standard deviation": f"{spread[name]:.{digits_of(name)}f}",
            "Pooled": format_figure(name, pooled[name]),
        }
        for name in values.columns
    ]
    logger.info(f"Over {len(folds)} folds of speakers:\n{markdown(rows)}")
    return {"cross-validation": pooled}
