"""The cells of an Excel workbook, as text."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries

from ..errors import InputError

# A stray format in the last of Excel's 16,384 columns must cost nothing.
_COLUMNS = 256
_EXCEL_ROWS = 2**20


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Turn whatever a broken workbook raises into an `InputError`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles it drops.
            yield
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        EOFError,
        LookupError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is not an Excel workbook"
        ) from error


def unpacked_bytes(path: Path) -> int:
    """Return the size of a workbook's XML, which leaves out its pictures."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    return sum(
        part.file_size for part in parts if "media/" not in part.filename
    )


@contextmanager
def visible_sheets(path: Path) -> Iterator[dict[str, Any]]:
    """Give the sheets by title, to be read as they stream by."""
    with closing(openpyxl.load_workbook(path, True, data_only=True)) as book:
        sheets = book.worksheets
        yield {s.title: s for s in sheets if s.sheet_state == "visible"}


def sheet_lines(sheet: Any) -> Iterator[list[str]]:
    """Give each row's text. A cell merged over rows counts for each of them."""
    merged, carried = _merged_columns(sheet), {}
    rows = sheet.iter_rows(1, _EXCEL_ROWS, 1, _COLUMNS, values_only=True)
    for number, values in enumerate(rows, 1):
        if number not in merged and values.count(None) == len(values):
            yield []
            continue
        cells = {n: _text(v) for n, v in enumerate(values) if v is not None}
        for column, last in merged.get(number, ()):
            carried[column] = last, cells.get(column, "")
        cells |= {
            n: text for n, (last, text) in carried.items() if number <= last
        }
        yield [cells.get(n, "") for n in range(max(cells, default=-1) + 1)]


def _merged_columns(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return by first row the column, and last row, of each merged range."""
    merged: dict[int, list[tuple[int, int]]] = {}
    # openpyxl lists them only if it also makes an object of every cell in them.
    with sheet._get_source() as xml:
        for _, element in iterparse(xml):
            if element.tag.endswith("}mergeCell"):
                column, first, _, last = range_boundaries(element.get("ref"))
                if column <= _COLUMNS:
                    merged.setdefault(first, []).append((column - 1, last))
            element.clear()
    return merged


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
