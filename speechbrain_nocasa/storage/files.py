"""Writes that a kill or a full disk cannot leave half done."""

import json
import os
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a name to write a file or folder at, then move that onto `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        yield draft
        # A rename cannot replace a folder that has files in it.
        if path.is_dir():
            old = draft.with_name(f"{draft.name}.old")
            path.rename(old)
            draft.rename(path)
            shutil.rmtree(old)
        else:
            draft.replace(path)
    except SafetensorError as error:  # What it raises for a full disk.
        raise OSError(None, str(error), str(path)) from error
    except OSError as error:
        if error.errno:
            error.filename = str(path)  # The user has never seen the draft.
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def clear_drafts(path: Path) -> None:
    """Remove what killed attempts at `replacing` a folder have left."""
    for draft in list(path.parent.glob(f".{path.name}.{'[0-9a-f]' * 32}*")):
        shutil.rmtree(draft)


def cache_folder() -> Path:
    """Return where this user's caches go. It is safe to delete."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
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
