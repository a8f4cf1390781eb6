"""The rows of a class's table, each checked on its own."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...corpus import clip_fields
from ...corpus.tables import Row, read_table
from ...fluency.utterances import PICTURE, TASKS, task_of
from ...text.languages import language_key
from ..ratings import Ratings


class Entry(NamedTuple):
    """A row of the table.

    Attributes
    ----------
    place : str
        Where it is, for messages.
    cells : dict
        Its id, speaker, audio, text and score, as typed.
    path : str
        The recording's.
    prompt : str
        What was to be read, or "" for a free answer.
    rating : float or None
        As `Ratings.of_cell` gives it.
    fault : str
        Why it cannot be scored, or "".
    """

    place: str
    cells: dict[str, str]
    path: str
    prompt: str
    rating: float | None
    fault: str


def read_rows(table: Path, is_fluency: bool) -> list[Row]:
    """Read a table. Only fluency can do without a text."""
    required = ["audio"] if is_fluency else ["audio", "text"]
    optional = ["text", "id", "speaker", "score", "task", "language"]
    return read_table(table, required, optional)


def check_rows(
    rows: list[Row], table: Path, ratings: Ratings, language: str | None
) -> Iterator[Entry]:
    """Give each row with all its faults. `language` is a fluency scorer's."""
    places: dict[str, str] = {}
    for row in rows:
        cells, fields, faults = row.cells, clip_fields(row, table), []
        first = places.setdefault(cells["id"], row.place)
        if cells["id"] and first != row.place:
            faults.append(f"duplicate id {cells['id']!r}, also in {first}")
        if not os.path.isfile(fields["audio"]):
            faults.append(
                f"no such file: {cells['audio'] or '(none is named)'}"
            )
        prompt = cells["text"]
        if language:
            task = task_of(cells["task"], prompt)
            if task not in TASKS:
                faults.append(f"task {task!r} is not reading or picture")
            elif task == PICTURE:
                prompt = ""
            elif not prompt:
                faults.append("a reading needs its text")
            if language_key(cells["language"] or language) != language_key(
                language
            ):
                faults.append(
                    f"the model rates {language}, not {cells['language']}"
                )
        kept = {
            name: cells[name] for name in ("speaker", "audio", "text", "score")
        }
        yield Entry(
            row.place,
            {"id": fields["id"], **kept},
            fields["audio"],
            prompt,
            ratings.of_cell(cells["score"]),
            "; ".join(faults),
        )
