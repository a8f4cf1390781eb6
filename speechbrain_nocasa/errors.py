"""Faults that the user can mend, as opposed to bugs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A recording, prompt, table, model or setting cannot be used."""


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End a command with the error's message and no traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
