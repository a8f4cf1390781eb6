"""A disk cache of what an encoder's frozen layers give."""

import json
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import transformers
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor

from ..lobes.encoder import CTCEncoder
from ..storage.files import replacing
from ..storage.fingerprints import (
    code_fingerprint,
    fingerprint,
    weights_fingerprint,
)

# Left out of the hash, so that a fine-tuned backbone shares its source's cache.
_ABOVE_THE_FROZEN_PART = {
    "_name_or_path",
    "apply_spec_augment",
    "architectures",
    "bos_token_id",
    "dtype",
    "eos_token_id",
    "layerdrop",
    "num_hidden_layers",
    "pad_token_id",
    "vocab_size",
}


class FrozenCache:
    """Stands in for `encoder.frozen_part`, and computes each clip once.

    An entry is named by a hash of the samples, the frozen weights and the code
    that runs them. It cannot go stale, and runs can share a folder.

    Arguments
    ---------
    encoder : CTCEncoder
        Whose frozen part to cache.
    folder : pathlib.Path
        Safe to delete at any time.
    """

    def __init__(self, encoder: CTCEncoder, folder: Path) -> None:
        self.encoder = encoder
        self.folder = folder
        base = encoder.model.base_model
        frozen = [p for p in base.parameters() if not p.requires_grad]
        config = {
            key: value
            for key, value in encoder.backbone.config.to_dict().items()
            if key not in _ABOVE_THE_FROZEN_PART
        }
        depends_on = [
            weights_fingerprint([*frozen, *base.buffers()]),
            json.dumps(config, sort_keys=True),
            encoder.backbone.normalizes,
            encoder.frozen_outputs,
            code_fingerprint(CTCEncoder, type(encoder)),
            transformers.__version__,
        ]
        self._salt = fingerprint(depends_on)

    def __call__(
        self, clips: Sequence[Tensor], store: Sequence[bool] | None = None
    ) -> list[Tensor]:
        """Return `encoder.frozen_part(clips)`, and keep what is new.

        `store` marks the clips to keep, if not all.
        """
        paths = [self._path(clip) for clip in clips]
        kept = set(paths if store is None else compress(paths, store))
        found, missing = {}, {}
        for path, clip in zip(paths, clips, strict=True):
            try:
                found[path] = load(path.read_bytes())["states"]
            except (FileNotFoundError, SafetensorError):
                missing[path] = clip
        computed = self.encoder.frozen_part(list(missing.values()))
        for path, states in zip(missing, computed, strict=True):
            found[path] = states.contiguous()
            if path in kept and states.isfinite().all():
                with replacing(path) as draft:
                    save_file({"states": found[path]}, draft)
        return [found[path].to(self.encoder.model.device) for path in paths]

    def _path(self, clip: Tensor) -> Path:
        name = self._salt + weights_fingerprint([clip])
        return self.folder / f"{name}.safetensors"
