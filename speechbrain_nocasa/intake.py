"""What happens to a recording before a model sees it, in training and after."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Protocol

import numpy as np

from .activity import speech_probability, trim_silence
from .audio import Recording, load_audio
from .backbone import Backbone

Status = Literal["ok", "too_short", "no_speech", "error"]
REASONS = {
    "too_short": "the recording is too short for its prompt",
    "no_speech": "no speech was found in the recording",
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


@dataclass(frozen=True)
class Intake:
    """Loads recordings, and turns away those whose score would mean nothing.

    Arguments
    ---------
    backbone : Backbone
        Gives the vocabulary and the frame rate.
    trim_silence : bool
        Whether to cut leading and trailing silence.
    speech_threshold : float
        The probability of speech that some frame must reach. 0 admits all.
    """

    backbone: Backbone
    trim_silence: bool
    speech_threshold: float

    def load(self, recording: Recording) -> np.ndarray:
        """Return the samples that the model gets."""
        samples = load_audio(recording)
        return trim_silence(samples) if self.trim_silence else samples

    @property
    def check_prompt(self) -> Callable[[str], object]:
        """Raises an `InputError` if the model cannot spell a prompt."""
        return self.backbone.vocabulary.encode

    def screen(self, samples: np.ndarray, prompt: str) -> Status:
        """Return "ok", or why these samples cannot be scored."""
        tokens = self.backbone.vocabulary.encode(prompt)
        # CTC needs a frame for each token, and a blank inside each repeat.
        needed = len(tokens) + sum(a == b for a, b in pairwise(tokens))
        if self.backbone.frames(len(samples)) < needed:
            return "too_short"
        if (
            self.speech_threshold
            and speech_probability(samples) < self.speech_threshold
        ):
            return "no_speech"
        return "ok"
