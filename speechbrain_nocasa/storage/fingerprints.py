"""Hashes by which caches and checkpoints notice a change."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

_DIGITS = 16


def fingerprint(*facts: object) -> str:
    """Hash plain values.

    Example
    -------
    >>> fingerprint(1, "a") == fingerprint(1, "a") != fingerprint("1", "a")
    True
    """
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:_DIGITS]


def weights_fingerprint(weights: Iterable["Tensor"]) -> str:
    """Hash the values of tensors."""
    digest = hashlib.sha256()
    for tensor in weights:
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:_DIGITS]


def file_fingerprint(path: str | Path) -> str:
    """Hash a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]


def code_fingerprint(*modules: ModuleType) -> str:
    """Hash the source of modules, and of all that is inside packages."""
    files = []
    for module in modules:
        path = Path(str(module.__file__))
        is_package = path.name == "__init__.py"
        files += sorted(path.parent.rglob("*.py")) if is_package else [path]
    return fingerprint(*map(file_fingerprint, files))
