"""The ratings of a user's table: by aspect, by rater, and of single words."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..corpus import clip_fields, speaker_key
from ..corpus.tables import Row, read_table, refuse
from ..errors import InputError
from ..evaluation.predictions import MARKED, Item, word_scores
from ..scale import SENTENCE_SCORES
from ..text.prompts import typed_words
from .batch.entries import COLUMNS, Entry, rating_scorer
from .ratings import Ratings

_RATERS = [f"rater {number}" for number in range(1, 10)]
_ASPECTS = [name for name in SENTENCE_SCORES if name != "total"]
_WRONG = "wrong words"
_RATED = "score", *_RATERS, *_ASPECTS, _WRONG


def read_rated_rows(table: Path) -> list[Row]:
    """Read a table as a batch does, with the columns of its ratings."""
    rows = read_table(table, ["audio"], [*COLUMNS, "split", "group", *_RATED])
    if not any(row.cells[name] for row in rows for name in _RATED):
        raise InputError(
            f"{table} has no ratings: give it a column 'score', or 'rater 1', "
            f"'rater 2' and so on, or {_WRONG!r}"
        )
    return [
        Row(row.place, row.cells | {"split": clip_fields(row, table)["split"]})
        for row in rows
    ]


class RatedTable:
    """Checks a table's ratings before scoring, and pairs them with results.

    Attributes
    ----------
    ratings : Ratings
        The model's scale.
    notes : list of str
        Which marks were left out.
    """

    def __init__(self, rows: Sequence[Row], entries: Sequence[Entry]) -> None:
        self.ratings = ratings = Ratings(rating_scorer(entries), by_words=True)
        self._rows = [*zip(rows, entries, strict=True)]
        self._marks_words = any(row.cells[_WRONG] for row in rows)
        refuse(
            [
                f"{row.place}: {fault}"
                for row, entry in self._rows
                for fault in filter(None, [entry.fault, _unknown_words(row)])
            ]
        )
        cells = [row.cells[n] for row in rows for n in ("score", *_RATERS)]
        self.notes = ratings.describe_omitted(cells)
        is_rated = any(ratings.of_cell(cell) is not None for cell in cells)
        if self.notes and not (is_rated or self._marks_words):
            raise InputError(
                f"the table's ratings are not {ratings.expected}, as the "
                "model's are. docs/adapting.md teaches it another scale."
            )

    def items(self, results: Sequence[dict]) -> Iterator[Item]:
        """Give each rating with its prediction, given each row's result."""
        ratings = self.ratings
        given = {name for r in results for name in r.get("scores", ())}
        has_verdicts = any("words" in result for result in results)
        for (row, entry), result in zip(self._rows, results, strict=True):
            cells, speaker = row.cells, speaker_key(row.cells["speaker"])
            clip = entry.cells["id"], speaker, cells["group"], result["status"]
            marks = [ratings.of_cell(cells[name]) for name in _RATERS]
            raters = [mark for mark in marks if mark is not None]
            rated = ratings.of_cell(cells["score"])
            if raters and not cells["score"]:
                agree = (
                    statistics.median_low if ratings.scale else statistics.mean
                )
                rated = agree(raters)
            if rated is not None:
                yield Item(*clip, *ratings.pair(rated, result, raters))
            for aspect in filter(given.__contains__, _ASPECTS):
                if (rated := ratings.of_cell(cells[aspect])) is not None:
                    score = result.get("scores", {}).get(aspect, 0)
                    yield Item(*clip, aspect, [rated], [score])
            if self._marks_words and has_verdicts and entry.prompt:
                yield Item(*clip, MARKED, *_marked(row, result))


def _words(text: str) -> list[str]:
    return [word.casefold() for _, word in typed_words(text)]


def _listed(row: Row) -> set[str]:
    return {*_words(row.cells[_WRONG].replace(",", " ").replace(";", " "))}


def _unknown_words(row: Row) -> str:
    unknown = sorted(_listed(row) - {*_words(row.cells["text"])})
    return f"the text has no word {unknown[0]!r}" if unknown else ""


def _marked(row: Row, result: dict) -> tuple[list[int], list[float]]:
    """No word of a refused recording is credited."""
    words = [word["text"].casefold() for word in result.get("words", ())]
    words, wrong = words or _words(row.cells["text"]), _listed(row)
    marked = word_scores(result).get(MARKED, [1] * len(words))
    return [int(word in wrong) for word in words], marked
