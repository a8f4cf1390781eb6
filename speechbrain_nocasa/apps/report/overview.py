"""What a class's results add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..words import graded_words
from .card import key_words

_EXAMPLES = 3


@dataclass
class MistakeCount:
    """How one sound, or one word, went.

    Attributes
    ----------
    tries, misses : int
        How often it was to be said, and was not.
    pupils, words, heard : Counter
        Who missed it, in which words, and what was said in its place.
    """

    tries: int = 0
    misses: int = 0
    key_word: str = ""
    pupils: Counter[str] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)
    heard: Counter[str] = field(default_factory=Counter)

    @property
    def examples(self) -> list[str]:
        """The words in which it was missed most."""
        return [word for word, _ in self.words.most_common(_EXAMPLES)]


class MistakeCounts:
    """Counts missed sounds, or missed words where sounds are not the point.

    Attributes
    ----------
    has_sounds : bool
        Whether any sound has been counted.
    """

    def __init__(self) -> None:
        self.has_sounds = False
        self._all: defaultdict[str, MistakeCount] = defaultdict(MistakeCount)

    def add(self, result: dict, pupil: str) -> None:
        """Count one result."""
        examples = key_words(result)
        self.has_sounds |= any(map(_counts_sounds, result.get("words", ())))
        for name, word, is_missed, heard in _attempts(result):
            mistake = self._all[name]
            mistake.tries += 1
            mistake.key_word = examples.get(name, "")
            if is_missed:
                mistake.misses += 1
                mistake.pupils[pupil] += 1
                mistake.words[word] += 1
                mistake.heard[heard] += 1

    def worst(self, count: int) -> list[tuple[str, MistakeCount]]:
        """Return those missed most, by share and number together.

        The count alone would list whatever is common, and the share alone
        whatever is rare.
        """
        missed = [item for item in self._all.items() if item[1].misses]
        return sorted(missed, key=lambda m: -(m[1].misses ** 2) / m[1].tries)[
            :count
        ]


def doubts(result: dict) -> list[str]:
    """Return why a teacher should listen to a recording, if at all."""
    if result["status"] != "ok":
        return [result["message"]]
    return result.get("review_reasons", [])


def _counts_sounds(word: dict) -> bool:
    """Where spelling gives the sounds, whole words are judged more surely."""
    units = word.get("units", ())
    return bool(units) and not any(unit.get("letters") for unit in units)


def _attempts(result: dict) -> Iterator[tuple[str, str, bool, str]]:
    for word in graded_words(result):
        text = word["text"].lower()
        if word["verdict"] == "unrecorded":
            continue
        if not _counts_sounds(word):
            yield text, text, word["verdict"] != "correct", ""
        # A skipped word says nothing about its sounds.
        elif word["verdict"] != "skipped":
            for unit in word["units"]:
                is_missed = unit["verdict"] != "correct"
                yield unit["unit"], text, is_missed, unit["heard"] or ""
