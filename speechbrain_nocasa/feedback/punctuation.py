"""Where a prompt lets its reader pause, and where the reader did."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from ..results import Pause, WordFeedback
from ..text.prompts import Word

_LONG_PAUSE = 0.5


class Break(IntEnum):
    """What the punctuation after a word ends."""

    NONE, PHRASE, SENTENCE = range(3)


_MARKS = {
    Break.SENTENCE: re.compile(r"[.!?…।。؟]|\n\s*\n"),
    Break.PHRASE: re.compile(r"[,;:()—–،、\n]|\s-\s"),
}


def find_breaks(prompt: str, words: Sequence[Word]) -> list[Break]:
    """Return the break after each word.

    Example
    -------
    >>> words = [Word("Yes", 0, ()), Word("I", 5, ()), Word("do", 7, ())]
    >>> [kind.name for kind in find_breaks("Yes, I do", words)]
    ['PHRASE', 'NONE', 'SENTENCE']
    """
    breaks = []
    for word, following in zip(words, words[1:], strict=False):
        between = prompt[word.offset + len(word.text) : following.offset]
        found = (kind for kind, mark in _MARKS.items() if mark.search(between))
        breaks.append(next(found, Break.NONE))
    return [*breaks, Break.SENTENCE]


def place_pauses(
    pauses: Sequence[Pause],
    words: Sequence[WordFeedback],
    breaks: Sequence[Break],
) -> tuple[Pause, ...]:
    """Give each pause its word, and say whether it is out of place."""
    starts = {n: w.start for n, w in enumerate(words) if w.start is not None}
    indices = [-1, *starts, len(words)]
    counts = np.searchsorted(
        [*starts.values()], [pause.start for pause in pauses]
    )
    return tuple(
        replace(
            pause,
            after=indices[count],
            is_hesitation=bool(count and round(pause.seconds, 2) >= _LONG_PAUSE)
            and not any(breaks[indices[count] : indices[count + 1]]),
        )
        for pause, count in zip(pauses, counts.tolist(), strict=True)
    )
