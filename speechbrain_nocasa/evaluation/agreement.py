"""How a multi-level scorer's run agrees with the experts."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..corpus.rated_sentences import SCORE_KEYS, RatedSentence
from ..corpus.tables import write_table
from ..metrics import (
    MIN_SPEAKERS,
    correlation_metrics,
    format_figure,
    moments,
    with_intervals,
)
from ..scale import SENTENCE_SCORES
from ..storage.files import write_json
from .table import markdown

logger = logging.getLogger(__name__)

Predictions = Mapping[str, Mapping[str, np.ndarray]]

# What `write_agreement` may write.
AGREEMENT_FILES = (
    "metrics.json",
    "tables.md",
    "predictions_dev.csv",
    "predictions_test.csv",
)


def write_agreement(
    splits: Mapping[str, Sequence[RatedSentence]],
    predictions: Predictions,
    folder: Path,
) -> dict[str, dict]:
    """Write the predictions, metrics and tables, and return the metrics."""
    metrics: dict[str, dict] = {}
    for split in "dev", "test":
        table = folder / f"predictions_{split}.csv"
        table.unlink(missing_ok=True)
        if usable := [s for s in splits[split] if s.id in predictions]:
            write_table(table, [_row(s, predictions[s.id]) for s in usable])
            metrics |= _reports(split, usable, predictions)
    write_json(folder / "metrics.json", metrics)
    tables = agreement_tables(metrics)
    (folder / "tables.md").write_text(tables + "\n", encoding="utf-8")
    logger.info(f"Agreement with the experts:\n{tables}")
    return metrics


def agreement_tables(metrics: Mapping[str, dict]) -> str:
    """Return a table for each split and metric, with a row for each score."""
    tables = []
    for split in dict.fromkeys(name.partition(",")[0] for name in metrics):
        own = {n: r for n, r in metrics.items() if n.startswith(split)}
        for metric in "Pearson", "MSE":
            rows = [
                {metric: key.replace("_", " ")}
                | {
                    name: format_figure(figure, report[figure])
                    for name, report in own.items()
                    if (figure := f"{key}_{metric}") in report
                }
                for key in SCORE_KEYS
                if f"{key}_{metric}" in metrics[split]
            ]
            tables.append(markdown(rows))
        tables.append(
            f"{metrics[split]['clips']} sentences. Brackets are 95% intervals "
            f"over speakers, or with under {MIN_SPEAKERS}\nover clips. One "
            "expert is measured against the mean of the others."
        )
    return "\n\n".join(tables)


def _reports(
    split: str, sentences: Sequence[RatedSentence], predictions: Predictions
) -> Iterator[tuple[str, dict]]:
    groups = {split: sentences} | {
        f"{split}, {group}": [s for s in sentences if s.group == group]
        for group in sorted({s.group for s in sentences} - {""})
    }
    for name, members in groups.items():
        sums = {
            key: [
                moments(s.ratings[key], predictions[s.id][key]) for s in members
            ]
            for key in predictions[members[0].id]
        }
        yield name, _report(sums, members)
    sums = {
        key: [_one_expert(s.experts.get(key, [])) for s in sentences]
        for key in SCORE_KEYS
        if any(s.experts.get(key) for s in sentences)
    }
    if sums:
        yield f"{split}, one expert", _report(sums, sentences)


def _one_expert(ratings: list[list[float]]) -> np.ndarray:
    own = [mark for marks in ratings for mark in marks]
    others = [
        (sum(marks) - mark) / max(len(marks) - 1, 1)
        for marks in ratings
        for mark in marks
    ]
    return moments(others, own)


def _report(sums: dict[str, list], sentences: Sequence[RatedSentence]) -> dict:
    def measure(totals: np.ndarray) -> dict[str, np.ndarray]:
        return {
            f"{key}_{name}": value
            for index, key in enumerate(sums)
            for name, value in correlation_metrics(
                totals[..., index, :]
            ).items()
        }

    counts = np.stack([*sums.values()], 1)
    return with_intervals(measure, counts, [s.speaker for s in sentences])


def _row(sentence: RatedSentence, predicted: Mapping[str, np.ndarray]) -> dict:
    row: dict = {
        "id": sentence.id,
        "speaker": sentence.speaker,
        "text": sentence.text,
        "phones": " | ".join(map(" ".join, sentence.phones)),
    }
    for key in dict.fromkeys([*SENTENCE_SCORES, *predicted]):
        row[key] = " ".join(f"{value:g}" for value in sentence.ratings[key])
        row[f"predicted_{key}"] = " ".join(f"{v:.4f}" for v in predicted[key])
    return row
