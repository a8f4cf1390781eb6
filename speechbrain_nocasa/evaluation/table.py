"""Tables of finished runs, in Markdown."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..metrics import digits_of, figures_of, format_figure
from ..storage.files import read_json

FOLD_METRICS = "metrics_folds.json"


def results_table(folders: Sequence[Path]) -> str:
    """Return a table for each split, with a row for each run in `folders`."""
    paths = [path for folder in folders for path in _metrics_files(folder)]
    names = run_names([path.parent for path in paths])
    by_split: dict[str, list[dict[str, str]]] = {}
    for name, path in zip(names, paths, strict=True):
        try:
            for split, report in read_json(path).items():
                row = {split.capitalize(): name, **report_cells(report)}
                by_split.setdefault(split, []).append(row)
            if (path := path.with_name(FOLD_METRICS)).is_file():
                row = {"Folds": name, **_fold_cells(read_json(path))}
                by_split.setdefault("folds", []).append(row)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a run's metrics") from error
    if not by_split:
        raise InputError("these runs have no rated dev or test clips")
    tables = [markdown(by_split[split]) for split in sorted(by_split)]
    note = "Brackets are 95% bootstrap intervals."
    if "folds" in by_split:
        note += " After ± is the standard deviation over folds."
    return "\n\n".join([*tables, note])


def run_names(folders: Sequence[Path]) -> list[str]:
    """Name each run by what its path does not share with the others.

    Example
    -------
    >>> run_names([Path("results/gop/1"), Path("results/prefix/1")])
    ['gop/1', 'prefix/1']
    """
    whole = [folder.resolve() for folder in folders]
    shared = os.path.commonpath([folder.parent for folder in whole])
    return [folder.relative_to(shared).as_posix() for folder in whole]


def markdown(rows: Sequence[dict[str, str]]) -> str:
    """Lay rows out under the union of their keys, in aligned columns.

    Example
    -------
    >>> print(markdown([{"Run": "a|b"}, {"Run": "c", "UAR": "1"}]))
    | Run  | UAR |
    |------|-----|
    | a\\|b |     |
    | c    | 1   |
    """
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [[*map(as_text, header)]] + [
        [as_text(row.get(key, "")) for key in header] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    head, *body = (
        f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines
    )
    rule = f"|{'|'.join('-' * (width + 2) for width in widths)}|"
    return "\n".join([head, rule, *body])


def as_text(text: str) -> str:
    """Keep a user's text from being read as markup."""
    return re.sub(r"[|<\[\\]", r"\\\g<0>", " ".join(text.split()))


def _metrics_files(folder: Path) -> list[Path]:
    if (folder / "metrics.json").is_file():
        return [folder / "metrics.json"]
    if not (found := sorted(folder.rglob("metrics.json"))):
        raise InputError(f"there is no finished run in {folder}")
    return found


def report_cells(report: dict) -> dict[str, str]:
    """Return the cells of what `with_intervals` gave, by column."""
    cells = {
        _heading(name): format_figure(name, value)
        for name, value in figures_of(report).items()
    }
    for count in filter(report.get, ("failed", "refused")):
        cells[_heading(count)] = str(report[count])
    return cells | {
        "Clips": str(report["clips"]),
        "Resampled": report["resampled"],
    }


def _fold_cells(saved: dict) -> dict[str, str]:
    return {
        _heading(name): " ± ".join(
            f"{saved[key][name]:.{digits_of(name)}f}" for key in ("mean", "std")
        )
        for name in saved["mean"]
    }


def _heading(name: str) -> str:
    return name[0].upper() + name[1:].replace("_", " ")
