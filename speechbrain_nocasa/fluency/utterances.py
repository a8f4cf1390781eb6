"""The rows of a fluency corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..corpus import Clip
from ..errors import InputError
from ..text import spoken_words

LEVELS = "low", "medium", "high"
READING, PICTURE = TASKS = "reading", "picture"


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
        """The place in `LEVELS` of a rating from 1 to 4: 1 and 2 are low."""
        return None if self.rank is None else max(self.rank - 1, 0)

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


def subsets(
    utterances: Sequence[Utterance],
) -> Iterator[tuple[str, list[Utterance]]]:
    """Give each task's utterances, then those of each group within it."""
    for task in TASKS:
        if members := [u for u in utterances if u.task == task]:
            yield task, members
        for group in sorted({u.group for u in members} - {""}):
            yield f"{task}, {group}", [u for u in members if u.group == group]
