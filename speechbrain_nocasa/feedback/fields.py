"""What a learner is told about each word and sound. Times are in seconds."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_STRICTNESS = 0.5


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
    """

    unit: str
    score: float
    verdict: Literal["correct", "substituted", "omitted"]
    heard: str | None
    confidence: float | None
    start: float | None
    end: float | None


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
        Its accuracy, from 0 to 10. None if unrecorded.
    scores : dict or None
        "accuracy", "stress" and "total", from a model that rates words.
    confidence : float or None
        The chance that "correct" or "mispronounced" is right.
    start, end : float or None
        Of the last attempt.
    repeats : int
        How many earlier attempts there were.
    guessed : bool
        The dictionary lacks the word, so its phones are a guess.
    units : tuple of UnitFeedback
        Of the accepted pronunciation that the speech is closest to.
    added : tuple of AddedSound
        In the word, or next to it.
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
