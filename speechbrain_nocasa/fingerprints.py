"""Hashes by which caches and checkpoints notice a change."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from torch import Tensor


def weights_fingerprint(weights: Iterable[Tensor]) -> str:
    """Hash the values of tensors."""
    digest = hashlib.sha256()
    for tensor in weights:
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:16]


def file_fingerprint(path: str | Path) -> str:
    """Hash a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
