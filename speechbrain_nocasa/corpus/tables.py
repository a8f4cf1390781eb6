"""The one way in and out for users' tables, as people really save them."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from ..limits import TABLE_MEGABYTES, TABLE_ROWS
from ..storage.files import replacing
from .delimited import find_encoding, split_rows, text_lines

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
# With its byte-order mark, which is how Excel knows UTF-8.
SPREADSHEET_ENCODING = "utf-8-sig"

# Other names for a column, which count when it is missing under its own.
_ALIASES = {
    "audio": ("audiofile", "file", "filename", "recording"),
    "text": ("prompt",),
    "prompt": ("text",),
    "score": ("rating",),
    "rating": ("score",),
    "speaker": ("pupil", "student"),
}
# These count only if those are missing too, as they may mean something else.
_LOOSE_ALIASES = {
    "score": ("mark",),
    "speaker": ("name", "fullname", "pupilname", "studentname", "learner"),
}
_WORKBOOKS = ".xlsx", ".xlsm", ".ods"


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
    """Read the named columns of a text table or a workbook, as text.

    The header is the first row that has the required names, in any case and
    order, under any of the usual separators. Blank rows are skipped.

    Example
    -------
    >>> path = getfixture("tmp_path") / "class.csv"
    >>> _ = path.write_text("Class 3B\\n\\nAudio;Text\\n007.wav;NA\\n")
    >>> read_table(path, ["audio", "text"])
    [Row(place='class.csv row 4', cells={'audio': '007.wav', 'text': 'NA'})]
    """
    is_workbook = path.suffix.lower() in _WORKBOOKS
    try:
        _check_size(path, path.stat().st_size)
        with (_sheet if is_workbook else _delimited)(path, required) as lines:
            return _rows(path, lines, required, optional, not is_workbook)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"cannot read {path}: {reason}") from error


def write_table(path: Path, rows: Sequence[dict]) -> None:
    """Write a CSV that a spreadsheet opens as UTF-8, and never as formulas."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding=SPREADSHEET_ENCODING, newline="") as file,
    ):
        for cells in rows[0], *(row.values() for row in rows):
            write_row(file, cells)


def write_row(file: TextIO, cells: Iterable[object]) -> None:
    """Add a CSV row in which text stays text."""
    csv.writer(file).writerow(map(inert, cells))


def refuse(problems: Sequence[str]) -> None:
    """Raise one `InputError` that lists every problem, if there is any."""
    if problems:
        count = (
            "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        )
        raise InputError("\n  ".join([f"{count} in the data:", *problems]))


def _rows(
    path: Path,
    lines: Iterator[list[str]],
    required: Sequence[str],
    optional: Sequence[str],
    has_separator: bool,
) -> list[Row]:
    rows: list[Row] = []
    problems, number = [], 0
    header: list[str] = []
    try:
        for number, cells in enumerate(lines, 1):
            if not any(cells):
                continue
            keys, place = [*map(_key, cells)], f"{path.name} row {number}"
            if not header:
                if not _lacking(cells, required):
                    header = keys
                    columns = {
                        n: _column(path, keys, n)
                        for n in (*required, *optional)
                    }
            # Tables that are pasted together repeat their header.
            elif any(keys) and keys != header:
                if len(rows) == TABLE_ROWS:
                    raise InputError(
                        f"{path} has more than the limit of {TABLE_ROWS:,} rows"
                    )
                if has_separator and any(keys[len(header) :]):
                    problems.append(
                        f"{place}: more cells than the header has; put quotes "
                        "around a cell that contains the separator"
                    )
                found = dict(zip(header, map(str.strip, cells), strict=False))
                rows.append(
                    Row(
                        place, {n: found.get(k, "") for n, k in columns.items()}
                    )
                )
    except csv.Error:
        problems.append(
            f'{path.name} row {number + 1}: a quote (") is misplaced'
        )
    refuse(problems)
    if not rows:
        raise InputError(f"{path} has no rows below its header")
    return rows


def inert(cell: object) -> object:
    """Return a cell that no spreadsheet takes for a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if is_formula else cell


def _check_size(path: Path, size: int) -> None:
    if size > TABLE_MEGABYTES * 1e6:
        raise InputError(f"{path} is over the limit of {TABLE_MEGABYTES} MB")


@contextmanager
def _delimited(path: Path, required: Sequence[str]) -> Iterator[Iterator]:
    data = path.read_bytes()
    refusal = f"{path} is not text: save it as CSV, .xlsx or .ods"
    if not (encoding := find_encoding(data)):
        raise InputError(refusal)
    tops: dict[str, Iterator[list[str]]] = {
        separator: csv.reader(
            text_lines(data, encoding),
            delimiter=separator,
            skipinitialspace=True,
        )
        for separator in SEPARATORS
    }
    try:
        separator, *_ = _with_header(path, tops, required)
        yield split_rows(text_lines(data, encoding), separator)
    except UnicodeError as error:
        raise InputError(refusal) from error


@contextmanager
def _sheet(path: Path, required: Sequence[str]) -> Iterator[Iterator]:
    from . import workbooks  # Slow to import.

    with workbooks.naming_damage(path):
        _check_size(path, workbooks.unpacked_bytes(path))
        with workbooks.visible_sheets(path) as sheets:
            tops = {title: lines() for title, lines in sheets.items()}
            title, *others = _with_header(path, tops, required)
            if others:
                raise InputError(
                    f"{path} has a table on each of the sheets {title}, "
                    f"{', '.join(others)}: keep one, or hide the others"
                )
            yield sheets[title]()


def _with_header(
    path: Path, tables: dict[str, Iterator[list[str]]], required: Sequence[str]
) -> list[str]:
    """Return the names of those of `tables` that have the header."""
    lacking = dict.fromkeys(tables, list(required))
    for name, lines in tables.items():
        # Under the wrong separator, a stray quote can make a cell too large.
        with suppress(csv.Error):
            for cells in islice(lines, HEADER_WITHIN_ROWS):
                lacking[name] = min(
                    lacking[name], _lacking(cells, required), key=len
                )
    if missing := min(lacking.values(), key=len, default=required):
        raise InputError(
            f"{path} has no column {', '.join(map(repr, missing))}: "
            f"its header must name {', '.join(required)}"
        )
    return [name for name in tables if not lacking[name]]


def _lacking(cells: Sequence[str], required: Sequence[str]) -> list[str]:
    keys = {*map(_key, cells)}
    return [n for n in required if keys.isdisjoint(chain(*_names(n)))]


def _column(path: Path, header: list[str], name: str) -> str:
    """Return the header's key for a column, or the name's if it has none."""
    for names in _names(name):
        found = [key for key in header if key in names]
        if len(found) > 1:
            raise InputError(
                f"{path} has two columns named {name!r}, or the like"
            )
        if found:
            return found[0]
    return _key(name)


def _names(name: str) -> list[tuple[str, ...]]:
    """Return the keys that a column may have, from the surest down."""
    key = _key(name)
    return [(key,), _ALIASES.get(key, ()), _LOOSE_ALIASES.get(key, ())]


def _key(name: str) -> str:
    # A pasted table brings its byte-order mark along.
    return "".join(
        name.casefold().replace("_", " ").replace("\ufeff", "").split()
    )
