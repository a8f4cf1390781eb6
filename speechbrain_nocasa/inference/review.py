"""When a teacher should listen before a result is believed."""

from collections.abc import Iterator

from ..feedback.reading import Reading
from ..models.calibration import Calibration
from ..results import PronunciationResult

UNSURE_OF_RATING = "the model is unsure of its rating"
_LEAST_CONFIDENCE = 0.6
_LEAST_COMPLETENESS = 0.8
# The chance of another text at which a recording is refused, and at which it is
# scored for a teacher to check. The latter is this many times `least_match`.
_OTHER_TEXT, _PERHAPS_OTHER_TEXT, _NEARLY_OFF_PROMPT = 0.75, 0.1, 1.25


def is_off_prompt(
    reading: Reading, calibration: Calibration, surely: bool = True
) -> bool:
    """Whether the speech is of some other text, or else may be."""
    if calibration.other_text:
        chance = calibration.other_text(reading.likeness)
        limit = _OTHER_TEXT if surely else _PERHAPS_OTHER_TEXT
        return bool(reading.can_tell_text and chance > limit)
    least = calibration.least_match * (1 if surely else _NEARLY_OFF_PROMPT)
    return reading.is_long and reading.likeness.match < least


def review_reasons(
    result: PronunciationResult,
    reading: Reading,
    calibration: Calibration,
    timed: bool,
) -> Iterator[str]:
    """Give each doubt about a result, in words."""
    words = result.words or ()
    if result.confidence is not None and result.confidence < _LEAST_CONFIDENCE:
        yield UNSURE_OF_RATING
    if is_off_prompt(reading, calibration, surely=False):
        yield "little of the speech sounds like the prompt"
    if (result.completeness or 0) < _LEAST_COMPLETENESS:
        yield "many words were not heard"
    if any(w.verdict == "unrecorded" for w in (words[:1] if timed else words)):
        yield "the recording cuts off part of the reading"
    if result.other_speech and not reading.is_long:
        yield "more was said than the prompt"
    if guessed := [
        w.text for w in words if w.guessed and w.verdict != "correct"
    ]:
        listed = ", ".join(dict.fromkeys(guessed))
        yield f"the model had to guess how to say {listed}"
