"""A class's results, sorted into pupils and into what a teacher should do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from ...corpus import speaker_key
from ...text.languages import language_key
from ..ratings import Ratings
from .messages import plain_message
from .patterns import Patterns
from .tally import Mark, Tally, comparable, mark_of

_LANGUAGE_ADVICE = "Give its language in a column named language"


class ReportRow(NamedTuple):
    """A table's row, with its file, its language and its result's key."""

    place: str
    cells: dict[str, str]
    path: str
    language: str
    key: str

    @property
    def label(self) -> str:
        """Its id, without the folders of an id that is only its file."""
        audio = self.cells["audio"].replace("\\", "/").strip('"')
        is_file = self.cells["id"] == audio
        name = PurePosixPath(audio).name if is_file else self.cells["id"]
        return name or self.place


@dataclass
class Pupil:
    """A speaker's rows. A row that names none stands alone, by its label."""

    number: int
    name: str
    is_named: bool
    rows: list[int] = field(default_factory=list)
    tally: Tally = field(init=False)


class Overview:
    """Reads each result once, and keeps only what the summary needs.

    Attributes
    ----------
    pupils : list of Pupil
        In the table's order, which their numbers count.
    whole : Tally
        Of the pupils who have figures.
    patterns : dict
        By language.
    to_check, to_mend : dict
        By row, its pupil and why it needs a listen, or could not be used.
    """

    def __init__(
        self,
        recordings: Sequence[ReportRow],
        result_of: Callable[[str], dict],
        ratings: Ratings,
    ) -> None:
        self.patterns: defaultdict[str, Patterns] = defaultdict(Patterns)
        self.to_check: dict[int, tuple[Pupil, str]] = {}
        self.to_mend: dict[int, tuple[Pupil, str]] = {}
        pupils: dict[str | int, Pupil] = {}
        marks = []
        for row, recording in enumerate(recordings):
            name = recording.cells["speaker"].strip()
            new = Pupil(len(pupils), name or recording.label, bool(name))
            pupil = pupils.setdefault(speaker_key(name) or row, new)
            pupil.rows.append(row)
            result = result_of(recording.key)
            marks.append(mark_of(result, recording.language, ratings))
            if result["status"] == "ok":
                self.patterns[recording.language].add(result, row, pupil.number)
            if reason := _doubts(result, marks[-1]):
                is_error = result["status"] == "error"
                listed = self.to_mend if is_error else self.to_check
                listed[row] = pupil, plain_message(reason, _LANGUAGE_ADVICE)
        self.marks, self.pupils = comparable(marks), [*pupils.values()]
        for pupil in self.pupils:
            pupil.tally = Tally([self.marks[row] for row in pupil.rows])
        self.whole = Tally([m for p in self.pupils for m in p.tally.marks])

    @property
    def rated_languages(self) -> list[str]:
        """Those in which the model gives ratings."""
        return sorted({m.language for m in self.marks if m.rating is not None})

    @property
    def language_of_names(self) -> str:
        """The class's code, or "" for English, which says nothing of names."""
        [(name, _)] = Counter(m.language for m in self.marks).most_common(1)
        return "" if (code := language_key(name)) == "en" else code

    def to_practise(self, pupil: Pupil) -> list[object]:
        """Return a pupil's sounds and words, the most missed first."""
        each = (own.of_pupil(pupil.number) for own in self.patterns.values())
        return [target for targets in each for target in targets]


def _doubts(result: dict, mark: Mark) -> str:
    if result["status"] != "ok":
        return result["message"]
    if reasons := result.get("review_reasons"):
        return "; ".join(reasons)
    if mark.outcome != "scored":
        return "the words could not be made out"
    is_poor = mark.words > 1 and 2 * mark.words_correct < mark.words
    return "most of the words were marked wrong" if is_poor else ""
