"""Figures of a training run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..scale import Level


def plot_confusion(
    counts: np.ndarray, levels: Sequence[Level], title: str, path: Path
) -> None:
    """Draw counts [rated, predicted], shaded by their share of each row."""
    side = 2.5 + 0.4 * len(levels)
    figure = Figure((side + 1, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(
            column, row, f"{count:.0f}", ha="center", va="center", color=colour
        )
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(
            range(len(levels)), list(map(str, levels)), parse_math=False
        )
    axes.set(
        xlabel="Predicted", ylabel="Rated", title=f"{title.capitalize()} clips"
    )
    figure.colorbar(image, label="Share of the row")
    figure.savefig(path, dpi=150)


def plot_learning_curves(history: Sequence[dict], path: Path) -> None:
    """Draw the loss by epoch, and the dev metrics if there are any."""
    panels = {"Loss": {"train": "train_loss"}}
    for key in history[0]:
        if key == "loss":
            panels["Loss"]["dev"] = key
        elif key not in ("epoch", "train_loss"):
            panel = "Dev MAE" if key == "MAE" else "Dev (%)"
            panels.setdefault(panel, {})[key.replace("_", " ")] = key
    figure = Figure((3.6 * len(panels), 3), layout="constrained")
    epochs = [entry["epoch"] for entry in history]
    for index, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), index)
        for (label, key), marker in zip(lines.items(), "os^v", strict=False):
            values = [entry[key] for entry in history]
            axes.plot(epochs, values, marker=marker, markersize=4, label=label)
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    figure.savefig(path, dpi=150)


def plot_intervals(
    rows: Sequence[Mapping[str, Mapping[str, Mapping[str, float]]]],
    label: str,
    path: Path,
) -> None:
    """Draw rows of titled panels, each of named figures with intervals."""
    columns = len(rows[0])
    figure = Figure((5 * columns, 3.2 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), columns, sharex=True, squeeze=False)
    for panels, row in zip(rows, grid, strict=True):
        for (title, figures), axes in zip(panels.items(), row, strict=True):
            for place, interval in enumerate(figures.values()):
                axes.hlines(place, interval["low"], interval["high"], "C0")
                axes.plot(interval["value"], place, "oC0")
            axes.set_yticks(range(len(figures)), list(figures))
            axes.set(title=title, xlabel=f"{label}, with 95% interval")
            axes.set_ylim(len(figures) - 0.5, -0.6)
            axes.tick_params(labelbottom=True)
            axes.grid(axis="x", alpha=0.3)
    figure.savefig(path, dpi=150)
