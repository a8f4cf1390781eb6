"""A recording with its prompt, and how a user's table lists one."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..results import Status
from ..storage.files import find_file
from .tables import Row, read_table

_SPLIT_NAMES = {"": "train", "valid": "dev", "validation": "dev"}


@dataclass(frozen=True)
class Clip:
    """A recording with its prompt.

    A prepare script fills in the first seven fields from the corpus, as text,
    with "" for what is unknown. `write_manifest` fills in the rest.

    Attributes
    ----------
    place : str
        Where the corpus lists the clip, for messages.
    split : str
        "train", "dev" or "test". In a rated corpus, only a test clip may
        lack a score.
    rank : int or None
        The score's position on the scale.
    status : str
        "ok", or why the recording cannot be used.
    digest : str
        A hash of the samples, by which changed data is noticed.
    seconds : float
        How long they last.
    """

    place: str
    id: str
    audio: str
    text: str
    score: str
    speaker: str
    split: str
    rank: int | None = None
    status: Status = "ok"
    digest: str = ""
    seconds: float = 0.0

    def mistakes(self) -> list[str]:
        """Return what is wrong with the fields that a subclass adds."""
        return []


def read_clips(table: Path, rated: bool) -> list[Clip]:
    """Read a user's table.

    It has the columns audio, text and if `rated` score, and optionally speaker,
    split and id. Audio paths are relative to it.
    """
    required = ["audio", "text", "score"] if rated else ["audio", "text"]
    return [
        Clip(
            **clip_fields(row, table),
            text=row.cells["text"],
            score=row.cells.get("score", ""),
        )
        for row in read_table(table, required, ["speaker", "split", "id"])
    ]


def clip_fields(row: Row, table: Path) -> dict[str, Any]:
    """Return the place, id, audio, speaker and split of a table's row."""
    # Windows has backslashes, and its "Copy as path" adds quotes.
    audio = row.cells["audio"].replace("\\", "/").strip('"')
    split = row.cells.get("split", "").lower()
    return {
        "place": row.place,
        "id": row.cells.get("id") or audio,
        "audio": find_file(table.parent / audio),
        "speaker": speaker_key(row.cells.get("speaker", "")),
        "split": _SPLIT_NAMES.get(split, split),
    }


def speaker_key(name: str) -> str:
    """Return what "Åse  B" and "åse b" share, so that they count as one."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
