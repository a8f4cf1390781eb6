"""Scores every row of a table, in order, reusing what an earlier run left."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from ...corpus import speaker_key
from ...errors import InputError
from ...inference.fluency import FluencyScorer
from ...inference.loading import AnyScorer, ModelChoice
from ...storage.fingerprints import file_fingerprint, fingerprint
from ..ratings import Ratings
from ..report.page import ReportRow, write_report
from .entries import Entry, check_rows, read_rows
from .output import SUFFIXES, writing_results
from .progress import Progress, open_progress, progress_path

# Enough to batch clips of like length, and little to lose in a kill.
_ROWS_AT_A_TIME = 32
_OUTPUT = "output"
_LISTED = 20


def run_batch(
    table: Path,
    out: Path,
    choice: ModelChoice,
    strictness: float,
    report: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Write the results and any report, print a summary, and count errors."""
    is_fluency = choice.is_fluency()
    rows = read_rows(table, is_fluency)
    _check_targets(table, out, report)
    if not overwrite and not progress_path(out).exists():
        _refuse_to_replace(out, None, [])
    scorer = choice.open()
    ratings = Ratings(scorer)
    language = (
        scorer.language.name if isinstance(scorer, FluencyScorer) else None
    )
    entries = [*check_rows(rows, table, ratings, language)]
    settings = f"{choice.fingerprint()} {strictness}"
    source = [settings, os.path.relpath(table.resolve(), out.resolve().parent)]
    _score(scorer, [], strictness)  # Refuses a bad strictness before any write.

    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with open_progress(out) as progress:
            if not overwrite:
                _refuse_to_replace(out, progress.get(_OUTPUT), source)
            progress.put({_OUTPUT: {"source": source}})
            keys = []
            with writing_results(out, is_fluency) as write:
                scored = _results(
                    scorer, entries, progress, settings, strictness
                )
                for entry, key in tqdm(
                    scored, "Scoring", len(entries), unit="row"
                ):
                    write(entry, progress.get(key))
                    keys.append(key)
            progress.put(
                {_OUTPUT: {"source": source, "hash": file_fingerprint(out)}}
            )

            summary, errors = _summary(
                entries, map(progress.get, keys), ratings
            )
            print(summary)
            if report:
                recordings = [
                    ReportRow(e.place, e.cells, e.path, key)
                    for e, key in zip(entries, keys, strict=True)
                ]
                write_report(
                    report, table.stem, recordings, progress.get, ratings
                )
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or out}: {error.strerror}. If it is "
            "open in another program, close it. The same command then goes on."
        ) from error
    print(
        f"Wrote {out}" + (f" and {report}" if report else ""), file=sys.stderr
    )
    return errors


def _check_targets(table: Path, out: Path, report: Path | None) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out must end in {' or '.join(SUFFIXES)}")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("--report must end in .html")
    for target in out, report:
        if target and target.exists() and target.samefile(table):
            raise InputError(
                f"{target} is the table itself: choose another name"
            )


def _refuse_to_replace(out: Path, last: dict | None, source: list) -> None:
    if not out.exists():
        return
    if last is None:
        reason = "already exists"
    elif last["source"] != source:
        reason = "has the results of another table, model or strictness"
    elif "hash" in last and last["hash"] != file_fingerprint(out):
        reason = "has been edited"
    else:
        return
    raise InputError(f"{out} {reason}: choose another name, or add --overwrite")


def _results(
    scorer: AnyScorer,
    entries: Sequence[Entry],
    progress: Progress,
    settings: str,
    strictness: float,
) -> Iterator[tuple[Entry, str]]:
    """Give each entry with the key under which its result is now kept."""
    for first in range(0, len(entries), _ROWS_AT_A_TIME):
        some = entries[first : first + _ROWS_AT_A_TIME]
        keys = [_key(entry, settings) for entry in some]
        results, waiting = {}, {}
        for key, entry in zip(keys, some, strict=True):
            if entry.fault:
                results[key] = {"status": "error", "message": entry.fault}
            # An error is tried again, as its cause may have passed.
            elif (progress.get(key) or {}).get("status", "error") == "error":
                waiting[key] = entry
        results.update(
            zip(
                waiting,
                _score(scorer, [*waiting.values()], strictness),
                strict=True,
            )
        )
        progress.put(results)
        yield from zip(some, keys, strict=True)


def _score(
    scorer: AnyScorer, entries: Sequence[Entry], strictness: float
) -> list[dict]:
    paths, prompts = [e.path for e in entries], [e.prompt for e in entries]
    if isinstance(scorer, FluencyScorer):
        answers = scorer.score_batch(paths, [p or None for p in prompts])
        return [result.to_dict() for result in answers]
    return [
        r.to_dict()
        for r in scorer.score_batch(paths, prompts, None, strictness)
    ]


def _key(entry: Entry, settings: str) -> str:
    try:
        sound = "" if entry.fault else file_fingerprint(entry.path)
    except OSError:
        sound = entry.path  # Scoring will name the cause.
    facts = settings, sound, entry.cells["audio"], entry.prompt, entry.fault
    return fingerprint(facts)


def _summary(
    entries: Sequence[Entry], results: Iterator[dict], ratings: Ratings
) -> tuple[str, int]:
    statuses: Counter[str] = Counter()
    errors, pairs = [], []
    for entry, result in zip(entries, results, strict=True):
        statuses[result["status"]] += 1
        given = ratings.of_result(result)
        if result["status"] == "error":
            errors.append(f"  {entry.place}: {result['message']}")
        elif given is not None and entry.rating is not None:
            pairs.append(
                (entry.rating, given, speaker_key(entry.cells["speaker"]))
            )
    counts = ", ".join(f"{n} {status}" for status, n in statuses.most_common())
    lines = [f"{len(entries)} rows: {counts}", *errors[:_LISTED]]
    if len(errors) > _LISTED:
        lines.append(f"  and {len(errors) - _LISTED} more, in the results")
    if len(pairs) > 1:
        lines.append(
            f"Agreement with the table's ratings: {ratings.agreement(pairs)}"
        )
    return "\n".join(lines), len(errors)
