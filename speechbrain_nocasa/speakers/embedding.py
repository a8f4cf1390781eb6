"""Models that turn a voice into a vector."""

from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from speechbrain.inference.classifiers import EncoderClassifier
from torchaudio.compliance import kaldi

from ..audio import SAMPLE_RATE
from ..errors import InputError
from ..storage.fingerprints import file_fingerprint, weights_fingerprint
from ..storage.runtimes import import_onnxruntime, keep_no_convolution_plans


class Embedder(Protocol):
    """A speaker model, with a hash of its weights."""

    fingerprint: str

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the embedding of one clip."""


class WespeakerEmbedder:
    """A Wespeaker ONNX file, such as voxblink2_samresnet34_ft.onnx."""

    def __init__(self, path: str) -> None:
        self.fingerprint = file_fingerprint(path)
        self._session = import_onnxruntime().InferenceSession(
            path, providers=["CPUExecutionProvider"]
        )
        if [put.name for put in self._session.get_inputs()] != ["feats"]:
            raise ValueError("a Wespeaker model has the one input 'feats'")

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the embedding of one clip."""
        features = kaldi.fbank(
            torch.from_numpy(samples)[None] * 32768,
            num_mel_bins=80,
            window_type="hamming",
            dither=0.0,
            sample_frequency=SAMPLE_RATE,
            subtract_mean=True,
        )
        return self._session.run(None, {"feats": features[None].numpy()})[0][0]


class SpeechBrainEmbedder:
    """A SpeechBrain speaker model, by hub name or folder."""

    def __init__(self, source: str) -> None:
        keep_no_convolution_plans()
        # With no savedir, so that one model's files never serve another.
        self._model = EncoderClassifier.from_hparams(source)
        weights = self._model.mods.embedding_model.parameters()
        self.fingerprint = weights_fingerprint(weights)

    @torch.no_grad()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Return the embedding of one clip."""
        embedding = self._model.encode_batch(torch.from_numpy(samples))
        return embedding.flatten().cpu().numpy()


def load_embedder(source: str) -> Embedder:
    """Load a Wespeaker .onnx file, or else a SpeechBrain model."""
    is_onnx = Path(source).suffix.lower() == ".onnx"
    try:
        return (WespeakerEmbedder if is_onnx else SpeechBrainEmbedder)(source)
    # ONNX Runtime's errors, for one, have no narrower common class.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the speaker model {source}, which finds dev "
            f"speakers: {reason}\nGive another --speaker_model, name the "
            "speakers, or train with no dev set by --dev_share 0."
        ) from error
