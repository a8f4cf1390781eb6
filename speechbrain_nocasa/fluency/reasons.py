"""Measures in words that a teacher can check against the recording."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..results import Measures

_COMPARED = "words_correct_per_minute", "speed", "pause_ratio"
_LISTED = 10
_LEAST_CHANCE = 0.6


def norms_of(fluent: Sequence[Measures]) -> dict[str, float]:
    """Return the medians that `explain` compares with."""
    columns = {
        name: [v for m in fluent if (v := getattr(m, name)) is not None]
        for name in _COMPARED
    }
    return {name: float(np.median(c)) for name, c in columns.items() if c}


def doubts(measures: Measures, chances: np.ndarray | None = None) -> list[str]:
    """Return why a teacher should listen, given any levels' `chances`."""
    if measures.speed is None:
        return ["the words could not be made out"]
    found = []
    correct = measures.words_correct
    if correct is not None and correct <= _missed(measures):
        found.append("few of the words were heard, so it may be another text")
    if chances is not None and chances.max() < _LEAST_CHANCE:
        found.append("it is between two levels")
    return found


def explain(measures: Measures, norms: Mapping[str, float]) -> list[str]:
    """Return sentences on pace, pauses and words, beside any `norms`."""

    def beside(name: str, style: str) -> str:
        if name not in norms:
            return "."
        return f" (typical of a high rating: {norms[name]:{style}})."

    reasons = []
    if measures.speed is None:
        reasons.append(
            "The words could not be made out, so only the timing counts. "
            "Please listen to this one."
        )
    elif measures.words_correct is None:
        reasons.append(
            f"Spoke {measures.speed:.0f} words a minute"
            + beside("speed", ".0f")
        )
    else:
        wrong = _missed(measures)
        reasons.append(
            f"Read {measures.words_correct} of {measures.words_correct + wrong}"
            f" words correctly in {measures.total_duration:.1f} s: "
            f"{measures.words_correct_per_minute:.0f} a minute"
            + beside("words_correct_per_minute", ".0f")
        )
    if measures.pauses:
        longest = max(measures.pauses, key=lambda pause: pause.seconds)
        times = {1: "once", 2: "twice"}.get(
            measures.num_pauses, f"{measures.num_pauses} times"
        )
        reasons.append(
            f"Paused {times}, for {measures.pause_ratio:.0%} of the time"
            + beside("pause_ratio", ".0%")
            + f" The longest pause, at {longest.start:.1f} s, lasts "
            f"{longest.seconds:.1f} s."
        )
    else:
        reasons.append("Did not pause.")
    misread = [
        f'"{heard}" for "{word}"'
        for word, heard in measures.misread or ()
        if heard
    ]
    for heading, items in {
        "Heard": misread,
        "Unclear": [
            word for word, heard in measures.misread or () if not heard
        ],
        "Skipped": measures.skipped,
        "Repeated": measures.repeated,
        "Added": measures.added,
    }.items():
        if items:
            more = len(items) - _LISTED
            rest = f" and {more} more" if more > 0 else ""
            reasons.append(f"{heading}: {', '.join(items[:_LISTED])}{rest}.")
    return reasons


def _missed(measures: Measures) -> int:
    return len(measures.misread or ()) + len(measures.skipped or ())
