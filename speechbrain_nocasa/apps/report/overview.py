"""What a class's results add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from .card import key_words, marked_words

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
    """Counts missed sounds, or for fluency results missed words."""

    def __init__(self) -> None:
        self._all: defaultdict[str, MistakeCount] = defaultdict(MistakeCount)

    def add(self, result: dict, pupil: str) -> None:
        """Count one result."""
        examples = key_words(result)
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
    if result.get("transcript_failed"):
        return ["the words could not be made out"]
    if (
        "level" in result
        and max(result.get("probabilities", {0: 1}).values()) < 0.6
    ):
        return ["it is between two levels"]
    return result.get("review_reasons", [])


def _attempts(result: dict) -> Iterator[tuple[str, str, bool, str]]:
    for word in marked_words(result):
        text = word["text"].lower()
        if "units" not in word:
            yield text, text, word["grade"] != "good", ""
        # A skipped word says nothing about its sounds.
        elif word["grade"] != "skipped":
            for unit in word["units"]:
                is_missed = unit["verdict"] != "correct"
                yield unit["unit"], text, is_missed, unit["heard"] or ""
