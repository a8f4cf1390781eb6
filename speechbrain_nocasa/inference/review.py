"""When a teacher should listen before a result is believed."""

from collections.abc import Iterator

from ..feedback.reading import Reading
from ..models.calibration import Calibration
from ..results import PronunciationResult

UNSURE_OF_RATING = "the model is unsure of its rating"
_LEAST_CONFIDENCE = 0.6
_LEAST_COMPLETENESS = 0.8
_NEARLY_OFF_PROMPT = 1.25


def review_reasons(
    result: PronunciationResult, reading: Reading, calibration: Calibration
) -> Iterator[str]:
    """Give each doubt about a result, in words."""
    words = result.words or ()
    if result.confidence is not None and result.confidence < _LEAST_CONFIDENCE:
        yield UNSURE_OF_RATING
    if reading.is_off_prompt(_NEARLY_OFF_PROMPT * calibration.least_match):
        yield "little of the speech sounds like the prompt"
    if (result.completeness or 0) < _LEAST_COMPLETENESS:
        yield "many words were not heard"
    if any(word.verdict == "unrecorded" for word in words):
        yield "the recording cuts off part of the reading"
    if guessed := [
        w.text for w in words if w.guessed and w.verdict != "correct"
    ]:
        listed = ", ".join(dict.fromkeys(guessed))
        yield f"the model had to guess how to say {listed}"
