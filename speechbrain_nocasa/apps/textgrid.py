"""A result as a TextGrid, which Praat shows beside the recording."""

from collections.abc import Iterable
from pathlib import Path

from praatio.textgrid import IntervalTier, Textgrid

_TIERS = "words", "verdicts", "sounds", "sound verdicts", "pauses", "insertions"
# In seconds. Praat cannot hold an interval of no length.
_SHORTEST = 5e-4


def write_textgrid(path: Path, result: dict, seconds: float) -> None:
    """Write the tiers of what `to_dict` gave, for a recording of that length.

    A word that was not read has no time, and so no interval.
    """
    words = result.get("words", ())
    units = [unit for word in words for unit in word.get("units", ())]
    pauses = result.get("measures", {}).get("pauses", ())
    added = [*result.get("insertions", ()), *result.get("other_speech", ())]
    tiers = (
        [(word, word["text"]) for word in words],
        [(word, word["verdict"]) for word in words],
        [(unit, unit["unit"]) for unit in units],
        [(unit, _sound_verdict(unit)) for unit in units],
        [
            (pause, "hesitation" if pause.get("is_hesitation") else "pause")
            for pause in pauses
        ],
        [(own, f"{own['kind']} {own['heard']}".strip()) for own in added],
    )
    grid = Textgrid(0, seconds)
    for name, labelled in zip(_TIERS, tiers, strict=True):
        grid.addTier(IntervalTier(name, _apart(labelled, seconds), 0, seconds))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _sound_verdict(unit: dict) -> str:
    is_other = unit["verdict"] == "substituted"
    return f"substituted {unit['heard']}" if is_other else unit["verdict"]


def _apart(labelled: Iterable[tuple[dict, str]], seconds: float) -> list:
    """Return intervals that lie in the recording, and do not overlap."""
    timed = [
        (own["start"], own["end"], label)
        for own, label in labelled
        if own.get("start") is not None
    ]
    intervals, last = [], 0.0
    for start, end, label in sorted(timed, key=lambda interval: interval[0]):
        start, end = max(start, last), min(end, seconds)
        if end - start > _SHORTEST:
            intervals.append((start, last := end, label))
    return intervals
