"""The cells of a CSV or TSV file."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import chardet

# Among all encodings, a short table's few accents would be misread. These are
# Unicode, and Excel's "CSV" in Western Europe, the Americas and China.
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030"


def find_encoding(data: bytes) -> str | None:
    """Return the encoding of a file's bytes, or None if they are not text."""
    return chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    )["encoding"]


def text_lines(data: bytes, encoding: str) -> Iterator[str]:
    """Give a file's lines, whatever ends them."""
    return io.TextIOWrapper(io.BytesIO(data), encoding)


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Give each row's cells, or raise `csv.Error` at a quote that is unclear.

    Spreadsheets put quotes around cells, and people type them inside.

    Example
    -------
    >>> [*split_rows(['a;"b; c"', 'd;"Stop!" he said'], ";")]
    [['a', 'b; c'], ['d', '"Stop!" he said']]
    """
    unread, again = iter(lines), deque[str]()
    taken: list[str] = []

    def take() -> str:
        taken.append(again.popleft() if again else next(unread, ""))
        return taken[-1]

    while True:
        taken.clear()
        reader = csv.reader(
            iter(take, ""),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            cells = next(reader)
            is_typed = separator == "\t" and _are_whole_rows(taken)
        except StopIteration:
            return
        except csv.Error:
            # Only a tab is sure not to be among the quoted words.
            is_paired = all(
                cell.count('"') % 2 == 0 for cell in taken[0].split(separator)
            )
            if not (is_typed := separator == "\t" or is_paired):
                raise
        if is_typed:
            cells = taken[0].rstrip("\n").split(separator)
            again.extendleft(filter(None, reversed(taken[1:])))
        yield cells


def _are_whole_rows(lines: Sequence[str]) -> bool:
    """Whether a quotation runs over rows, and not over one cell's lines."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return len(lines) > 1 and len(tabs) == 1 and tabs != {0}
