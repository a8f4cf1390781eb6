"""Makes the fluency paper's Tables 4 and 5, with a plot and every rating."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..corpus.tables import write_table
from ..fluency.measures import PAPER_MEASURES
from ..fluency.raters import RaterSet, Rating
from ..fluency.study import Trial, rate_trials, reports
from ..fluency.utterances import LEVELS
from ..results import REFERENCE
from ..storage.files import write_json
from .plots import plot_intervals
from .table import as_text, markdown, report_cells

logger = logging.getLogger(__name__)

# The ratings of each rater, or of each ablation, by its name.
Ratings = Mapping[str, Mapping[Trial, Rating]]

# What `compare_raters` may write.
COMPARISON_FILES = (
    "tables.md",
    "raters.json",
    "raters.png",
    "ratings.csv",
    "llm_requests.jsonl",
)


def compare_raters(
    rater_sets: Mapping[str, RaterSet],
    ablated: str | None,
    ablations: Mapping[str, RaterSet],
    trials: Sequence[Trial],
    dry: Sequence[str],
    folder: Path,
) -> Ratings:
    """Rate the trials, write and print the tables, and return the ratings.

    `ablations` are those of the rater named `ablated`. What the raters named in
    `dry` would send is written to llm_requests.jsonl instead.
    """
    ratings, left_out, requests = {}, {}, []
    for name, rater_set in rater_sets.items():
        if name in dry:
            requests += [*rater_set.dry_run([t.sample for t in trials])]
        else:
            ratings[name] = rate_trials(rater_set, trials)
    with_reference = [t for t in trials if t.condition == REFERENCE]
    for name, rater_set in ablations.items():
        if ablated in dry:
            requests += [*rater_set.dry_run([t.sample for t in with_reference])]
        else:
            left_out[name] = rate_trials(rater_set, with_reference)
    print(_write(ratings, left_out, folder))
    path = folder / "llm_requests.jsonl"
    path.unlink(missing_ok=True)
    if requests:
        lines = [json.dumps(r, ensure_ascii=False) + "\n" for r in requests]
        path.write_text("".join(lines), encoding="utf-8")
        logger.info(f"Sent nothing. {path.name} has the {len(lines)} requests.")
    return ratings


def _write(raters: Ratings, ablations: Ratings, folder: Path) -> str:
    """Write tables.md, raters.png, raters.json and ratings.csv.

    Return the tables.
    """
    for name in "raters.png", "ratings.csv":
        (folder / name).unlink(missing_ok=True)
    results = {"Raters": _by_part(raters), "Left out": _by_part(ablations)}
    write_json(folder / "raters.json", results)
    tables = [
        f"## {title}: {as_text(part)}\n\n"
        + markdown([{title: n, **report_cells(r)} for n, r in rows.items()])
        for title, parts in results.items()
        for part, rows in parts.items()
    ]
    text = "\n\n".join(tables) or "No rated utterances were held out."
    (folder / "tables.md").write_text(text + "\n", encoding="utf-8")

    # The parts that the ablations cover, less the groups within each task.
    plotted = [
        p for p in results["Left out"] or results["Raters"] if p.count(",") == 2
    ]
    panels = [
        {
            f"{title}: {part}": {
                name: report["balanced_accuracy"]
                for name, report in parts.get(part, {}).items()
                if report["clips"]
            }
            for title, parts in results.items()
            if parts
        }
        for part in plotted
    ]
    if panels:
        plot_intervals(panels, "Balanced accuracy (%)", folder / "raters.png")
    if rows := [
        _row(name, trial, rating)
        for name, ratings in raters.items()
        for trial, rating in ratings.items()
    ]:
        write_table(folder / "ratings.csv", rows)
    return text


def _by_part(ratings: Ratings) -> dict[str, dict[str, dict]]:
    parts: dict[str, dict[str, dict]] = {}
    for name, own in ratings.items():
        for part, report in reports(own):
            parts.setdefault(part, {})[name] = report
    return parts


def _row(rater: str, trial: Trial, rating: Rating) -> dict:
    utterance, measures = trial.utterance, trial.sample.measures.to_dict()
    return {
        "id": utterance.id,
        "split": trial.split,
        "task": utterance.task,
        "condition": trial.condition,
        "rater": rater,
        "level": None if utterance.level is None else LEVELS[utterance.level],
        "predicted": None if rating.level is None else LEVELS[rating.level],
        "error": rating.error,
        **{name: measures.get(name) for name in PAPER_MEASURES},
    }
