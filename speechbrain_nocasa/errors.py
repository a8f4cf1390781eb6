"""Faults that the user can mend, as opposed to bugs."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


class InputError(ValueError):
    """A recording, prompt, table, model or setting cannot be used."""


class TooLongError(InputError):
    """A recording is longer than its limit."""


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End a command with the error's message and no traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:  # A full disk, or a folder that is not writable.
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {where}{error.strerror or error}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {module}: {install_command(extra)}"
        ) from error


def install_command(extra: str) -> str:
    """Say how to install an extra: by path, as the name is not ours on PyPI."""
    source = Path(__file__).parents[1]
    if (source / "setup.cfg").is_file():
        return f'pip install -e "{source}[{extra}]"'
    return f'in the project\'s source folder, pip install ".[{extra}]"'
