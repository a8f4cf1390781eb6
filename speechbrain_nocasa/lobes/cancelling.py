"""Lets another thread stop a network between two of its steps."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_SIGNAL: ContextVar[Event | None] = ContextVar("signal", default=None)


@contextmanager
def cancelled_by(signal: Event) -> Iterator[None]:
    """Make this thread's work raise `CancelledError` once `signal` is set."""
    token = _SIGNAL.set(signal)
    try:
        yield
    finally:
        _SIGNAL.reset(token)


def stop_if_cancelled() -> None:
    """Raise `CancelledError` if nobody waits for the result any more."""
    if (signal := _SIGNAL.get()) and signal.is_set():
        raise CancelledError
