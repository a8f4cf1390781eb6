"""Ordinal rating scales."""

import unicodedata
from collections.abc import Sequence

from .errors import InputError

Level = int | float | str

# speechocean762's rubric, which the English model scores by.
WORD_SCORES = "accuracy", "stress", "total"
SENTENCE_SCORES = "total", "accuracy", "fluency", "prosody"
BEST_PHONE, BEST = 2, 10
# Below these, raters mean a wrong sound and not just an accent.
WRONG_PHONE, PASS_MARK = 1, 7


class Scale:
    """The levels that a rating can take, from worst to best.

    Arguments
    ---------
    levels : sequence of numbers, or of names
        Numbers may rise or fall: some schools give 1 to the best.

    Example
    -------
    >>> Scale([1, 1.5, 2]).rank("1,5")
    1
    >>> Scale(["low", "high"]).rank("High")
    1
    """

    def __init__(self, levels: Sequence[Level]) -> None:
        listed = list(levels) if isinstance(levels, list | tuple) else []
        kinds = {type(level) for level in listed}
        self.levels = listed
        self._ranks = {_key(str(level)): i for i, level in enumerate(listed)}
        if not (kinds <= {int, float} or kinds == {str}) or not (
            2 <= len(self._ranks) == len(listed)
        ):
            raise InputError(
                "the scale must list two or more different numbers or names, "
                f"worst first, like [1, 2, 3]; got {levels!r}"
            )
        # What errors are measured in: the numbers themselves, or steps.
        self.values = [
            float(rank if isinstance(level, str) else level)
            for rank, level in enumerate(listed)
        ]
        if sorted(self.values) not in (self.values, self.values[::-1]):
            raise InputError(f"the scale {listed} is not in order")

    def __len__(self) -> int:
        return len(self.levels)

    def rank(self, cell: str) -> int:
        """Return the position on the scale of a table's cell, from 0."""
        if _key(cell) not in self._ranks:
            raise InputError(
                f"score {cell!r} is not on the scale {self.levels}"
            )
        return self._ranks[_key(cell)]


def as_number(cell: str) -> float | None:
    """Return a cell's number, with a decimal point or comma, if it is one."""
    try:
        return float(unicodedata.normalize("NFKC", cell).replace(",", "."))
    except ValueError:
        return None


def _key(text: str) -> float | str:
    number = as_number(text)
    return text.strip().casefold() if number is None else number
