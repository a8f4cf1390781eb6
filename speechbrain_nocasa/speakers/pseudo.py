"""Pseudo-speakers: clusters of recordings that sound like one voice."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from ..audio import SAMPLE_RATE, activity, load_audio
from ..errors import InputError
from ..storage.files import replacing
from ..storage.fingerprints import (
    code_fingerprint,
    file_fingerprint,
    fingerprint,
)
from .clustering import cluster_speakers
from .embedding import Embedder

logger = logging.getLogger(__name__)

_LOUDNESS = 0.05
# Speaker models' convolutions need a few frames.
_SHORTEST = SAMPLE_RATE // 4


class PseudoSpeakers:
    """Names a speaker for each recording.

    Arguments
    ---------
    embedder : callable
        Loads the `Embedder`, which happens only if speakers must be found.
    fewest, most, pruning, seed
        As for `cluster_speakers`.
    cache_folder : str, pathlib.Path or None
        Where to keep the embeddings, under a hash of all that they depend on.
    """

    def __init__(
        self,
        embedder: Callable[[], Embedder],
        fewest: int,
        most: int,
        pruning: float,
        seed: int,
        cache_folder: str | Path | None,
    ) -> None:
        self.load_embedder, self.cache_folder = embedder, cache_folder
        self.fewest, self.most = fewest, most
        self.pruning, self.seed = pruning, seed

    def __call__(self, recordings: Sequence[str]) -> list[str]:
        """Return a name such as "pseudo-07" for each path."""
        if not 2 <= self.fewest <= self.most < len(recordings):
            raise InputError(
                f"cannot find {self.fewest} to {self.most} speakers in "
                f"{len(recordings)} recordings: set min_speakers (2 or more) "
                "and max_speakers, or name the speakers"
            )
        clusters = cluster_speakers(
            self.embed(recordings),
            self.fewest,
            self.most,
            self.pruning,
            self.seed,
        )
        logger.warning(
            f"No speakers are named, so dev comes from {len(set(clusters))} "
            "pseudo-speakers. A voice may be in both train and dev, which "
            "makes dev figures optimistic."
        )
        return [f"pseudo-{cluster:02d}" for cluster in clusters]

    def embed(self, recordings: Sequence[str]) -> np.ndarray:
        """Return [recordings, width], from the cache if it has them."""
        embedder = self.load_embedder()
        if self.cache_folder is None:
            return _embed(embedder, recordings)
        depends_on = [
            embedder.fingerprint,
            *map(file_fingerprint, recordings),
            code_fingerprint(activity, _embed, type(embedder)),
        ]
        name = fingerprint(depends_on)
        path = Path(self.cache_folder, f"speakers-{name}.safetensors")
        with suppress(FileNotFoundError, SafetensorError):
            return load_file(path)["embeddings"]
        embeddings = _embed(embedder, recordings)
        with replacing(path) as draft:
            save_file({"embeddings": embeddings}, draft)
        return embeddings


def _embed(embedder: Embedder, recordings: Sequence[str]) -> np.ndarray:
    embeddings = []
    for path in tqdm(recordings, "Embedding voices"):
        speech = activity.trim_to_speech(load_audio(path))
        speech = np.resize(speech, max(len(speech), _SHORTEST))
        embeddings.append(embedder(speech * (_LOUDNESS / (speech.std() or 1))))
    return np.stack(embeddings)
