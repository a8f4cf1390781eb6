"""Scores every row of a table, in order, reusing what an earlier run left."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from ...corpus import speaker_key
from ...corpus.tables import inert
from ...errors import InputError
from ...evaluation.agreement import measure_agreement
from ...evaluation.predictions import Item, prediction_table
from ...inference.fluency import FluencyScorer
from ...inference.loading import ModelChoice
from ...inference.scorer_set import open_scorers
from ...metrics import describe_metrics, figures_of
from ...storage.files import clear_drafts
from ...storage.fingerprints import file_fingerprint, fingerprint
from ..outputs import check_output, check_suffix
from ..ratings import Ratings
from ..report.page import ReportRow, write_report
from .entries import Entry, check_rows, rating_scorer, read_rows, score_entries
from .guard import Guard
from .output import SUFFIXES, read_statuses, write_results
from .progress import Progress, open_progress, progress_path
from .textgrids import textgrid_paths, write_textgrids

# Enough to batch clips of like length, and little to lose in a kill.
_ROWS_AT_A_TIME = 32
# The results are written whole, each time that they have grown by this factor.
# An earlier run's thus stay until this one has more.
_GROWTH = 1.25
_LISTED = 20
_SUMMARISED = "Pearson", "UAR", "accuracy", "MAE"


def run_batch(
    table: Path,
    out: Path,
    choice: ModelChoice,
    strictness: float,
    report: Path | None = None,
    overwrite: bool = False,
    textgrids: Path | None = None,
    timed: bool = False,
) -> int:
    """Write the results and any report, print a summary, and count errors."""
    is_fluency = choice.is_fluency()
    if timed and is_fluency:
        raise InputError("--timed is for pronunciation, which has the pace too")
    rows = read_rows(table, is_fluency)
    targets = [out, report] if report else [out]
    check_suffix(out, "--out", *SUFFIXES)
    if report:
        check_suffix(report, "--report", ".html", ".htm")
    grids = textgrid_paths(rows, textgrids) if textgrids else []
    # What can be refused with no progress file need not wait for the model.
    for target in *targets, *grids:
        check_output(target, overwrite or progress_path(out).exists(), table)
    scorers = open_scorers(choice, ModelChoice.open)
    entries = [*check_rows(rows, table, scorers)]
    ratings = Ratings(rating_scorer(entries))
    settings = f"{choice.fingerprint()} {strictness} {timed}"
    if not isinstance(scorers.default, FluencyScorer):
        scorers.default.score_batch([], [], None, strictness)  # Checks it now.

    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with open_progress(out) as progress:
            model = choice.identity() + " timed" * timed
            guard = Guard(progress, out, table, model, strictness)
            for target in targets:
                clear_drafts(target)
            for target in *targets, *grids:
                (guard.give_up if overwrite else guard.check)(target)
            earlier = [] if overwrite else read_statuses(out)
            _check_recordings(entries, earlier, out)

            keys: list[str] = []
            written = len(earlier)
            scored = _results(entries, progress, settings, strictness, timed)
            with tqdm(desc="Scoring", total=len(entries), unit="row") as bar:
                for some in scored:
                    keys += some
                    bar.update(len(some))
                    if len(keys) == len(entries) or (
                        len(keys) > _GROWTH * written
                    ):
                        results = map(progress.get, keys)
                        done = zip(entries, results, strict=False)
                        with guard.replacing(out) as draft:
                            write_results(draft, out.suffix, done, is_fluency)
                        written = len(keys)

            summary, errors = _summary(
                entries, map(progress.get, keys), ratings
            )
            print(summary)
            if textgrids:
                write_textgrids(grids, entries, map(progress.get, keys), guard)
                targets.append(textgrids)
            if report:
                recordings = [
                    ReportRow(e.place, e.cells, e.path, e.language, key)
                    for e, key in zip(entries, keys, strict=True)
                ]
                with guard.replacing(report) as draft:
                    write_report(
                        draft, table.stem, recordings, progress.get, ratings
                    )
    except OSError as error:
        raise InputError(
            f"cannot write {error.filename or out}: {error.strerror}. If it is "
            "open in another program, close it. The same command then goes on."
        ) from error
    print(f"Wrote {' and '.join(map(str, targets))}", file=sys.stderr)
    return errors


def _check_recordings(
    entries: Sequence[Entry], earlier: Sequence[tuple[object, str]], out: Path
) -> None:
    """A drive that is not plugged in must not turn results into errors."""
    scored = {audio for audio, status in earlier if status != "error"}
    lost = [
        entry
        for entry in entries
        if inert(entry.cells["audio"]) in scored
        and not (os.path.isfile(entry.path) and os.access(entry.path, os.R_OK))
    ]
    if lost:
        raise InputError(
            f"{len(lost)} of the recordings that {out} has results for cannot "
            f"be opened, such as {lost[0].path}. Put them back, or add "
            "--overwrite to replace those results with errors."
        )


def _results(
    entries: Sequence[Entry],
    progress: Progress,
    settings: str,
    strictness: float,
    timed: bool,
) -> Iterator[list[str]]:
    """Give, some at a time, the keys under which the results are now kept."""
    for first in range(0, len(entries), _ROWS_AT_A_TIME):
        some = entries[first : first + _ROWS_AT_A_TIME]
        keys = [_key(entry, settings) for entry in some]
        results = {}
        waiting = {}
        for key, entry in zip(keys, some, strict=True):
            if entry.fault:
                results[key] = {"status": "error", "message": entry.fault}
            # An error is tried again, as its cause may have passed.
            elif (progress.get(key) or {}).get("status", "error") == "error":
                waiting[key] = entry
        scored = score_entries([*waiting.values()], strictness, timed)
        results.update(zip(waiting, scored, strict=True))
        progress.put(results)
        yield keys


def _key(entry: Entry, settings: str) -> str:
    try:
        sound = "" if entry.fault else file_fingerprint(entry.path)
    except OSError:
        sound = entry.path  # Scoring will name the cause.
    facts = settings, sound, entry.cells["audio"], entry.prompt, entry.fault
    # Whether English is named or assumed decides what prompts it takes.
    return fingerprint(facts, entry.language, entry.names_language)


def _summary(
    entries: Sequence[Entry], results: Iterator[dict], ratings: Ratings
) -> tuple[str, int]:
    statuses: Counter[str] = Counter()
    errors, pairs = [], []
    for entry, result in zip(entries, results, strict=True):
        statuses[result["status"]] += 1
        rating = ratings.of_cell(entry.cells["score"])
        if result["status"] == "error":
            errors.append(f"  {entry.place}: {result['message']}")
        elif rating is not None and entry.scorer.gives_ratings:
            speaker = speaker_key(entry.cells["speaker"])
            clip = entry.place, speaker, "", result["status"]
            pairs.append(Item(*clip, *ratings.pair(rating, result)))
    counts = ", ".join(f"{n} {status}" for status, n in statuses.most_common())
    lines = [f"{len(entries)} rows: {counts}", *errors[:_LISTED]]
    if len(errors) > _LISTED:
        lines.append(f"  and {len(errors) - _LISTED} more, in the results")
    lines += ratings.describe_omitted(
        [e.cells["score"] for e in entries if e.scorer.gives_ratings]
    )
    if ratings.exist and (
        unrated := dict.fromkeys(
            e.language
            for e in entries
            if not (e.fault or e.scorer.gives_ratings)
        )
    ):
        lines.append(
            f"Rows in {' and '.join(unrated)} get verdicts on words, and no "
            "rating"
        )
    if len(pairs) > 1:
        lines.append(
            f"Agreement with the table's ratings: {_agreement(pairs, ratings)}"
        )
    return "\n".join(lines), len(errors)


def _agreement(pairs: Sequence[Item], ratings: Ratings) -> str:
    report = measure_agreement(prediction_table(pairs), ratings.scale)
    found = {n.removeprefix("total_"): f for n, f in figures_of(report).items()}
    counts = {n: report[n] for n in ("clips", "refused", "resampled")}
    return describe_metrics(
        {name: found[name] for name in _SUMMARISED if name in found} | counts
    )
