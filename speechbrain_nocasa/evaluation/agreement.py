"""How far a model agrees with raters, and how far they do with each other."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus.rated_sentences import RatedSentence
from ..corpus.tables import write_table
from ..metrics import (
    MIN_SPEAKERS,
    confusion_matrices,
    confusion_pearson,
    correlation_metrics,
    detection_metrics,
    figures_of,
    format_figure,
    moments,
    quadratic_kappa,
    rating_metrics,
    with_intervals,
)
from ..scale import SENTENCE_SCORES, Scale
from ..storage.files import write_json
from .predictions import (
    ASPECTS,
    LEVEL,
    MARKED,
    prediction_table,
    sentence_items,
)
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
# What a part's name may end in. Two are measured against the other experts.
_ONE_EXPERT, _AS_EXPERT = ", one expert", ", model as one expert"
_SCORED = ", not refused"
_MARKS = Scale([0, 1])


def measure_agreement(
    predictions: pd.DataFrame, scale: Scale | None = None
) -> dict:
    """Return each aspect's figures, with intervals, and the count refused.

    Arguments
    ---------
    predictions : pandas.DataFrame
        As `prediction_table` gives it.
    scale : Scale or None
        The levels, if it has that aspect.

    Example
    -------
    >>> from .predictions import Item
    >>> item = Item("a", "", "", "ok", "phone", [0, 2], [1, 2])
    >>> measure_agreement(prediction_table([item]))["phone_MSE"]["value"]
    0.5
    """
    report: dict = {}
    for aspect in ASPECTS:
        if len(rows := predictions[predictions["aspect"] == aspect]):
            report |= _measure(rows, aspect, _scale_of(aspect, scale))
    clips = predictions.drop_duplicates("id")
    refused = int((clips["status"] != "ok").sum())
    return report | {"clips": len(clips), "refused": refused}


def agreement_by_group(
    name: str, predictions: pd.DataFrame, scale: Scale | None = None
) -> dict[str, dict]:
    """Return `measure_agreement` of a set of recordings, and of its parts.

    Each group is a part. Where there are several raters, so are each rater
    against the mean of the others, and the model against those same means.
    """
    parts = dict(_parts(name, predictions, scale))
    return {
        part: measure_agreement(rows, scale)
        for part, rows in parts.items()
        if len(rows)
    }


def agreement_tables(metrics: Mapping[str, dict]) -> str:
    """Return Markdown tables of what `agreement_by_group` gave."""
    blocks = []
    for name in dict.fromkeys(part.partition(",")[0] for part in metrics):
        own = {
            part: report
            for part, report in metrics.items()
            if part.partition(",")[0] == name
        }
        blocks += [*_model_tables(own), *_expert_table(own), _note(own[name])]
    return "\n\n".join(blocks)


def write_agreement(
    splits: Mapping[str, Sequence[RatedSentence]],
    predictions: Predictions,
    folder: Path,
) -> dict[str, dict]:
    """Write a run's predictions, metrics and tables, and return the metrics."""
    metrics: dict[str, dict] = {}
    for split in "dev", "test":
        table = folder / f"predictions_{split}.csv"
        table.unlink(missing_ok=True)
        if usable := [s for s in splits[split] if s.id in predictions]:
            write_table(table, [_row(s, predictions[s.id]) for s in usable])
            items = sentence_items(splits[split], predictions)
            metrics |= agreement_by_group(split, prediction_table(items))
    write_json(folder / "metrics.json", metrics)
    tables = agreement_tables(metrics)
    (folder / "tables.md").write_text(tables + "\n", encoding="utf-8")
    logger.info(f"Agreement with the experts:\n{tables}")
    return metrics


def _scale_of(aspect: str, scale: Scale | None) -> Scale | None:
    return {LEVEL: scale, MARKED: _MARKS}.get(aspect)


