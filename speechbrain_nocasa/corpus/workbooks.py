"""The cells of an Excel or OpenDocument workbook, as the text they show."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries

from ..errors import InputError
from .number_formats import shown_text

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
            f"{path} is damaged, has a password, or is not a workbook"
        ) from error


def unpacked_bytes(path: Path) -> int:
    """Return the size of a workbook's XML, which leaves out its pictures."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    return sum(
        part.file_size
        for part in parts
        if not re.search("media/|Pictures/", part.filename)
    )


@contextmanager
def visible_sheets(
    path: Path,
) -> Iterator[dict[str, Callable[[], Iterator[list[str]]]]]:
    """Give by title what reads each sheet's rows, as they stream by."""
    if path.suffix.lower() == ".ods":
        from odfdo import Document  # Slow to import.

        document = Document(path)
        yield {
            str(sheet.name): partial(_open_document_lines, sheet)
            for index, sheet in enumerate(document.body.tables)
            if document.get_table_displayed(index)
        }
        return
    with closing(openpyxl.load_workbook(path, True, data_only=True)) as book:
        yield {
            sheet.title: partial(_excel_lines, sheet)
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }


def _excel_lines(sheet: Any) -> Iterator[list[str]]:
    """Give each row's text. A cell merged over rows counts for each of them."""
    merged, carried = _merged_columns(sheet), {}
    rows = sheet.iter_rows(1, _EXCEL_ROWS, 1, _COLUMNS)
    for number, row in enumerate(rows, 1):
        cells = {
            n: shown_text(cell.value, cell.number_format)
            for n, cell in enumerate(row)
            if cell.value is not None
        }
        if number not in merged and not cells:
            yield []
            continue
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


def _open_document_lines(sheet: Any) -> Iterator[list[str]]:
    """The same of an .ods, which stores the text that it shows."""
    carried: dict[int, tuple[int, str]] = {}
    number = 0
    for row in sheet.get_elements("descendant::table:table-row"):
        cells: list[str] = []
        for cell in row.children:
            lines = cell.get_elements("text:p")  # And not its comment's.
            text = "\n".join(line.inner_text for line in lines)
            if rows := cell.get_attribute("table:number-rows-spanned"):
                carried[len(cells)] = number + int(rows), text
            cells += [text] * min(cell.repeated or 1, _COLUMNS - len(cells))
        for column, (end, text) in carried.items():
            if number < end and column < len(cells):
                cells[column] = text
        count = min(row.repeated or 1, _EXCEL_ROWS - number)
        yield from repeat(cells if any(cells) else [], count)
        number += count
