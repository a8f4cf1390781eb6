"""What happens to a recording and its text before fluency is measured."""

from dataclasses import dataclass

import numpy as np

from ..audio import Recording, load_audio
from ..audio.activity import has_speech
from ..results import Status
from ..text.sounds import check_prompt


@dataclass(frozen=True)
class FluencyIntake:
    """Loads recordings, and turns away those with no speech.

    Arguments
    ---------
    speech_threshold : float
        The probability of speech that some frame must reach.
    ipa_code : str or None
        The language's. With English's, a prompt may have numbers and symbols.
    """

    speech_threshold: float = 0.5
    ipa_code: str | None = None

    def load(self, recording: Recording) -> np.ndarray:
        """Return the whole recording."""
        return load_audio(recording)

    def check_prompt(self, prompt: str) -> None:
        """Raise an `InputError` if a prompt is given and cannot be used."""
        if prompt:
            check_prompt(prompt, self.ipa_code)

    def screen(self, samples: np.ndarray, prompt: str) -> Status:
        """Return "ok", or why these samples cannot be measured."""
        heard = has_speech(samples, self.speech_threshold)
        return "ok" if heard else "no_speech"
