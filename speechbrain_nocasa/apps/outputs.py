"""What a command checks before it writes a file."""

import os
from pathlib import Path
from typing import NoReturn

from ..errors import InputError


def check_suffix(path: Path, flag: str, *suffixes: str) -> None:
    """Refuse a name that is not of the kind of file that will be written."""
    if path.suffix.lower() not in map(str.lower, suffixes):
        raise InputError(f"{flag} must end in {' or '.join(suffixes)}")


def check_output(target: Path, overwrite: bool, *inputs: Path | None) -> None:
    """Refuse a file that is there, unless it may and can be overwritten."""
    if not target.exists():
        return
    if any(p and p.exists() and target.samefile(p) for p in inputs):
        reason = "is the table itself"
    elif not target.is_file():
        reason = "is a folder" if target.is_dir() else "is not a plain file"
    # A rename would take no notice of this.
    elif not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        reason = "is read-only"
    elif overwrite:
        return
    else:
        refuse_to_replace(target, "already exists")
    raise InputError(f"{target} {reason}: choose another name")


def refuse_to_replace(path: Path, reason: str) -> NoReturn:
    """Raise the `InputError` that keeps a file."""
    raise InputError(
        f"{path} {reason}: choose another name, or add --overwrite"
    )
