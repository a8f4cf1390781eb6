"""AugA and AugB, by Praat. Every draw comes from PyTorch's generator."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.signal
import torch

from ..audio import SAMPLE_RATE
from ..errors import import_extra

_PITCH_RANGE = 75, 600
# Between the usual voices of men and of women.
_MALE_BELOW_HZ = 165


@dataclass(frozen=True)
class ChildlikeVoice:
    """AugA: makes an adult sound like a child.

    A voice whose median pitch is below 165 Hz is taken as male.

    Arguments
    ---------
    vtln_factors, pitches : pairs of float
        For a male and a female voice: the warp of the frequency axis towards
        a child's vocal tract, and the new median pitch in Hz.
    formant_shifts : pair of float
        The range of a further, random factor on the formants.
    band : pair of float
        The band-pass filter's edges in Hz.
    speed : float
        The new tempo, as a share of the old.
    """

    vtln_factors: Sequence[float]
    pitches: Sequence[float]
    formant_shifts: Sequence[float]
    band: Sequence[float]
    speed: float

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the changed clip."""
        voice = _Voice(samples)
        sex = int(not voice.median_pitch < _MALE_BELOW_HZ)
        formants = self.vtln_factors[sex] * _draw(self.formant_shifts)
        changed = voice.change(formants, self.pitches[sex], self.speed)
        band_pass = scipy.signal.butter(
            4, self.band, "bandpass", fs=SAMPLE_RATE, output="sos"
        )
        return scipy.signal.sosfilt(band_pass, changed).astype(np.float32)


@dataclass(frozen=True)
class VariedDelivery:
    """AugB: changes rate, pitch and intensity, each by a random amount.

    Arguments
    ---------
    speeds, semitones, gains_db : pairs of float
        The range of each change.
    """

    speeds: Sequence[float]
    semitones: Sequence[float]
    gains_db: Sequence[float]

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the changed clip."""
        voice = _Voice(samples)
        pitch = voice.median_pitch * 2 ** (_draw(self.semitones) / 12)
        changed = voice.change(1.0, pitch, _draw(self.speeds))
        return changed * np.float32(10 ** (_draw(self.gains_db) / 20))


class _Voice:
    def __init__(self, samples: np.ndarray) -> None:
        self.parselmouth: Any = import_extra("parselmouth", "augment")
        # Praat needs three periods of the lowest pitch.
        samples = np.pad(samples, (0, max(SAMPLE_RATE // 10 - len(samples), 0)))
        self.loudness = samples.std()
        self.sound = self.parselmouth.Sound(samples.astype(float), SAMPLE_RATE)
        self.pitch = self.sound.to_pitch(None, *_PITCH_RANGE)
        self.median_pitch = self.parselmouth.praat.call(
            self.pitch, "Get quantile", 0, 0, 0.5, "Hertz"
        )

    def change(self, formants: float, pitch: float, speed: float) -> np.ndarray:
        """Resynthesise at the same loudness. A whisper has no pitch to move."""
        praat, seed = self.parselmouth.praat, int(torch.randint(2**31, ()))
        praat.run(f"random_initializeWithSeedUnsafelyButPredictably({seed})")
        median = 0.0 if np.isnan(self.median_pitch) else pitch
        with warnings.catch_warnings(action="ignore"):
            changed = praat.call(
                [self.sound, self.pitch],
                "Change gender",
                formants,
                median,
                1.0,
                1 / speed,
            ).values[0]
        scale = self.loudness / (changed.std() or 1)
        return (changed * scale).astype(np.float32)


def _draw(bounds: Sequence[float]) -> float:
    low, high = bounds
    return low + (high - low) * float(torch.rand(()))
