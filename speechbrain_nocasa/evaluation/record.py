"""The versioned file of clips and predictions that a finished run leaves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..corpus import Clip
from ..errors import InputError
from ..storage.files import read_json, write_json

_FORMAT_VERSION = 1


def write_record(
    path: Path, splits: Mapping[str, Sequence[Clip]], **fields: Any
) -> None:
    """Write each split's clips, and further fields that are ready for JSON."""
    rows = {split: [*map(asdict, clips)] for split, clips in splits.items()}
    write_json(
        path, {"format_version": _FORMAT_VERSION, "splits": rows, **fields}
    )


@contextmanager
def reading_record(path: Path, kind: type[Clip], run: str) -> Iterator[dict]:
    """Give what `write_record` wrote. A fault names the `run` expected."""
    try:
        saved = read_json(path)
        if saved["format_version"] != _FORMAT_VERSION:
            raise ValueError("it is of a newer format")
        splits = {
            split: [kind(**fields) for fields in rows]
            for split, rows in saved["splits"].items()
        }
        yield saved | {"splits": splits}
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path.parent} is not the output folder of {run}: cannot read "
            f"{path.name} ({error})"
        ) from error
