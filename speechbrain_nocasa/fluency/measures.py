"""The paper's Table 2, and the measures that teachers use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import LCSseq

from ..metrics import error_rate
from ..results import Measures
from ..text.phonemes import ipa_converter
from ..text.sounds import written_out
from ..text.spelling import split_letters, word_key
from .miscues import Miscues, echoes, find_repeats, transcript_miscues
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
    miscues: Miscues | None = None,
) -> Measures:
    """Measure a recording by its transcript.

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
    miscues : Miscues or None
        The transcript's, if they have been found already.

    Example
    -------
    >>> from speechbrain_nocasa.results import Pause
    >>> timing = Timing(3.0, (Pause(1.0, 2.0),))
    >>> measures = measure(timing, "the cap sat", "The cat sat.", "cmudict")
    >>> measures.per, measures.speed, measures.words_correct_per_minute
    (0.125, 60.0, 40.0)
    """
    if not transcript:
        return timing_measures(timing)
    heard = split_letters(transcript)
    if not reference:
        repeated = find_repeats(transcript)
        return replace(
            _with_pace(timing_measures(timing), len(heard)),
            repeated=repeated,
            letters=_letters(heard) - _letters(repeated),
        )

    miscues = miscues or transcript_miscues(reference, transcript, ipa_code)
    text, per = written_out(reference, heard), None
    if ipa_code:
        phones = ipa_converter(ipa_code)
        per = _share(
            *([p for w in s for p in phones(w)] for s in (text, heard))
        )
    # Trained raters read all of these, so they go by the transcript's spelling.
    return replace(
        _with_pace(reading_measures(timing, miscues), len(heard)),
        letters=_letters_tried(text, heard),
        wer=_share(text, heard),
        cer=_share(" ".join(text), " ".join(heard)),
        per=per,
    )


def timing_measures(timing: Timing) -> Measures:
    """Return what the audio alone gives."""
    total = timing.seconds
    paused = sum((pause.seconds for pause in timing.pauses), 0.0)
    return Measures(
        paused, total, len(timing.pauses), paused / total, timing.pauses
    )


def reading_measures(timing: Timing, miscues: Miscues) -> Measures:
    """Measure a reading by its words, whichever model judged them."""
    correct, misread, skipped = (
        [word for word in miscues.words if word.verdict == verdict]
        for verdict in ("correct", "misread", "skipped")
    )
    said = [*correct, *misread, *miscues.repeated, *(miscues.added or ())]
    return replace(
        _with_pace(timing_measures(timing), len(said)),
        letters=sum(_letters(split_letters(w.text)) for w in correct + misread),
        words_correct=len(correct),
        words_correct_per_minute=60 * len(correct) / timing.seconds,
        misread=tuple((word_key(w.text), w.heard or "") for w in misread),
        skipped=tuple(word_key(word.text) for word in skipped),
        repeated=miscues.repeated,
        added=miscues.added,
    )


def _with_pace(measures: Measures, words: int) -> Measures:
    total = measures.total_duration
    return replace(
        measures,
        speed=60 * words / total,
        articulation_rate=60 * words / (total - measures.pause_duration),
        mean_length_of_run=words / (measures.num_pauses + 1),
    )


def _letters_tried(text: Sequence[str], heard: Sequence[str]) -> int:
    """Count the text, less words that no new word of the transcript covers."""
    letters, in_text, in_heard = _letters(text), 0, 0
    for match in LCSseq.opcodes(text, heard).as_matching_blocks():
        new = sum(not is_echo for is_echo in echoes(heard, in_heard, match.b))
        letters -= _letters(text[in_text : match.a][new:])
        in_text, in_heard = match.a + match.size, match.b + match.size
    return letters


def _letters(words: Iterable[str]) -> int:
    return sum(map(len, words))


def _share(said: Any, heard: Any) -> float:
    # A word can be all silent letters.
    return error_rate([said or [""]], [heard or [""]]) / 100
