"""The rows of a class's table, each checked on its own."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...corpus import clip_fields
from ...corpus.tables import Row, read_table
from ...errors import InputError
from ...fluency.utterances import PICTURE, TASKS, task_of
from ...inference.fluency import FluencyScorer
from ...inference.loading import AnyScorer
from ...inference.scorer_set import ScorerSet, language_of

COLUMNS = "text", "id", "speaker", "score", "task", "language"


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
    scorer : PronunciationScorer or FluencyScorer
        That of its language.
    language : str
        The scorer's, or as typed if there is none for it.
    names_language : bool
        Whether the row has one of its own.
    fault : str
        Why it cannot be scored, or "".
    """

    place: str
    cells: dict[str, str]
    path: str
    prompt: str
    scorer: AnyScorer
    language: str
    names_language: bool
    fault: str


def read_rows(table: Path, is_fluency: bool) -> list[Row]:
    """Read a table. Only fluency can do without a column of texts."""
    required = ["audio"] if is_fluency else ["audio", "text"]
    return read_table(table, required, COLUMNS)


def check_rows(
    rows: list[Row], table: Path, scorers: ScorerSet
) -> Iterator[Entry]:
    """Give each row with its scorer, and all its faults."""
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
        prompt, scorer = cells["text"], scorers.default
        language = cells["language"]
        try:
            scorer = scorers.get(language)
            language = language_of(scorer)
        except InputError as error:
            faults.append(str(error))
        if isinstance(scorer, FluencyScorer):
            task = task_of(cells["task"], prompt)
            if task not in TASKS:
                faults.append(f"task {task!r} is not reading or picture")
            elif task == PICTURE:
                prompt = ""
            elif not prompt:
                faults.append("a reading needs its text")
        kept = {
            name: cells[name] for name in ("speaker", "audio", "text", "score")
        }
        yield Entry(
            row.place,
            {"id": fields["id"], **kept},
            fields["audio"],
            prompt,
            scorer,
            language,
            bool(cells["language"]),
            "; ".join(faults),
        )


def rating_scorer(entries: Sequence[Entry]) -> AnyScorer:
    """Return the scorer whose scale the table's ratings are on."""
    rating = (entry.scorer for entry in entries if entry.scorer.gives_ratings)
    return next(rating, entries[0].scorer)


def score_entries(
    entries: Sequence[Entry], strictness: float, timed: bool = False
) -> list[dict]:
    """Return each row's result, as its own scorer's `to_dict` gives it."""
    results: dict[int, dict] = {}
    for scorer in dict.fromkeys(entry.scorer for entry in entries):
        own = {n: e for n, e in enumerate(entries) if e.scorer is scorer}
        paths = [entry.path for entry in own.values()]
        prompts = [entry.prompt or None for entry in own.values()]
        scored = (
            scorer.score_batch(paths, prompts)
            if isinstance(scorer, FluencyScorer)
            else scorer.score_batch(paths, prompts, None, strictness, timed)
        )
        results.update(zip(own, (r.to_dict() for r in scored), strict=True))
    return [results[number] for number in range(len(entries))]
