"""Measure how runs with the same `folds` differ from the first, clip by clip.

python benchmarks/compare_folds.py results/frozen results/no_transformer ...

The same speakers are drawn for both runs, which narrows the intervals.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from speechbrain_nocasa.evaluation.table import markdown, report_cells
from speechbrain_nocasa.metrics import (
    confusion_matrices,
    quadratic_kappa,
    rating_metrics,
    with_intervals,
)


def gain(first: Path, second: Path) -> dict:
    runs = [
        pd.read_csv(run / "predictions_folds.csv", index_col="id").sort_index()
        for run in (first, second)
    ]
    if not runs[0]["rated"].equals(runs[1]["rated"]):
        raise SystemExit(f"{first} and {second} have different clips")
    levels = np.unique(pd.concat(runs)[["rated", "predicted"]])
    counts = [
        confusion_matrices(
            levels.searchsorted(run["rated"]),
            levels.searchsorted(run["predicted"]),
            len(levels),
            range(len(run)),
        )
        for run in runs
    ]

    def measure(sums: np.ndarray) -> dict[str, np.ndarray]:
        figures = rating_metrics(sums, levels.tolist())
        figures["QWK"] = quadratic_kappa(sums)
        return {n: np.diff(figures[n])[..., 0] for n in ("UAR", "MAE", "QWK")}

    speakers = runs[0]["speaker"].astype(str).tolist()
    return with_intervals(measure, np.stack(counts, 1), speakers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    args = parser.parse_args()
    heading = f"Gain over {args.first.name}"
    rows = [
        {heading: run.name} | report_cells(gain(args.first, run))
        for run in args.others
    ]
    print(markdown(rows))
