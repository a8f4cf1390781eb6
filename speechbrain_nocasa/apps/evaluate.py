"""`nocasa evaluate`: how far any model agrees with a corpus's raters."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ..corpus.rated_sentences import RatedSentence
from ..corpus.speechocean762 import read_sentences, resplit
from ..corpus.tables import refuse
from ..errors import InputError
from ..evaluation.agreement import agreement_by_group, agreement_tables
from ..evaluation.predictions import (
    prediction_table,
)
from ..inference.loading import AnyScorer, ModelChoice
from ..inference.scorer_set import ScorerSet, open_scorers
from ..metrics import figures_of
from ..results import DEFAULT_STRICTNESS
from .batch.entries import check_rows, score_entries
from .rated_corpus import corpus_items, reads_arpabet, score_sentences
from .rated_table import RatedTable, read_rated_rows

_AT_A_TIME = 32


@dataclass(frozen=True)
class Evaluation:
    """A model's predictions, and their agreement with the raters.

    Printing it gives the tables that the command prints.

    Attributes
    ----------
    predictions : pandas.DataFrame
        A row for each rated phone, word or recording.
    metrics : dict
        For all the recordings and for each part of them, figures by name.
    notes : tuple of str
        What was refused or left out, and why.
    """

    predictions: pd.DataFrame
    metrics: dict[str, dict]
    notes: tuple[str, ...] = ()

    @property
    def figures(self) -> pd.DataFrame:
        """The `value`, `low` and `high` of each figure, by part and name."""
        rows = {
            (part, name): figure
            for part, report in self.metrics.items()
            for name, figure in figures_of(report).items()
        }
        return pd.DataFrame.from_dict(rows, "index")

    def __str__(self) -> str:
        return "\n".join([agreement_tables(self.metrics), *self.notes])


def evaluate(
    data: str | os.PathLike,
    model: str | os.PathLike | AnyScorer | ModelChoice | None = None,
    *,
    split: str | None = None,
    speakers: str | os.PathLike | None = None,
    from_text: bool = False,
    strictness: float = DEFAULT_STRICTNESS,
) -> Evaluation:
    """Score rated recordings, and measure the agreement with their raters.

    A recording that the model refuses counts as the lowest score.

    Arguments
    ---------
    data : path
        A rated table, or the folder of speechocean762.
    model : path, hub id, scorer or None
        By default, the shipped model of each row's language.
    split : str or None
        "train", "dev", "test" or "all". By default test, if there is one.
    speakers : path or None
        For speechocean762, a table of speaker and split in place of its own.
    from_text : bool
        For speechocean762, whether to score against the dictionary's phones,
        as users do, and not the corpus's. Phones are then not measured.
    strictness : float
        From 0 to 1, how readily a word is marked wrong.

    Example
    -------
    >>> evaluation = evaluate("ratings.csv")  # doctest: +SKIP
    >>> evaluation.predictions.groupby("speaker").size()  # doctest: +SKIP
    """
    path = Path(data).expanduser()
    if path.is_dir():
        sentences = read_sentences(path)
        if speakers:
            sentences = resplit(sentences, Path(speakers))
        name, chosen = _choose([s.split for s in sentences], split, path)
        sentences = [sentences[index] for index in chosen]
        refuse([f"{s.place}: {m}" for s in sentences for m in _faults(s)])
        scorer = _open(model).default
        with_phones = not from_text and reads_arpabet(scorer)
        results = _in_steps(
            lambda some: score_sentences(some, scorer, with_phones, strictness),
            sentences,
        )
        items = corpus_items(sentences, results, scorer, with_phones)
        scale, notes = None, _refusals([s.place for s in sentences], results)
    elif speakers or from_text:
        raise InputError("--speakers and --from-text are for speechocean762")
    else:
        rows = read_rated_rows(path)
        name, chosen = _choose([r.cells["split"] for r in rows], split, path)
        rows = [rows[index] for index in chosen]
        entries = [*check_rows(rows, path, _open(model))]
        table = RatedTable(rows, entries)
        results = _in_steps(lambda e: score_entries(e, strictness), entries)
        items, scale = [*table.items(results)], table.ratings.scale
        notes = table.notes + _refusals([row.place for row in rows], results)
    predictions = prediction_table(items)
    if predictions.empty:
        raise InputError(
            "\n  ".join(["the model scored nothing that is rated", *notes])
        )
    metrics = agreement_by_group(name, predictions, scale)
    return Evaluation(predictions, metrics, tuple(notes))


def _open(model: object) -> ScorerSet:
    if isinstance(model, AnyScorer):
        return ScorerSet(model)
    if not isinstance(model, ModelChoice):
        model = ModelChoice(None if model is None else str(model))
    return open_scorers(model, ModelChoice.open)


def _choose(
    splits: Sequence[str], split: str | None, path: Path
) -> tuple[str, list[int]]:
    name = split or ("test" if "test" in splits else "all")
    chosen = [n for n, own in enumerate(splits) if name in (own, "all")]
    if not chosen:
        raise InputError(f"{path} has no {name} recordings")
    return name, chosen


def _faults(sentence: RatedSentence) -> list[str]:
    is_there = os.path.isfile(sentence.audio)
    return sentence.mistakes() + [f"no such file: {sentence.audio}"] * (
        not is_there
    )


def _in_steps(score: Callable[[list], list[dict]], rows: list) -> list[dict]:
    results = []
    with tqdm(desc="Scoring", total=len(rows), unit="recording") as bar:
        for first in range(0, len(rows), _AT_A_TIME):
            results += score(rows[first : first + _AT_A_TIME])
            bar.update(len(results) - first)
    return results


def _refusals(places: Sequence[str], results: Sequence[dict]) -> list[str]:
    refused = pd.DataFrame(
        [
            (place, result["message"])
            for place, result in zip(places, results, strict=True)
            if result["status"] != "ok"
        ],
        columns=["place", "message"],
    )
    return [
        f"Refused {len(own)}, such as {own['place'].iloc[0]}: {message}"
        for message, own in refused.groupby("message", sort=False)
    ]
