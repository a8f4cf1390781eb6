"""A result's text, cut into the pieces that a card marks."""

import re
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from ...feedback.notes import Note, marked_text, notes_between_words
from ...feedback.word_notes import letters_of, units_at_fault, word_grade
from ...scale import BEST, PASS_MARK

# What clings to the word before, the space, and what clings to the next.
_GAP = re.compile(r"(\S*)(.*\s|)(\S*)", re.DOTALL)


class MarkedWord(NamedTuple):
    """A word, with all that goes before it and must stay on its line.

    Attributes
    ----------
    word : dict
        As in the result.
    grade : str
        What colours it.
    score : int or None
        As shown.
    letters : list of (str, bool)
        Its text in runs, and whether each is at fault.
    space, opening, closing : str
        The space before it, and the punctuation on each side.
    then : list of Note
        What was added after it, and any long pause.
    """

    word: dict
    grade: str
    score: int | None
    letters: list[tuple[str, bool]]
    space: str
    opening: str
    closing: str
    then: list[Note]


class MarkedText(NamedTuple):
    """The notes before the first word, the words, and any text left over."""

    first: list[Note]
    words: list[MarkedWord]
    rest: str


def mark_words(result: dict) -> MarkedText:
    """Cut the text up, so that all of it is shown as it was typed."""
    text, words = marked_text(result), result.get("words", ())
    if not words:
        return MarkedText([], [], text)
    notes = defaultdict(list)
    for note in notes_between_words(result):
        notes[note.word].append(note)
    starts = [*(word["offset"] for word in words), len(text)]
    ends = [0, *(word["offset"] + len(word["text"]) for word in words)]
    gaps = [_split(text[a:b]) for a, b in zip(ends, starts, strict=True)]
    gaps[0] = _split(" " + text[: starts[0]])
    marked = [
        MarkedWord(
            word,
            word_grade(word),
            _shown_score(word),
            _letters(word),
            *gaps[index][1:],
            gaps[index + 1][0],
            notes[index],
        )
        for index, word in enumerate(words)
    ]
    return MarkedText(notes[-1], marked, "".join(gaps[-1][1:]).rstrip())


def _split(gap: str) -> tuple[str, str, str]:
    closing, space, opening = _GAP.findall(gap)[0]
    return closing, space, opening


def _shown_score(word: dict) -> int | None:
    if word.get("start") is None or word.get("score") is None:
        return None
    # A wrong word must not be rounded up to a pass.
    is_failed = word["score"] < PASS_MARK
    return min(round(word["score"]), PASS_MARK - 1 if is_failed else BEST)


def _letters(word: dict) -> list[tuple[str, bool]]:
    at_fault = {
        index
        for place in units_at_fault(word)
        for index in letters_of(word, place) or ()
    }
    runs = groupby(enumerate(word["text"]), lambda pair: pair[0] in at_fault)
    return [("".join(c for _, c in run), is_wrong) for is_wrong, run in runs]
