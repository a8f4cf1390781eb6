"""The one way in and out for users' tables, as people really save them."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .errors import InputError
from .files import replacing

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Row:
    """A table's row.

    Attributes
    ----------
    place : str
        The file and the row number that a spreadsheet shows, for messages.
    cells : dict
        Text by column name. An optional column that is absent reads as "".
    """

    place: str
    cells: dict[str, str]


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> list[Row]:
    """Read the named columns of a UTF-8 table, every cell as text.

    The header is the first row that has the required names, in any case and
    order, under any of the usual separators. Blank rows are skipped.

    Example
    -------
    >>> path = getfixture("tmp_path") / "class.csv"
    >>> _ = path.write_text("Class 3B\\n\\nAudio;Text\\n007.wav;NA\\n")
    >>> read_table(path, ["audio", "text"])
    [Row(place='class.csv row 4', cells={'audio': '007.wav', 'text': 'NA'})]
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text: save it as 'CSV UTF-8'"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error

    separator, header_row, header = _find_header(path, text, required)
    names = [*required, *optional]
    for name in names:
        if header.count(_key(name)) > 1:
            raise InputError(f"{path} has two columns named {name!r}")

    rows, problems, number = [], [], 0
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for number, raw in enumerate(reader, 1):
            cells = [cell.strip() for cell in raw]
            if number <= header_row or not any(cells):
                continue
            place = f"{path.name} row {number}"
            if any(cells[len(header) :]):
                problems.append(
                    f"{place}: more cells than the header has; put quotes "
                    f"around a cell that contains {separator!r}"
                )
            found = dict(zip(header, cells, strict=False))
            rows.append(Row(place, {n: found.get(_key(n), "") for n in names}))
    except csv.Error:
        problems.append(
            f'{path.name} row {number + 1}: a quote (") is misplaced'
        )
    refuse(problems)
    if not rows:
        raise InputError(f"{path} has no rows below its header")
    return rows


def write_table(path: Path, rows: Sequence[dict]) -> None:
    """Write a CSV that a spreadsheet opens as UTF-8, and never as formulas."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(map(_inert, row.values()) for row in rows)


def refuse(problems: Sequence[str]) -> None:
    """Raise one `InputError` that lists every problem, if there is any."""
    if problems:
        count = (
            "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        )
        raise InputError("\n  ".join([f"{count} in the data:", *problems]))


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if is_formula else cell


def _key(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def _find_header(
    path: Path, text: str, required: Sequence[str]
) -> tuple[str, int, list[str]]:
    """Return the separator, the header's row number, and its column keys."""
    missing = list(required)
    for separator in SEPARATORS:
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True
        )
        # Under the wrong separator, a stray quote can make a cell too large.
        with suppress(csv.Error):
            for number, cells in enumerate(
                islice(reader, HEADER_WITHIN_ROWS), 1
            ):
                header = [_key(cell) for cell in cells]
                absent = [name for name in required if _key(name) not in header]
                if not absent:
                    return separator, number, header
                missing = min(missing, absent, key=len)
    raise InputError(
        f"{path} has no column {', '.join(map(repr, missing))}: "
        f"its header must name {', '.join(required)}"
    )
