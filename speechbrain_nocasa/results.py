"""What a scorer returns. Times are in seconds."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from .scale import Level

Status = Literal["ok", "too_short", "no_speech", "off_prompt", "error"]
DEFAULT_STRICTNESS = 0.5
REFERENCE, NO_REFERENCE, AUDIO_ONLY = "reference", "no reference", "audio only"


@dataclass(frozen=True)
class LikelySound:
    """What may have been said for a unit. A `unit` of None is nothing."""

    unit: str | None
    ipa: str | None
    probability: float


@dataclass(frozen=True)
class UnitFeedback:
    """One letter or phone of the prompt.

    Attributes
    ----------
    unit : str
        What was to be said.
    score : float
        From 0 to 2.
    verdict : str
        "correct", "substituted" or "omitted".
    heard : str or None
        What was said. None if omitted.
    confidence : float
        The chance that the unit is as right or wrong as the verdict says.
    start, end : float or None
        None in a skipped word.
    ipa : str or None
        The unit in the IPA. None for a model over letters.
    likeliest : tuple of LikelySound
        Up to three, the likeliest first.
    letters, offset : str and int, or None
        What spells it in the prompt, and where that starts, in a language that
        is spelled as it sounds.
    """

    unit: str
    score: float
    verdict: Literal["correct", "substituted", "omitted"]
    heard: str | None
    confidence: float | None
    start: float | None
    end: float | None
    ipa: str | None = None
    likeliest: tuple[LikelySound, ...] = ()
    letters: str | None = None
    offset: int | None = None


@dataclass(frozen=True)
class Syllable:
    """A syllable of a word.

    Attributes
    ----------
    ipa : str
        What was to be said.
    position, length : int
        How many of the word's units come before it, and are in it.
    score : float
        That of its worst unit, from 0 to 2.
    start, end : float or None
        None in a skipped word.
    stressed, heard_stressed : bool or None
        Whether it should bear the word's main stress, and whether it did. None
        where stress is not judged.
    """

    ipa: str
    position: int
    length: int
    score: float
    start: float | None
    end: float | None
    stressed: bool | None = None
    heard_stressed: bool | None = None


@dataclass(frozen=True)
class AddedSound:
    """A sound that the word does not have, after `position` of its units."""

    unit: str
    position: int
    start: float
    end: float


@dataclass(frozen=True)
class WordFeedback:
    """One word of the prompt.

    Attributes
    ----------
    text : str
        As typed, without the punctuation around it.
    offset : int
        Where `text` starts in the prompt, in code points.
    verdict : str
        "correct", "mispronounced", "skipped", or "unrecorded" if the recording
        starts after it or stops before it.
    score : float or None
        From 0 to 10: its accuracy, unless its stress fails. None if unrecorded.
    scores : dict or None
        "accuracy", "stress" and "total", from a model that rates words.
    confidence : float or None
        The chance that "correct" or "mispronounced" is right.
    start, end : float or None
        Of the last attempt.
    repeats : int
        How many earlier attempts there were.
    self_corrected : bool
        Whether one of those was wrong, and the last is correct.
    guessed : bool
        The dictionary lacks the word, so its phones are a guess.
    units : tuple of UnitFeedback
        Of the accepted pronunciation that the speech is closest to.
    added : tuple of AddedSound
        In the word, or next to it.
    syllables : tuple of Syllable
        From a model over phones.
    """

    text: str
    offset: int
    verdict: Literal["correct", "mispronounced", "skipped", "unrecorded"]
    score: float | None = None
    scores: dict[str, float] | None = None
    confidence: float | None = None
    start: float | None = None
    end: float | None = None
    repeats: int = 0
    guessed: bool = False
    units: tuple[UnitFeedback, ...] = ()
    added: tuple[AddedSound, ...] = ()
    syllables: tuple[Syllable, ...] = ()
    self_corrected: bool = False


@dataclass(frozen=True)
class Insertion:
    """Something said that the prompt does not have.

    Attributes
    ----------
    after : int
        The index of the prompt's word before it, or -1.
    start, end : float
        When it was said.
    kind : str
        "word" for one or more words, "filler" for a sound such as "um", or
        "other_speech" for talk before the reading or after it.
    heard : str
        Its sounds, in the IPA from a model over phones.
    """

    after: int
    start: float
    end: float
    kind: Literal["word", "filler", "other_speech"] = "word"
    heard: str = ""


@dataclass(frozen=True)
class Pause:
    """A silence between words.

    Attributes
    ----------
    start, end : float
        From the start of the recording.
    after : int or None
        The index of the prompt's word before it, or -1. None if the words'
        times are not known.
    is_hesitation : bool or None
        Whether it is long, and where the prompt has no punctuation.
    """

    start: float
    end: float
    after: int | None = None
    is_hesitation: bool | None = None

    @property
    def seconds(self) -> float:
        """Its length."""
        return self.end - self.start


@dataclass(frozen=True)
class ReadWord:
    """One word of a fluency result's prompt.

    Attributes
    ----------
    text, offset : str and int
        As in `WordFeedback`.
    verdict : str
        "correct", "misread", "skipped" or "unrecorded".
    heard : str or None
        For a misread word: Whisper's word, or sounds between slashes, or "".
    start, end, repeats
        As in `WordFeedback`. A transcript gives no times, and 0 repeats.
    """

    text: str
    offset: int
    verdict: Literal["correct", "misread", "skipped", "unrecorded"]
    heard: str | None = None
    start: float | None = None
    end: float | None = None
    repeats: int = 0


@dataclass(frozen=True)
class Measures:
    """One recording's measures. What cannot be known is None.

    Attributes
    ----------
    pause_duration, total_duration, num_pauses, pause_ratio, pauses
        From the audio alone.
    speed, articulation_rate : float or None
        Words heard per minute, with the pauses and without.
    mean_length_of_run : float or None
        Words heard between pauses.
    letters : int or None
        How much was said: the letters of the reference's words that were not
        skipped, or with no reference of the words heard, less repeats. From a
        transcript it goes by spelling, as trained raters expect.
    wer, cer, per : float or None
        A transcript's error rates against the reference, as shares.
    words_correct, words_correct_per_minute
        The reference's words whose sounds were heard.
    misread, skipped, repeated, added
        Words in order. `misread` pairs each with its `ReadWord.heard`. With no
        reference, only repeats are known.
    """

    pause_duration: float
    total_duration: float
    num_pauses: int
    pause_ratio: float
    pauses: tuple[Pause, ...]
    speed: float | None = None
    articulation_rate: float | None = None
    mean_length_of_run: float | None = None
    letters: int | None = None
    wer: float | None = None
    cer: float | None = None
    per: float | None = None
    words_correct: int | None = None
    words_correct_per_minute: float | None = None
    misread: tuple[tuple[str, str], ...] | None = None
    skipped: tuple[str, ...] | None = None
    repeated: tuple[str, ...] | None = None
    added: tuple[str, ...] | None = None

    @property
    def condition(self) -> str:
        """What they were measured from, which decides the rater."""
        if self.speed is None:
            return AUDIO_ONLY
        return NO_REFERENCE if self.wer is None else REFERENCE

    def to_dict(self) -> dict[str, Any]:
        """Return the measures that are known, rounded, ready for JSON."""
        return {
            name: round(value, 3) if isinstance(value, float) else value
            for name, value in asdict(self).items()
            if value is not None
        }


@dataclass(frozen=True)
class PronunciationResult:
    """The pronunciation of one recording. Only "ok" has more than a message.

    Attributes
    ----------
    status : str
        "ok", "no_speech", "too_short", "off_prompt", or in a batch "error".
    prompt : str or None
        As it was given. None for a free answer.
    scores : dict or None
        From the English model, "total", "accuracy", "fluency" and "prosody" out
        of 10. From a model over levels, the likeliest as "total". A plain CTC
        model gives none.
    probabilities : dict or None
        From a model over levels, each one's probability by name, worst first.
    confidence : float or None
        The chance that a rater gives this level, or a total within a point.
    completeness : float or None
        The share of the prompt's words that were read.
    needs_review : bool or None
        Whether a teacher should listen.
    review_reasons : tuple of str, or None
        Why.
    words : tuple of WordFeedback, or None
        From a GOP model or a plain CTC model.
    message : str or None
        Why there is no score.
    insertions : tuple of Insertion, or None
        The words and fillers that were added to the reading.
    other_speech : tuple of Insertion, or None
        Any talk before the reading or after it, which is not scored.
    measures : Measures or None
        Words correct, pace and pauses, wherever there are `words`.
    transcript : str or None
        Of a free answer. Its `words` are these, and their offsets are in it.

    Example
    -------
    >>> PronunciationResult("ok", "bear", {"total": 4}).to_dict()
    {'status': 'ok', 'prompt': 'bear', 'scores': {'total': 4}}
    """

    status: Status
    prompt: str | None
    scores: dict[str, Level] | None = None
    probabilities: dict[str, float] | None = None
    confidence: float | None = None
    completeness: float | None = None
    needs_review: bool | None = None
    review_reasons: tuple[str, ...] | None = None
    words: tuple[WordFeedback, ...] | None = None
    message: str | None = None
    insertions: tuple[Insertion, ...] | None = None
    other_speech: tuple[Insertion, ...] | None = None
    measures: Measures | None = None
    transcript: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that have a value, as JSON would give them."""
        measures = self.measures.to_dict() if self.measures else None
        return _as_json(asdict(self) | {"measures": measures})


