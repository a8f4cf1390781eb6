"""Figures of accuracy, printed as rows of a Markdown table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np


class Figure(NamedTuple):
    name: str
    value: str
    cases: int


def share(name: str, hits: Sequence[bool]) -> Figure:
    return Figure(name, f"{np.mean(hits):.1%}" if hits else "none", len(hits))


def show(figures: Iterable[Figure]) -> None:
    print("| | Measured | Cases |\n|---|---|---|")
    for figure in figures:
        print(f"| {' | '.join(map(str, figure))} |", flush=True)
