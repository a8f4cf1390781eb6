"""The results file, a row at a time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...corpus.tables import SPREADSHEET_ENCODING, write_row
from ...feedback.notes import word_notes
from ...scale import SENTENCE_SCORES
from .entries import Entry

SUFFIXES = ".csv", ".jsonl"

_MEASURES = """
    words_correct_per_minute words_correct speed articulation_rate wer cer per
    total_duration pause_duration num_pauses pause_ratio mean_length_of_run
"""


@contextmanager
def writing_results(
    path: Path, is_fluency: bool
) -> Iterator[Callable[[Entry, dict], None]]:
    """Start the file, and give a function that adds a row's result to it."""
    is_csv = path.suffix.lower() == ".csv"
    cells_of = _fluency_cells if is_fluency else _pronunciation_cells
    encoding = SPREADSHEET_ENCODING if is_csv else "utf-8"
    with path.open("w", encoding=encoding, newline="") as file:

        def write(entry: Entry, result: dict) -> None:
            own = dict(entry.cells)
            own["rating"] = own.pop("score")
            if is_csv:
                status = {
                    "status": result["status"],
                    "message": result.get("message"),
                }
                row = own | status | cells_of(result)
                if not file.tell():
                    write_row(file, row)
                write_row(file, row.values())
            else:
                file.write(json.dumps(own | result) + "\n")
            file.flush()

        yield write


def _pronunciation_cells(result: dict) -> dict[str, Any]:
    notes = [
        f"{word['text']}: {', '.join(own)}"
        for word in result.get("words", [])
        if (own := word_notes(word))
    ]
    return {
        **{
            name: result.get("scores", {}).get(name) for name in SENTENCE_SCORES
        },
        **{name: result.get(name) for name in ("completeness", "confidence")},
        "review": "; ".join(result.get("review_reasons", [])),
        "feedback": "; ".join(notes),
    }


def _fluency_cells(result: dict) -> dict[str, Any]:
    measures = result.get("measures", {})
    return {
        "level": result.get("level"),
        **{name: measures.get(name) for name in _MEASURES.split()},
        "transcript": result.get("transcript"),
        "reasons": " ".join(result.get("reasons", [])),
    }
