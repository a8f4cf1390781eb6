"""Writes that a kill or a full disk cannot leave half done."""

import ctypes
import glob
import json
import os
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

# From the C library's headers.
_AT_FDCWD, _EXCHANGE = -100, 2


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a name to write a file or folder at, then move that onto `path`.

    A file only replaces a file, and a folder a folder. What a kill leaves is
    named `<name>.<hex>.part`, in plain view, and `clear_drafts` removes it.
    """
    target = _through_link(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{uuid.uuid4().hex}.part")
    try:
        yield draft
        if draft.is_dir() and target.is_dir():
            _swap_folders(draft, target)
        else:
            if draft.is_file() and target.is_file():
                with suppress(OSError):  # Not every file system has modes.
                    shutil.copymode(target, draft)
            draft.replace(target)
    except SafetensorError as error:  # What it raises for a full disk.
        raise OSError(None, str(error), str(path)) from error
    except OSError as error:
        if error.errno:
            error.filename = str(path)  # The user has never seen the draft.
        raise
    finally:
        _remove(draft)


def clear_drafts(path: Path) -> None:
    """Tidy up after killed attempts at `replacing`, while none is running."""
    path = _through_link(path)
    name = f"{glob.escape(path.name)}.{'[0-9a-f]' * 32}"
    # The first release hid its drafts.
    for pattern in f"{name}.part", f"{name}.old", f".{name}*":
        for left in list(path.parent.glob(pattern)):
            if left.suffix == ".old" and not path.exists():
                left.rename(path)
            else:
                _remove(left)


def _swap_folders(draft: Path, target: Path) -> None:
    """A rename cannot replace a folder that has files in it."""
    if _exchange(draft, target):
        return
    old = draft.with_suffix(".old")
    try:
        target.rename(old)
        draft.rename(target)
    finally:
        if not target.exists():
            old.rename(target)
    shutil.rmtree(old)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names in one step, if the system and the disk can."""
    if os.name != "posix":
        return False
    libc, one, other = ctypes.CDLL(None), bytes(first), bytes(second)
    if hasattr(libc, "renameat2"):  # Linux
        return not libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    if hasattr(libc, "renamex_np"):  # macOS
        return not libc.renamex_np(one, other, _EXCHANGE)
    return False


def _through_link(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Return where this user's caches go. It is safe to delete."""
    # Path.home() raises for a user with no home, as in a container.
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "speechbrain-nocasa")


def find_file(path: Path) -> str:
    """Return a file's absolute path, in the case and Unicode form that it has.

    A table made on Windows or a Mac may differ from the disk in both. If no one
    file fits, the path comes back as it was.
    """
    path = Path(os.path.abspath(path))
    if os.path.exists(path):
        return str(path)
    found = Path(path.anchor)
    for name in path.parts[1:]:
        names = [name] if os.path.exists(found / name) else _like(found, name)
        if len(names) != 1:
            return str(path)
        found /= names[0]
    return str(found)


def _like(folder: Path, name: str) -> list[str]:
    try:
        listing = _listing(folder, folder.stat().st_mtime_ns)
    except OSError:
        return []
    return listing.get(_folded(name), [])


@lru_cache(maxsize=16)
def _listing(folder: Path, modified: int) -> dict[str, list[str]]:
    """Listed once, or a table of missing files would take quadratic time."""
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(_folded(name), []).append(name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Replace `path` with readable UTF-8 JSON."""
    with replacing(path) as draft:
        text = json.dumps(value, indent=indent, ensure_ascii=False)
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    """Read what `write_json` wrote."""
    return json.loads(path.read_bytes())
