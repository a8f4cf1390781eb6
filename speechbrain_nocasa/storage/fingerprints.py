"""Hashes by which caches and checkpoints notice a change."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterable
from functools import lru_cache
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


def sample_fingerprint(weights: Iterable["Tensor"]) -> str:
    """Hash only the first values of each tensor, which is quick."""
    return weights_fingerprint(own.flatten()[:1024] for own in weights)


def file_fingerprint(path: str | Path) -> str:
    """Hash a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]


def code_fingerprint(*parts: ModuleType | Callable) -> str:
    """Hash what code does, whatever its comments, docstrings and layout.

    Arguments
    ---------
    *parts : module, class or function
        A package stands for all that is inside it. A class or a function
        stands for its own source, and not for what it inherits or calls.
    """
    sources: list[str | bytes] = []
    for part in parts:
        if isinstance(part, ModuleType):
            path = Path(str(part.__file__))
            is_package = path.name == "__init__.py"
            files = sorted(path.parent.rglob("*.py")) if is_package else [path]
            sources += [file.read_bytes() for file in files]
        else:
            sources.append(_source(part))
    return fingerprint(*map(_syntax_fingerprint, sources))


def _source(part: Callable) -> str:
    try:
        source = inspect.getsource(part)
    except (OSError, TypeError):  # Built in, or typed at a prompt.
        return repr((part.__module__, part.__qualname__))
    # Dedenting would change a method's strings, or fail on them.
    return f"if True:\n{source}" if source[0].isspace() else source


@lru_cache(maxsize=512)
def _syntax_fingerprint(source: str | bytes) -> str:
    return fingerprint(_without_docstrings(ast.parse(source)))


def _without_docstrings(node: object) -> object:
    """Return a syntax tree as plain values, which have no line numbers."""
    if isinstance(node, list):
        return [_without_docstrings(n) for n in node if not _is_docstring(n)]
    if isinstance(node, ast.AST):
        fields = [getattr(node, name, None) for name in node._fields]
        return type(node).__name__, _without_docstrings(fields)
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
