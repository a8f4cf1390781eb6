"""What happens to a recording before a model sees it, in training and after."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from .audio import Recording, load_audio
from .audio.activity import has_speech, sounding_part
from .audio.quality import judge_quality
from .limits import CLIP_SECONDS
from .results import Status
from .text.prompts import (
    AlphabetReader,
    PromptReader,
    Pronunciations,
    Word,
    join_words,
)
from .text.vocabulary import Vocabulary, frames_needed

REASONS = {
    "too_short": "the recording is too short for its prompt",
    "no_speech": "no speech was found in the recording",
    "off_prompt": "the speech does not sound like the prompt",
}


class Screening(Protocol):
    """What a corpus is checked with."""

    def load(self, recording: Recording) -> np.ndarray:
        """Return the samples that the model gets."""

    @property
    def check_prompt(self) -> Callable[[str], object]:
        """Raises an `InputError` if a prompt cannot be used."""

    def screen(self, samples: np.ndarray, prompt: str) -> Status:
        """Return "ok", or why these samples cannot be used."""


class FrameCounter(Protocol):
    """What an intake needs of a backbone."""

    @property
    def vocabulary(self) -> Vocabulary:
        """Its own letters or phones."""

    def frames(self, samples: int) -> int:
        """Return how many frames it emits for a clip."""


class Intake:
    """Loads recordings, and turns away those whose score would mean nothing.

    Arguments
    ---------
    backbone : Backbone
        Gives the frame rate.
    trim_silence : bool
        Whether to cut leading and trailing silence.
    speech_threshold : float
        The probability of speech that some frame must reach. 0 admits all.
    language : str or None
        What the prompts are in, if that is known.
    reader : PromptReader or None
        How prompts are read. By default, in the backbone's own units.
    pad_cut_ends : bool
        Whether `load` adds silence at an end that has none, as scoring does for
        a network that judges words.
    """

    def __init__(
        self,
        backbone: FrameCounter,
        trim_silence: bool,
        speech_threshold: float,
        language: str | None = None,
        reader: PromptReader | None = None,
        pad_cut_ends: bool = False,
    ) -> None:
        self.backbone, self.trim_silence = backbone, trim_silence
        self.speech_threshold, self.language = speech_threshold, language
        self._reader, self.pad_cut_ends = reader, pad_cut_ends

    @cached_property
    def reader(self) -> PromptReader:
        """How prompts are read."""
        return self._reader or AlphabetReader(self.backbone.vocabulary)

    @property
    def vocabulary(self) -> Vocabulary:
        """The units that prompts are made of."""
        return self.reader.vocabulary

    def load(self, recording: Recording) -> np.ndarray:
        """Return the samples that the model gets, in one piece."""
        samples = load_audio(recording, CLIP_SECONDS)
        kept = samples[self.kept(samples)]
        return (
            np.pad(kept, judge_quality(kept).margins)
            if self.pad_cut_ends
            else kept
        )

    def kept(self, samples: np.ndarray) -> slice:
        """Return the part of a recording that the model gets."""
        return sounding_part(samples) if self.trim_silence else slice(0, None)

    def words(
        self, prompt: str, pronunciations: Pronunciations | None = None
    ) -> list[Word]:
        """Return a prompt's words, or raise an `InputError`."""
        return self.reader.read(prompt, pronunciations)

    def tokens(self, words: Sequence[Word]) -> list[int]:
        """Return the tokens of words in their usual pronunciations."""
        return join_words((w.variants[0] for w in words), self.vocabulary)

    @property
    def check_prompt(self) -> Callable[[str], object]:
        """Raises an `InputError` if the model cannot spell a prompt."""
        return self.reader.read

    def screen(self, samples: np.ndarray, prompt: str) -> Status:
        """Return "ok", or why these samples cannot be scored."""
        return self.screen_words(samples, self.words(prompt))

    def screen_words(
        self, samples: np.ndarray, words: Sequence[Word]
    ) -> Status:
        """Do as `screen` does, for a prompt that has been read."""
        if self.backbone.frames(len(samples)) < frames_needed(
            self.tokens(words)
        ):
            return "too_short"
        if self.speech_threshold and not has_speech(
            samples, self.speech_threshold
        ):
            return "no_speech"
        return "ok"
