"""The results file."""

import csv
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...corpus.tables import SPREADSHEET_ENCODING, inert, write_row
from ...feedback.notes import reading_notes
from ...scale import SENTENCE_SCORES
from ..words import count_correct
from .entries import Entry

SUFFIXES = ".csv", ".jsonl"

_MEASURES = """
    words_correct_per_minute words_correct speed articulation_rate wer cer per
    total_duration pause_duration num_pauses pause_ratio mean_length_of_run
"""


def write_results(
    path: Path,
    suffix: str,
    results: Iterable[tuple[Entry, dict]],
    is_fluency: bool,
) -> None:
    """Write each row with its result, in the format that `suffix` names."""
    is_csv = suffix.lower() == ".csv"
    cells_of = _fluency_cells if is_fluency else _pronunciation_cells
    encoding = SPREADSHEET_ENCODING if is_csv else "utf-8"
    with path.open("w", encoding=encoding, newline="") as file:
        for index, (entry, result) in enumerate(results):
            own = dict(entry.cells)
            own["rating"] = own.pop("score")
            language = {"language": entry.language}
            if is_csv:
                status = {n: result.get(n) for n in ("status", "message")}
                row = own | status | cells_of(result) | language
                if not index:
                    write_row(file, row)
                write_row(file, row.values())
            else:
                file.write(json.dumps(own | language | result) + "\n")


def read_statuses(path: Path) -> list[tuple[object, str]]:
    """Return each row's `inert` audio cell and status, as far as they read."""
    statuses = []
    with (
        suppress(FileNotFoundError, KeyError, ValueError, csv.Error),
        path.open(encoding=SPREADSHEET_ENCODING, newline="") as file,
    ):
        is_csv = path.suffix.lower() == ".csv"
        for row in csv.DictReader(file) if is_csv else map(json.loads, file):
            statuses.append((inert(row["audio"]), row["status"]))
    return statuses


def _pronunciation_cells(result: dict) -> dict[str, Any]:
    correct, recorded = count_correct(result)
    return {
        **{
            name: result.get("scores", {}).get(name) for name in SENTENCE_SCORES
        },
        **{name: result.get(name) for name in ("completeness", "confidence")},
        "review": "; ".join(result.get("review_reasons", [])),
        "feedback": " ".join(f"{note}." for note in reading_notes(result)),
        "words_correct": correct if recorded else None,
        "words": recorded or None,
        "words_correct_per_minute": result.get("measures", {}).get(
            "words_correct_per_minute"
        ),
        "insertions": len(result["insertions"])
        if "insertions" in result
        else None,
        "transcript": result.get("transcript"),
    }


def _fluency_cells(result: dict) -> dict[str, Any]:
    measures = result.get("measures", {})
    return {
        "level": result.get("level"),
        **{name: measures.get(name) for name in _MEASURES.split()},
        "transcript": result.get("transcript"),
        "reasons": " ".join(result.get("reasons", [])),
        "review": "; ".join(result.get("review_reasons", [])),
    }
