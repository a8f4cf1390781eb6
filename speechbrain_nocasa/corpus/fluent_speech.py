"""Speech that nobody has rated, which is taken to say its transcript well."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .clips import Clip, clip_fields
from .tables import read_table, write_table

_COLUMNS = "audio", "text", "phones", "speaker", "language"


@dataclass(frozen=True)
class FluentClip(Clip):
    """A clip whose `text` is its transcript.

    Attributes
    ----------
    language : str
        Its name in English.
    phones : str
        What was said, with | between words, if not the usual pronunciations.
    copies : list of str
        Recordings that are this one, degraded or in another voice.
    """

    language: str = "English"
    phones: str = ""
    copies: Sequence[str] = ()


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


def write_fluent_table(table: Path, clips: Sequence[FluentClip]) -> None:
    """Write what `read_fluent_table` reads."""
    write_table(
        table, [{name: getattr(c, name) for name in _COLUMNS} for c in clips]
    )