@dataclass(frozen=True)
class ChoiceResult:
    """Which of some texts a recording says.

    Attributes
    ----------
    status : str
        "ok", "no_speech" or "too_short".
    choice : str or None
        The text, or None if none of them was said.
    probabilities : dict or None
        Of each text, supposing that one of them was said.
    message : str or None
        Why there is no choice.
    """

    status: Status
    choice: str | None = None
    probabilities: dict[str, float] | None = None
    message: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return `choice`, and the other fields that have a value."""
        return {"status": self.status, "choice": None} | _as_json(vars(self))


@dataclass(frozen=True)
class FluencyResult:
    """The fluency of one recording. Only "ok" has more than a message.

    Attributes
    ----------
    status : str
        "ok", "no_speech", "too_short", or in a batch "error".
    prompt : str or None
        As it was given.
    language : str or None
        What the recording was taken to be in.
    level : str or None
        "low", "medium" or "high". None with no trained rater.
    probabilities : dict or None
        Of each level. An LLM gives none.
    transcript : str or None
        What Whisper heard, if it was used.
    transcript_failed : bool or None
        Whisper found no word, looped or hit its token cap. The level and the
        measures then come from the audio's timing alone.
    measures : Measures or None
        The numbers behind the level.
    reasons : tuple of str, or None
        The same in words.
    message : str or None
        Why there is no result.
    words : tuple of ReadWord, or None
        How each word of the prompt was read.
    needs_review : bool or None
        Whether a teacher should listen.
    review_reasons : tuple of str, or None
        Why.
    """

    status: Status
    prompt: str | None
    language: str | None = None
    level: str | None = None
    probabilities: dict[str, float] | None = None
    transcript: str | None = None
    transcript_failed: bool | None = None
    measures: Measures | None = None
    reasons: tuple[str, ...] | None = None
    message: str | None = None
    words: tuple[ReadWord, ...] | None = None
    needs_review: bool | None = None
    review_reasons: tuple[str, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that have a value, as JSON would give them."""
        measures = self.measures.to_dict() if self.measures else None
        return _as_json(asdict(self) | {"measures": measures})


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    return json.loads(json.dumps(given))
