"""The mistakes that keep coming up, each with the cases that show it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ...feedback.sound_names import SoundName, has_ipa_phones, sound_name
from ...feedback.word_notes import is_another_word

# Fewer would be one pupil's habit, or the model's own mistakes.
LEAST_CASES, LEAST_PUPILS = 3, 2
_LEAST_FOR_A_PUPIL = 2


class Case(NamedTuple):
    """A word in which a mistake was made, and where it can be heard."""

    word: str
    row: int
    start: float | None
    end: float | None


@dataclass
class Pattern:
    """A word that is misread, or a sound that is `heard` as one other or none.

    Attributes
    ----------
    tries : int
        How often it was to be said.
    cases : dict
        By the number of each pupil who made the mistake.
    """

    target: str | SoundName
    heard: SoundName | None = None
    tries: int = 0
    cases: defaultdict[int, list[Case]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @property
    def count(self) -> int:
        """How many cases there are."""
        return sum(map(len, self.cases.values()))


class Patterns:
    """Gathers the mistakes that are made in one language."""

    def __init__(self) -> None:
        self._tries: Counter[str | SoundName] = Counter()
        self._all: dict[tuple, Pattern] = {}

    @property
    def has_sounds(self) -> bool:
        """Whether any sound has been counted."""
        return any(isinstance(target, SoundName) for target in self._tries)

    def add(self, result: dict, row: int, pupil: int) -> None:
        """Count one result."""
        for word in result.get("words", ()):
            # A word that was passed over says nothing of how it is read.
            if word["verdict"] in ("skipped", "unrecorded"):
                continue
            text = word["text"].lower()
            case = Case(text, row, word.get("start"), word.get("end"))
            self._tries[text] += 1
            if word["verdict"] != "correct":
                self._note(text, None, pupil, case)
            # The multilingual model is sure of words only.
            if has_ipa_phones(word) or is_another_word(word):
                continue
            for unit in word.get("units", ()):
                sound = sound_name(unit["unit"], word)
                self._tries[sound] += 1
                if unit["verdict"] != "correct":
                    heard = unit["heard"] and sound_name(unit["heard"], word)
                    self._note(sound, heard, pupil, case)

    def of_class(self, sounds: bool) -> list[Pattern]:
        """Return the sounds, or else words, that several pupils miss."""
        shared = [
            pattern
            for pattern in self._all.values()
            if isinstance(pattern.target, SoundName) == sounds
            and pattern.count >= LEAST_CASES
            and len(pattern.cases) >= LEAST_PUPILS
        ]
        for pattern in shared:
            pattern.tries = self._tries[pattern.target]
        # The count alone would list whatever is common, and the share alone
        # whatever is rare.
        return sorted(shared, key=lambda p: -(p.count**2) / p.tries)

    def of_pupil(self, pupil: int) -> list[str | SoundName]:
        """Return the sounds that a pupil misses again, and then the words."""
        misses: Counter[str | SoundName] = Counter()
        for pattern in self._all.values():
            misses[pattern.target] += len(pattern.cases.get(pupil, ()))
        ranked = (+misses).most_common()
        sounds = [
            target
            for target, count in ranked
            if isinstance(target, SoundName) and count >= _LEAST_FOR_A_PUPIL
        ]
        return [*sounds, *(t for t, _ in ranked if isinstance(t, str))]

    def _note(
        self,
        target: str | SoundName,
        heard: SoundName | None,
        pupil: int,
        case: Case,
    ) -> None:
        pattern = self._all.setdefault((target, heard), Pattern(target, heard))
        pattern.cases[pupil].append(case)
