"""A TextGrid for each row of a batch."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath

from ...audio import SAMPLE_RATE, load_audio
from ...corpus.tables import Row
from ...errors import InputError
from ..textgrid import write_textgrid
from .entries import Entry
from .guard import Guard


def textgrid_paths(rows: Sequence[Row], folder: Path) -> list[Path]:
    """Name each row's file after its recording, as Praat's users do.

    Recordings that have one name are told apart by -2, -3 and so on.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder: choose another name")
    paths, taken = [], set()
    for row in rows:
        stem = PureWindowsPath(row.cells["audio"].strip('"')).stem
        stem = re.sub(r'[<>:"|?*\x00-\x1f]', "_", stem) or "recording"
        names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        name = next(own for own in names if own.casefold() not in taken)
        taken.add(name.casefold())
        paths.append(folder / f"{name}.TextGrid")
    return paths


def write_textgrids(
    paths: Sequence[Path],
    entries: Sequence[Entry],
    results: Iterable[dict],
    guard: Guard,
) -> None:
    """Write the file of each row whose recording could be read."""
    for path, entry, result in zip(paths, entries, results, strict=True):
        if result["status"] != "error":
            seconds = len(load_audio(entry.path)) / SAMPLE_RATE
            with guard.replacing(path) as draft:
                write_textgrid(draft, result, seconds)
