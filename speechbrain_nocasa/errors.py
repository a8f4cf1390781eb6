"""Faults that the user can mend, as opposed to bugs."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


class InputError(ValueError):
    """A recording, prompt, table, model or setting cannot be used."""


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
        # By path, as the project's name is not ours on PyPI.
        source = Path(__file__).parents[1]
        command = (
            f'pip install -e "{source}[{extra}]"'
            if (source / "setup.cfg").is_file()
            else f'in the project\'s source folder, pip install ".[{extra}]"'
        )
        raise InputError(f"this needs {module}: {command}") from error
