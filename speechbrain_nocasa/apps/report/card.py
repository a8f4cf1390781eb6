"""One recording's result as HTML, for the report and for the server's page."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from ...audio import SAMPLE_RATE
from ...feedback.notes import KEY_WORDS, word_notes
from ...fluency.timing import measure_timing
from ..words import count_correct, graded_words


@cache
def templates() -> jinja2.Environment:
    """Return the templates, in which all values are escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        word_notes=word_notes, count_correct=count_correct
    )
    return environment


def render_card(result: dict, samples: np.ndarray | None) -> Markup:
    """Return the HTML of `to_dict` of a result, with its recording's pauses."""
    view: dict[str, Any] = {"result": result}
    if result["status"] == "ok" and samples is not None:
        pauses = result.get("measures", {}).get("pauses")
        if pauses is None:
            pauses = [*map(vars, measure_timing(samples).pauses)]
        view |= {
            "seconds": len(samples) / SAMPLE_RATE,
            "pauses": pauses,
            "outline": _outline(samples),
        }
    return Markup(
        templates()
        .get_template("card.html")
        .render(pieces=[*_pieces(result)], key_words=key_words(result), **view)
    )


def key_words(result: dict) -> dict[str, str]:
    """Return a word for each unit, if the result is the English model's."""
    return KEY_WORDS if "prosody" in result.get("scores", {}) else {}


def _pieces(result: dict) -> Iterator[tuple[str, dict | None]]:
    """Give the whole prompt as typed, with the word that each piece is."""
    prompt, done = result.get("prompt", ""), 0
    for word in graded_words(result):
        yield prompt[done : word["offset"]], None
        yield word["text"], word
        done = word["offset"] + len(word["text"])
    yield prompt[done:], None


def _outline(samples: np.ndarray, bars: int = 160) -> str:
    """Return an SVG path of the loudness, in a box of 100 by 20."""
    levels = np.array([part.std() for part in np.array_split(samples, bars)])
    heights = 0.3 + 9 * np.sqrt(levels / max(levels.max(), 1e-9))
    return "".join(
        f"M{100 * (i + 0.5) / bars:.1f} {10 - height:.1f}v{2 * height:.1f}"
        for i, height in enumerate(heights)
    )
