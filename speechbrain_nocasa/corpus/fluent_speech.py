"""Speech that nobody has rated, which is taken to say its transcript well."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .clips import Clip, clip_fields
from .tables import read_table, write_table

_COLUMNS = "text", "phones", "speaker", "language"


@dataclass(frozen=True)
class FluentClip(Clip):
    """A clip whose `text` is its transcript.

    Attributes
    ----------
    language : str
        Its name in English.
    phones : str
        What was said, with | between words, if not the usual pronunciations.
    """

    language: str = "English"
    phones: str = ""


def read_fluent_table(table: Path) -> list[FluentClip]:
    """Read audio, text and speaker, and any phones, split and language."""
    rows = read_table(
        table, ["audio", "text", "speaker"], ["phones", "split", "language"]
    )
    return [
        FluentClip(
            **(fields := clip_fields(row, table)) | {"id": fields["audio"]},
            text=row.cells["text"],
            score="",
            language=row.cells["language"] or "English",
            phones=row.cells["phones"],
        )
        for row in rows
    ]


def write_fluent_table(
    table: Path, clips: Sequence[FluentClip], start: Path
) -> None:
    """Write what `read_fluent_table` reads, once it lies in `start`."""
    rows = [
        {"audio": os.path.relpath(clip.audio, start)}
        | {name: getattr(clip, name) for name in _COLUMNS}
        for clip in clips
    ]
    write_table(table, rows)
