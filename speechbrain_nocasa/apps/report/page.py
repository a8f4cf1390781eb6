"""The report on a class: one file, with no need of a network."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from markupsafe import Markup

from ...audio import load_audio
from ...errors import InputError
from ..ratings import Ratings
from .card import render_card
from .overview import Overview, ReportRow
from .patterns import LEAST_CASES, LEAST_PUPILS
from .rendering import inline_script, templates

__all__ = ["ReportRow", "write_report"]


def write_report(
    path: Path,
    title: str,
    recordings: Sequence[ReportRow],
    result_of: Callable[[str], dict],
    ratings: Ratings,
) -> None:
    """Write the page, holding one recording's sound and result at a time."""
    overview = Overview(recordings, result_of, ratings)

    def card(row: int) -> Markup:
        recording, samples = recordings[row], None
        with suppress(InputError):  # Its result has said so already.
            samples = load_audio(recording.path)
        result = result_of(recording.key)
        if result["status"] == "error":
            result = {"prompt": recording.cells["text"]} | result
        return render_card(result, samples)

    page = templates().get_template("report.html")
    # With no name while it is slowly made, so a kill leaves no pupils' audio.
    with tempfile.TemporaryFile(dir=path.parent) as unnamed:
        page.stream(
            title=title,
            recordings=recordings,
            overview=overview,
            ratings=ratings,
            next_to_check=dict(pairwise(overview.to_check)),
            least={"cases": LEAST_CASES, "pupils": LEAST_PUPILS},
            script=inline_script("player.js", "keyboard.js", "sorting.js"),
            card=card,
        ).dump(unnamed, "utf-8")
        unnamed.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(unnamed, file)