def _measure(rows: pd.DataFrame, aspect: str, scale: Scale | None) -> dict:
    clips, _ = pd.factorize(rows["id"])
    rated, predicted = (
        rows[column].map(partial(_number, scale)).to_numpy()
        for column in ("rated", "predicted")
    )
    if scale:
        counts = confusion_matrices(rated, predicted, len(scale), clips)
    else:
        counts = np.array(
            [
                [*moments(rated[own], predicted[own])]
                + [np.abs(rated[own] - predicted[own]).sum()]
                for own in rows.groupby(clips).indices.values()
            ]
        )
    speakers = rows.drop_duplicates("id")["speaker"].tolist()
    return with_intervals(partial(_figures, aspect, scale), counts, speakers)


def _number(scale: Scale | None, value: object) -> float:
    return scale.rank(str(value)) if scale else float(str(value))


def _figures(aspect: str, scale: Scale | None, sums: np.ndarray) -> dict:
    if not scale:
        figures = correlation_metrics(sums[..., :-1])
        figures["MAE"] = sums[..., -1] / sums[..., 0]
    elif aspect == MARKED:
        figures = detection_metrics(sums)
    else:
        return rating_metrics(sums, scale.values) | {
            "QWK": quadratic_kappa(sums),
            "Pearson": confusion_pearson(sums, scale.values),
        }
    return {f"{aspect}_{name}": value for name, value in figures.items()}


def _parts(
    name: str, predictions: pd.DataFrame, scale: Scale | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    groups = {name: predictions} | {
        f"{name}, {group}": rows
        for group, rows in predictions.groupby("group")
        if group
    }
    yield from groups.items()
    if not (is_scored := predictions["status"] == "ok").all():
        yield name + _SCORED, predictions[is_scored]
    for part, rows in groups.items():
        rows = rows[rows["raters"].map(len) > 1]
        others = [
            [*_others(marks, _scale_of(aspect, scale))]
            for aspect, marks in zip(
                rows["aspect"], rows["raters"], strict=True
            )
        ]
        each = rows.assign(rated=pd.Series(others, rows.index, object))
        each = each.explode(["rated", "raters"])
        yield part + _AS_EXPERT, each
        yield (
            part + _ONE_EXPERT,
            each.assign(predicted=each["raters"], status="ok"),
        )


def _others(marks: Sequence, scale: Scale | None) -> Iterator:
    """Give, for each rater, the mean of the others, or the level nearest it."""
    numbers = [_number(scale, mark) for mark in marks]
    for own in numbers:
        mean = (sum(numbers) - own) / (len(numbers) - 1)
        yield scale.levels[round(mean)] if scale else mean


def _model_tables(parts: Mapping[str, dict]) -> Iterator[str]:
    """Pearson and MSE have a table each, as papers give them."""
    tables: dict[str, dict[str, dict[str, str]]] = {}
    for part, report in parts.items():
        if part.endswith((_ONE_EXPERT, _AS_EXPERT)):
            continue
        for name, figure in figures_of(report).items():
            label, _, title = name.rpartition("_")
            if label and title == "MAE":
                continue
            if not label or title not in ("Pearson", "MSE"):
                label, title = name, "Measure"
            row = tables.setdefault(title, {}).setdefault(
                label, {title: label.replace("_", " ")}
            )
            row[part] = format_figure(name, figure)
    return (markdown([*rows.values()]) for rows in tables.values())


def _expert_table(parts: Mapping[str, dict]) -> Iterator[str]:
    groups = [
        p.removesuffix(_AS_EXPERT) for p in parts if p.endswith(_AS_EXPERT)
    ]
    if not groups:
        return
    yield markdown(
        [
            {
                "Against the other experts": name.replace("_", " "),
                "Speakers": group,
                "Model": format_figure(name, parts[group + _AS_EXPERT][name]),
                "One expert": format_figure(
                    name, parts[group + _ONE_EXPERT][name]
                ),
            }
            for name in figures_of(parts[groups[0] + _AS_EXPERT])
            if name.endswith(("Pearson", "QWK", "UAR", "precision", "recall"))
            for group in groups
            if name in parts[group + _AS_EXPERT]
        ]
    )


def _note(report: dict) -> str:
    note = f"{report['clips']} recordings"
    if refused := report.get("refused"):
        note += f": {refused} refused, and counted as the lowest score"
    return (
        f"{note}.\nBrackets are 95% intervals over speakers, or with under "
        f"{MIN_SPEAKERS} over recordings."
    )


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
