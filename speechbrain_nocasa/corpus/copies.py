"""Changed copies of recordings, as files, whose states can be cached."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ..audio import SAMPLE_RATE, encode_audio, load_audio
from ..storage.files import replacing
from ..storage.fingerprints import file_fingerprint, fingerprint


@dataclass(frozen=True)
class Copier:
    """Makes the same copies of a recording each time that it is asked.

    Arguments
    ---------
    name : str
        With the recording's name, seeds what is random.
    change : callable
        From samples to samples. It draws from PyTorch's generator, and its
        `repr` has its settings.
    count : float
        How many copies a recording gets, on average.
    folder : str or pathlib.Path
        Where they are kept.
    """

    name: str
    change: Callable[[np.ndarray], np.ndarray]
    count: float
    folder: str | Path

    def __call__(self, audio: str) -> Iterator[str]:
        """Give the path of each of a recording's copies."""
        for number in range(math.ceil(self.count)):
            draw = random.Random(f"{Path(audio).stem} {self.name} {number}")
            if draw.random() < self.count - number:
                yield self._copy(audio, draw.getrandbits(32))

    @cached_property
    def _settings(self) -> str:
        return fingerprint(self.change)

    def _copy(self, audio: str, seed: int) -> str:
        def make() -> np.ndarray:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                return self.change(load_audio(audio))

        return _kept(Path(self.folder), make, audio, self._settings, seed)


def cut_out(audio: str, start: float, end: float, folder: Path) -> str:
    """Return the path of a copy of some seconds of a recording."""
    samples = slice(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE))
    return _kept(folder, lambda: load_audio(audio)[samples], audio, samples)


def _kept(
    folder: Path, make: Callable[[], np.ndarray], audio: str, *settings: object
) -> str:
    path = folder / f"{fingerprint(file_fingerprint(audio), *settings)}.flac"
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(encode_audio(make().clip(-1, 1), "flac", "flac"))
    return str(path.absolute())
