"""Feedback on a whole reading, from the dictionary that `to_dict` gives.

The terminal, the CSV and the pages all show these notes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from .word_notes import word_grade, word_notes, word_tip

# The words that are quoted from each end of a long stretch.
_QUOTED = 3
_ADDITIONS = {
    "word": "something extra was said",
    "filler": "a sound like 'um'",
    "other_speech": "other talk, which is not scored",
}


@dataclass(frozen=True)
class Note:
    """One remark on a reading.

    Attributes
    ----------
    kind : str
        A word's grade, an `Insertion.kind`, or "pause".
    subject, finding, tip : str
        The words that it is about, what happened, and any advice.
    word : int
        The index of its first word, or of the word before it, or -1.
    start, end : float or None
        When it can be heard.
    """

    kind: str
    subject: str
    finding: str
    word: int
    start: float | None
    end: float | None
    tip: str = ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.finding}"


def marked_text(result: dict) -> str:
    """Return the text that a result's words are in."""
    return result.get("prompt") or result.get("transcript") or ""


def reading_notes(result: dict) -> list[Note]:
    """Return all the notes on a result, in the order of its text."""
    notes = [*_on_words(result), *notes_between_words(result)]
    return sorted(notes, key=lambda note: note.word)


def notes_between_words(result: dict) -> list[Note]:
    """Return the notes on what was added, and on long pauses, in order."""
    words = result.get("words", ())
    added = [*result.get("insertions", ()), *result.get("other_speech", ())]
    events = [(own["kind"], _ADDITIONS[own["kind"]], own) for own in added]
    events += [
        ("pause", f"a pause of {pause['end'] - pause['start']:.1f} s", pause)
        for pause in result.get("measures", {}).get("pauses", ())
        if pause.get("is_hesitation")
    ]
    notes = []
    for kind, finding, own in sorted(events, key=lambda e: e[2]["start"]):
        after = own["after"]
        place = (
            f'after "{words[after]["text"]}"' if after >= 0 else "at the start"
        )
        notes.append(
            Note(kind, place, finding, after, own["start"], own["end"])
        )
    return notes


def _on_words(result: dict) -> Iterator[Note]:
    """Give one note for neighbours that were skipped, or repeated, together."""
    words = result.get("words", ())

    def shared(index: int) -> tuple[str, list[str], int | None]:
        grade = word_grade(words[index])
        is_joined = grade in ("skipped", "unrecorded", "good")
        return grade, word_notes(words[index]), None if is_joined else index

    for (grade, findings, _), indices in groupby(range(len(words)), shared):
        if not findings:
            continue
        first, *rest = indices
        run, finding = words[first : first + 1 + len(rest)], "; ".join(findings)
        if len(run) > 1 and grade != "good":
            finding = f"{len(run)} words {finding}"
        yield Note(
            grade,
            _quote(marked_text(result), run),
            finding,
            first,
            run[0].get("start"),
            run[-1].get("end"),
            word_tip(run[0]),
        )


def _quote(text: str, words: Sequence[dict]) -> str:
    if len(words) > 2 * _QUOTED + 1:
        ends = words[:_QUOTED], words[-_QUOTED:]
        return " ... ".join(_quote(text, end) for end in ends)
    stop = words[-1]["offset"] + len(words[-1]["text"])
    return " ".join(text[words[0]["offset"] : stop].split())
