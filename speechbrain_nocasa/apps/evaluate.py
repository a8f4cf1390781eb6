"""`nocasa evaluate`: how far any model agrees with a corpus's raters."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ..corpus.rated_sentences import PHONE, RatedSentence
from ..corpus.speechocean762 import read_sentences, resplit, with_stress
from ..corpus.tables import Row, refuse
from ..errors import InputError
from ..evaluation.agreement import agreement_by_group, agreement_tables
from ..evaluation.predictions import (
    Item,
    prediction_table,
    sentence_items,
    word_scores,
)
from ..inference.fluency import FluencyScorer
from ..inference.loading import AnyScorer, ModelChoice
from ..inference.scorer_set import ScorerSet, open_scorers
from ..metrics import figures_of
from ..results import DEFAULT_STRICTNESS
from ..scale import BEST
from ..text.english.arpabet import ARPABET
from .batch.entries import check_rows, rating_scorer, score_entries
from .rated_table import RatedTable, read_rated_rows
from .ratings import Ratings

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
        items, notes = _of_corpus(sentences, scorer, from_text, strictness)
        scale = None
    elif speakers or from_text:
        raise InputError("--speakers and --from-text are for speechocean762")
    else:
        rows = read_rated_rows(path)
        name, chosen = _choose([r.cells["split"] for r in rows], split, path)
        rows = [rows[index] for index in chosen]
        items, notes, ratings = _of_table(rows, path, _open(model), strictness)
        scale = ratings.scale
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


def _of_table(
    rows: list[Row], path: Path, scorers: ScorerSet, strictness: float
) -> tuple[list[Item], list[str], Ratings]:
    entries = [*check_rows(rows, path, scorers)]
    table = RatedTable(rows, entries, Ratings(rating_scorer(entries), True))
    results = []
    with tqdm(desc="Scoring", total=len(entries), unit="row") as bar:
        for first in range(0, len(entries), _AT_A_TIME):
            some = entries[first : first + _AT_A_TIME]
            results += score_entries(some, strictness)
            bar.update(len(some))
    notes = table.notes + _refusals([e.place for e in entries], results)
    return [*table.items(results)], notes, table.ratings


def _of_corpus(
    sentences: list[RatedSentence],
    scorer: AnyScorer,
    from_text: bool,
    strictness: float,
) -> tuple[list[Item], list[str]]:
    ratings, results = Ratings(scorer, True), []
    with_phones = not from_text and _reads_arpabet(scorer)
    with tqdm(desc="Scoring", total=len(sentences), unit="sentence") as bar:
        for first in range(0, len(sentences), _AT_A_TIME):
            some = sentences[first : first + _AT_A_TIME]
            takes, texts = [s.audio for s in some], [s.text for s in some]
            if isinstance(scorer, FluencyScorer):
                results += [
                    r.to_dict() for r in scorer.score_batch(takes, texts)
                ]
            else:
                phones = [*map(with_stress, some)] if with_phones else None
                scored = scorer.score_batch(takes, texts, phones, strictness)
                results += [result.to_dict() for result in scored]
            bar.update(len(some))
    notes = _refusals([s.place for s in sentences], results)
    return corpus_items(sentences, results, ratings, with_phones), notes


def corpus_items(
    sentences: Sequence[RatedSentence],
    results: Sequence[dict],
    ratings: Ratings,
    with_phones: bool = False,
) -> list[Item]:
    """Pair speechocean762's ratings with results, as `to_dict` gives them."""
    scores, statuses = {}, {}
    for sentence, result in zip(sentences, results, strict=True):
        own = word_scores(result)
        own |= {
            name: [score]
            for name, score in result.get("scores", {}).items()
            if not ratings.scale
        }
        # A scale of levels is stretched over the corpus's 0 to 10.
        if (value := ratings.of_result(result)) is not None:
            aspect = "fluency" if ratings.is_fluency else "total"
            own[aspect] = [BEST * ratings.share(value)]
        if "words" in result and len(result["words"]) != len(sentence.phones):
            raise InputError(
                f"{sentence.place}: the model reads another number of words"
            )
        if with_phones and own:
            own[PHONE] = _every_phone(sentence, result)
        scores[sentence.id], statuses[sentence.id] = own, result["status"]
    return [*sentence_items(sentences, scores, statuses)]


def _every_phone(sentence: RatedSentence, result: dict) -> list[float]:
    """A word that the recording cuts off has no units, and gets 0."""
    return [
        score
        for phones, word in zip(sentence.phones, result["words"], strict=True)
        for score in [u["score"] for u in word["units"]] or [0] * len(phones)
    ]


def _reads_arpabet(scorer: AnyScorer) -> bool:
    if isinstance(scorer, FluencyScorer):
        return False
    network, intake, *_ = scorer._model
    units = intake.vocabulary.units
    return network.gives_feedback and units.keys() >= ARPABET.units.keys()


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
