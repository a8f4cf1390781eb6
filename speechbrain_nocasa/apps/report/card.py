"""One recording's result as HTML, for the report and for the server's page."""

import numpy as np
from markupsafe import Markup

from ...feedback.notes import marked_text, reading_notes
from ...fluency.timing import measure_timing
from ..words import (
    SCORE_MEANINGS,
    count_correct,
    is_free_answer,
    words_a_minute,
)
from .marked_words import mark_words
from .messages import plain_message
from .rendering import templates
from .sound import playable

# A longer text is a passage, which takes the page's width.
_LONGEST_SENTENCE = 120
# The order of the notes. Repeats, additions and pauses are at 2.
_URGENCY = {"skipped": 0, "mispronounced": 1, "missed": 1, "fair": 3}


def render_card(result: dict, samples: np.ndarray | None) -> Markup:
    """Return the HTML of `to_dict` of a result, with its recording in it."""
    pauses = result.get("measures", {}).get("pauses")
    if pauses is None and result["status"] == "ok" and samples is not None:
        pauses = [*map(vars, measure_timing(samples).pauses)]
    notes = reading_notes(result)
    correct, recorded = count_correct(result)
    doubts = "; ".join(result.get("review_reasons", ()))
    html = (
        templates()
        .get_template("card.html")
        .render(
            result=result,
            text=mark_words(result),
            is_passage=len(marked_text(result)) > _LONGEST_SENTENCE,
            is_free_answer=is_free_answer(result),
            notes=sorted(notes, key=lambda note: _URGENCY.get(note.kind, 2)),
            message=plain_message(result.get("message", "")),
            doubts=plain_message(doubts),
            meanings=SCORE_MEANINGS,
            correct=correct,
            recorded=recorded,
            pace=words_a_minute(result),
            pauses=pauses or (),
            sound=playable(samples),
        )
    )
    return Markup(html)


def render_choice(result: dict, samples: np.ndarray) -> Markup:
    """Return the HTML of `to_dict` of a drill's result."""
    html = (
        templates()
        .get_template("choice.html")
        .render(
            result=result,
            message=plain_message(result.get("message", "")),
            sound=playable(samples),
        )
    )
    return Markup(html)
