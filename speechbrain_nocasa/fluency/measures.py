"""The paper's Table 2, and the measures that teachers use."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from ..metrics import error_rate
from ..results import Measures
from ..text.phonemes import ipa_converter
from ..text.spelling import split_letters
from .miscues import find_miscues, find_repeats
from .timing import Timing

# What each of Table 2's measures means.
PAPER_MEASURES = {
    "wer": "word errors, as a share of the reference's words",
    "cer": "character errors, as a share of the reference's characters",
    "per": "phone errors, as a share of the reference's phones",
    "pause_duration": "seconds of pause between words",
    "total_duration": "seconds from the first speech to the last",
    "num_pauses": "the number of pauses",
    "speed": "words per minute",
    "pause_ratio": "pause_duration as a share of total_duration",
}


def measure(
    timing: Timing,
    transcript: str | None,
    reference: str | None,
    ipa_code: str | None,
) -> Measures:
    """Measure a recording.

    Arguments
    ---------
    timing : Timing
        From its audio.
    transcript : str or None
        What the recogniser heard, or None if it failed.
    reference : str or None
        What should have been heard, if that is known.
    ipa_code : str or None
        As for `ipa_converter`. With None there is no PER.

    Example
    -------
    >>> timing = Timing(3.0, (Pause(1.0, 2.0),))
    >>> measures = measure(timing, "the cap sat", "The cat sat.", "cmudict")
    >>> measures.per, measures.speed, measures.words_correct_per_minute
    (0.125, 60.0, 40.0)
    """
    total = timing.seconds
    paused = sum((pause.seconds for pause in timing.pauses), 0.0)
    measures = Measures(
        paused, total, len(timing.pauses), paused / total, timing.pauses
    )
    if not transcript:
        return measures
    heard = split_letters(transcript)
    measures = replace(
        measures,
        speed=60 * len(heard) / total,
        articulation_rate=60 * len(heard) / (total - paused),
        mean_length_of_run=len(heard) / (len(timing.pauses) + 1),
    )
    if not reference:
        repeated = find_repeats(transcript).repeated
        letters = _letters(heard) - _letters(repeated)
        return replace(measures, repeated=repeated, letters=letters)

    text = split_letters(reference)
    miscues = find_miscues(text, heard)
    correct = len(text) - len(miscues.skipped) - len(miscues.misread)
    per = None
    if ipa_code:
        phones = ipa_converter(ipa_code)
        per = _share(
            *([p for w in s for p in phones(w)] for s in (text, heard))
        )
    return replace(
        measures,
        letters=_letters(text) - _letters(miscues.skipped),
        wer=_share(text, heard),
        cer=_share(" ".join(text), " ".join(heard)),
        per=per,
        words_correct=correct,
        words_correct_per_minute=60 * correct / total,
        **asdict(miscues),
    )


def _letters(words: Iterable[str]) -> int:
    return sum(map(len, words))


def _share(said: Any, heard: Any) -> float:
    # A word can be all silent letters.
    return error_rate([said or [""]], [heard or [""]]) / 100
