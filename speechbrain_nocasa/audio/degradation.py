"""Makes a clean recording sound as if it were made in a classroom."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy.signal
import torch

from ..errors import InputError
from .decoding import SAMPLE_RATE, load_audio

SUFFIXES = ".flac", ".mp3", ".wav", ".opus", ".ogg"
_FEWEST_TALKERS, _MOST_TALKERS = 3, 7
_load = lru_cache(maxsize=256)(load_audio)


@dataclass(frozen=True)
class Degradation:
    """Adds a room, a background or a telephone's bandwidth: one or several.

    SpeechBrain's augmenters read their noises in turn. This draws everything
    from PyTorch's generator, so that a seed gives one copy that can be cached.

    Arguments
    ---------
    noises, rooms, talkers : sequence of pathlib.Path
        Backgrounds, impulse responses, and speech to mix into babble. With
        none, the background is coloured noise.
    snr_db : pair of float
        How far the background is below the speech.
    room_prob, narrowband_prob : float
        The chance of a room, and of 8 kHz. A clip with neither gets a
        background, as do half of the others.
    babble_prob : float
        The chance that a background is babble.
    """

    noises: Sequence[Path] = ()
    rooms: Sequence[Path] = ()
    talkers: Sequence[Path] = ()
    snr_db: Sequence[float] = (10, 25)
    room_prob: float = 0.2
    narrowband_prob: float = 0.3
    babble_prob: float = 0.5

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the changed clip, which is as long and no louder."""
        draw = np.random.default_rng(int(torch.randint(2**31, ())))
        has_room = bool(self.rooms) and draw.random() < self.room_prob
        is_narrow = draw.random() < self.narrowband_prob
        changed = samples
        if has_room:
            response = _load(any_of(self.rooms, draw))
            echoes = response[np.abs(response).argmax() :]
            changed = scipy.signal.fftconvolve(changed, echoes)[: len(samples)]
        if draw.random() < 0.5 or not (has_room or is_narrow):
            background = self._background(len(samples), draw)
            lowest, highest = self.snr_db
            changed = mix(changed, background, draw.uniform(lowest, highest))
        if is_narrow:
            changed = narrowband(changed)
        gain = np.abs(samples).max() / (np.abs(changed).max() or 1)
        return (changed * gain).astype(np.float32)

    def _background(self, length: int, draw: np.random.Generator) -> np.ndarray:
        kind = draw.random()
        if self.talkers and kind < self.babble_prob:
            return babble(self.talkers, length, draw)
        if self.noises and kind < 0.8:
            return excerpt(any_of(self.noises, draw), length, draw)
        white = np.fft.rfft(draw.normal(size=length))
        hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
        return np.fft.irfft(white / (hertz + 100) ** draw.random(), length)


def recordings_in(folder: str | Path | None) -> list[Path]:
    """Return the sound files in a folder and below it, if one is given."""
    if folder is None:
        return []
    found = [p for p in Path(folder).rglob("*") if p.suffix.lower() in SUFFIXES]
    if not found:
        raise InputError(f"there is no recording in {folder}")
    return sorted(found)


def any_of(paths: Sequence[Path], draw: np.random.Generator) -> Path:
    """Return one of some recordings, at random."""
    return paths[int(draw.integers(len(paths)))]


def excerpt(path: Path, length: int, draw: np.random.Generator) -> np.ndarray:
    """Return a stretch of a recording, looped if need be, of unit power."""
    whole = _load(path)
    part = whole.take(
        draw.integers(len(whole)) + np.arange(length), mode="wrap"
    )
    return part / (whole.std() or 1)


def babble(
    talkers: Sequence[Path], length: int, draw: np.random.Generator
) -> np.ndarray:
    """Return several of the recordings at once."""
    chosen = draw.integers(
        len(talkers),
        size=int(draw.integers(_FEWEST_TALKERS, _MOST_TALKERS + 1)),
    )
    return np.sum([excerpt(talkers[n], length, draw) for n in chosen], 0)


def mix(
    speech: np.ndarray, background: np.ndarray, snr_db: float
) -> np.ndarray:
    """Add a background, with its mean power `snr_db` below the speech's.

    Example
    -------
    >>> wave = np.array([1.0, -1.0])
    >>> mix(wave, 5 * wave, snr_db=20).tolist()
    [1.1, -1.1]
    """
    gain = speech.std() / (background.std() or 1) / 10 ** (snr_db / 20)
    return speech + gain * background


def narrowband(samples: np.ndarray) -> np.ndarray:
    """Return a clip as it would be after a spell at 8 kHz."""
    halved = scipy.signal.resample_poly(samples, 1, 2)
    return scipy.signal.resample_poly(halved, 2, 1)[: len(samples)]
