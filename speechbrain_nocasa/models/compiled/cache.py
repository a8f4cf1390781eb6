"""The graphs on disk, each with its checksum in its name."""

import os
import time
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ...storage.files import cache_folder

# Room for four graphs of the English model's size.
_KEPT_BYTES = 450_000_000
# No living process takes this long to write one.
_DRAFT_SECONDS = 3600

T = TypeVar("T")


def find_graph(key: str) -> Path | None:
    """Return the file of a graph, if it is there and as it was written."""
    with suppress(OSError):
        for path in list(_folder().glob(f"{key}-*.onnx")):
            if path.stem == f"{key}-{_checksum(path)}":
                with suppress(OSError):  # The cache may be read-only.
                    os.utime(path)
                return path
    return None


def keep_graph(key: str, write: Callable[[Path], T]) -> T:
    """Have a graph written, and make room by dropping those used longest ago.

    Raises an `OSError` if the cache cannot be written.
    """
    _folder().mkdir(parents=True, exist_ok=True)
    draft = _folder() / f"{key}.{uuid.uuid4().hex}.part"
    try:
        draft.touch()
        written = write(draft)
        path = draft.replace(_folder() / f"{key}-{_checksum(draft)}.onnx")
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Another process may be pruning too.
        _prune(path, _KEPT_BYTES - path.stat().st_size)
    return written


def _prune(newest: Path, room: int) -> None:
    others = {p: p.stat() for p in _folder().iterdir() if p != newest}
    for path in sorted(others, key=lambda p: -others[p].st_mtime):
        if path.suffix == ".onnx":
            room -= others[path].st_size
            is_stale = room < 0
        else:
            is_stale = time.time() - others[path].st_mtime > _DRAFT_SECONDS
        if is_stale:
            path.unlink(missing_ok=True)


def _checksum(path: Path) -> str:
    # Several times faster than SHA-256, and every start pays for it.
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _folder() -> Path:
    return cache_folder() / "graphs"
