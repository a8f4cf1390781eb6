"""A model's scores beside the raters', as the table that is measured."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..corpus.rated_sentences import SCORE_KEYS, RatedSentence
from ..corpus.tables import write_table
from ..scale import BEST, PASS_MARK, WORD_SCORES

# Aspects besides `SCORE_KEYS`: a level of a scale, and 1 for a wrong word.
LEVEL, MARKED = "level", "marked"
ASPECTS = *SCORE_KEYS, LEVEL, MARKED
_COLUMNS = "id speaker group status aspect position rated predicted raters"
# The rubric rates wrong stress 5, and never less.
_LOWEST = {"word_stress": BEST / 2, MARKED: 1}


class Item(NamedTuple):
    """One aspect of one recording.

    Attributes
    ----------
    status : str
        "ok", or why the model refused the recording.
    aspect : str
        One of `ASPECTS`.
    rated, predicted : sequence
        A value for each phone, or each word, or the recording's one.
    raters : sequence of sequence
        For each of those, every rater's own value, if they are known.
    """

    id: str
    speaker: str
    group: str
    status: str
    aspect: str
    rated: Sequence[Any]
    predicted: Iterable[Any]
    raters: Sequence[Sequence[Any]] = ()


def prediction_table(items: Iterable[Item]) -> pd.DataFrame:
    """Return a row for each rated phone, word or recording.

    Example
    -------
    >>> item = Item("a", "ann", "", "ok", "phone", [2, 0], [1.9, 0.4])
    >>> prediction_table([item])[["id", "position", "rated", "predicted"]]
      id  position  rated  predicted
    0  a         0      2        1.9
    1  a         1      0        0.4
    """
    rows = [
        (*item[:5], position, rated, predicted, tuple(raters))
        for item in items
        for position, (rated, predicted, raters) in enumerate(
            zip(
                item.rated,
                item.predicted,
                item.raters or [()] * len(item.rated),
                strict=True,
            )
        )
    ]
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def write_predictions(path: Path, predictions: pd.DataFrame) -> None:
    """Write a `prediction_table` as a CSV, with spaces between the raters."""
    raters = [" ".join(map(str, own)) for own in predictions["raters"]]
    write_table(path, predictions.assign(raters=raters).to_dict("records"))


def sentence_items(
    sentences: Sequence[RatedSentence],
    scores: Mapping[str, Mapping[str, Any]],
    statuses: Mapping[str, str] | None = None,
) -> Iterator[Item]:
    """Give each aspect that a model scores of speechocean762's sentences.

    Arguments
    ---------
    sentences : sequence of RatedSentence
        A refused one gets the lowest score of each aspect.
    scores : mapping
        By id, what the model gave a sentence, laid out as its `ratings`.
    statuses : mapping or None
        By id, if they are not the sentences' own.
    """
    given = {aspect for own in scores.values() for aspect in own}
    for sentence in sentences:
        ratings, experts = dict(sentence.ratings), dict(sentence.experts)
        ratings[MARKED] = _wrong(ratings["word_accuracy"])
        experts[MARKED] = [_wrong(w) for w in experts.get("word_accuracy", ())]
        status = statuses[sentence.id] if statuses else sentence.status
        for aspect in filter(given.__contains__, ASPECTS):
            rated, raters = ratings[aspect], experts.get(aspect, [])
            lowest = [_LOWEST.get(aspect, 0)] * len(rated)
            yield Item(
                sentence.id,
                sentence.speaker,
                sentence.group,
                status,
                aspect,
                rated,
                map(float, scores.get(sentence.id, {}).get(aspect, lowest)),
                # Experts who expected other phones cannot be compared.
                raters if len(raters) == len(rated) else (),
            )


def word_scores(result: dict) -> dict[str, list[float]]:
    """Return what a result's `to_dict` gives its words.

    A word that was skipped or cut off has the lowest scores.
    """
    words = result.get("words", ())
    if not words:
        return {}
    scores = {MARKED: [float(w["verdict"] != "correct") for w in words]}
    if any(word.get("scores") for word in words):
        for name in WORD_SCORES:
            lowest = _LOWEST.get(aspect := f"word_{name}", 0)
            scores[aspect] = [
                (word["scores"] or {}).get(name, lowest) for word in words
            ]
    elif "score" in words[0]:
        scores["word_accuracy"] = [word["score"] or 0 for word in words]
    return scores


def _wrong(accuracies: Iterable[float]) -> list[float]:
    return [float(accuracy < PASS_MARK) for accuracy in accuracies]
