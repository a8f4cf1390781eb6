"""The report on a class: one file, with no need of a network or scripts."""

import base64
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...audio import encode_audio, load_audio
from ...corpus import speaker_key
from ...errors import InputError
from ..ratings import Ratings
from ..words import count_correct
from .card import render_card, templates
from .overview import MistakeCounts, doubts

_PLAYBACK_BIT_RATE = 32000


class ReportRow(NamedTuple):
    """A table's row, with its file, its language and its result's key."""

    place: str
    cells: dict[str, str]
    path: str
    language: str
    key: str


@dataclass
class _Pupil:
    name: str
    rows: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    mistakes: MistakeCounts = field(default_factory=MistakeCounts)
    to_check: int = 0
    words_correct: int = 0
    words: int = 0

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.values) if self.values else None


def write_report(
    path: Path,
    title: str,
    recordings: Sequence[ReportRow],
    result_of: Callable[[str], dict],
    ratings: Ratings,
) -> None:
    """Write the page, holding one recording's sound and result at a time."""
    pupils: dict[str, _Pupil] = {}
    whole, to_check, scored = _Pupil(""), [], 0
    missed: defaultdict[str, MistakeCounts] = defaultdict(MistakeCounts)
    rated_languages = set()
    for row, recording in enumerate(recordings):
        name = recording.cells["speaker"] or "No name"
        pupil = pupils.setdefault(speaker_key(name), _Pupil(name))
        result = result_of(recording.key)
        scored += result["status"] == "ok"
        value, reasons = ratings.of_result(result), doubts(result)
        pupil.rows.append(row)
        correct, recorded = count_correct(result)
        for tally in pupil, whole:
            tally.values += [] if value is None else [value]
            tally.words_correct += correct
            tally.words += recorded
        if value is not None:
            rated_languages.add(recording.language)
        if result["status"] == "ok":
            pupil.mistakes.add(result, pupil.name)
            missed[recording.language].add(result, pupil.name)
        if reasons:
            pupil.to_check += 1
            to_check.append((row, pupil.name, reasons))

    def view(row: int) -> dict[str, Any]:
        recording, samples, sound = recordings[row], None, ""
        with suppress(InputError):  # Its result has said so already.
            samples = load_audio(recording.path)
        if samples is not None and samples.any():
            levelled = samples * (0.9 / abs(samples).max())
            mp3 = encode_audio(
                levelled, "mp3", "mp3", bit_rate=_PLAYBACK_BIT_RATE
            )
            sound = base64.b64encode(mp3).decode()
        result = {"prompt": recording.cells["text"]} | result_of(recording.key)
        return {"card": render_card(result, samples), "sound": sound}

    page = templates().get_template("report.html")
    # With no name while it is slowly made, so a kill leaves no pupils' audio.
    with tempfile.TemporaryFile(dir=path.parent) as unnamed:
        page.stream(
            title=title,
            recordings=recordings,
            scored=scored,
            whole=whole,
            missed=missed,
            rated_languages=sorted(rated_languages),
            pupils=[pupils[name] for name in sorted(pupils)],
            to_check=to_check,
            ratings=ratings,
            view=view,
        ).dump(unnamed, "utf-8")
        unnamed.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(unnamed, file)
