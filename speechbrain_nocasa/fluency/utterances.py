"""The rows of a fluency corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..corpus import Clip
from ..errors import InputError
from ..scale import Scale
from ..text.spelling import spoken_words

LEVELS = "low", "medium", "high"
READING, PICTURE = TASKS = "reading", "picture"
RATINGS = Scale([1, 2, 3, 4])

_RATING_NAMES = {"low": "2", "medium": "3", "high": "4"}
_TASK_NAMES = {"r": READING, "read": READING, "p": PICTURE}


@dataclass(frozen=True)
class Utterance(Clip):
    """A clip whose `text` is what was to be read, or "" for a picture answer.

    Attributes
    ----------
    transcript : str
        What was said, by a listener, or "".
    task : str
        "reading" or "picture".
    group : str
        Any set of speakers to be reported apart, or "".
    """

    transcript: str = ""
    task: str = READING
    group: str = ""

    @property
    def level(self) -> int | None:
        """The place in `LEVELS` of its rating."""
        return None if self.rank is None else rating_level(self.score)

    def mistakes(self) -> list[str]:
        """Return what is wrong with the fields that only an utterance has."""
        found = []
        if not self.speaker:
            found.append("no speaker: splits must not share one")
        if self.task not in TASKS:
            found.append(f"task {self.task!r} is not reading or picture")
        elif self.task == READING and not self.text:
            found.append("a reading needs its prompt")
        try:
            if self.transcript and self.transcript != self.text:
                spoken_words(self.transcript)
        except InputError as error:
            found.append(str(error))
        return found


def rating_cell(cell: str) -> str:
    """Return a table's rating on `RATINGS`, if it is a level's name."""
    return _RATING_NAMES.get(cell.lower(), cell)


def rating_level(cell: str) -> int:
    """Return the place in `LEVELS` of a table's rating: 1 and 2 are low."""
    return max(RATINGS.rank(rating_cell(cell)) - 1, 0)


def task_of(cell: str, prompt: str) -> str:
    """Return a row's task, which by default its having a prompt decides."""
    task = cell.lower() or (READING if prompt else PICTURE)
    return _TASK_NAMES.get(task, task)


def subsets(
    utterances: Sequence[Utterance],
) -> Iterator[tuple[str, list[Utterance]]]:
    """Give each task's utterances, then those of each group within it."""
    for task in TASKS:
        if members := [u for u in utterances if u.task == task]:
            yield task, members
        for group in sorted({u.group for u in members} - {""}):
            yield f"{task}, {group}", [u for u in members if u.group == group]
