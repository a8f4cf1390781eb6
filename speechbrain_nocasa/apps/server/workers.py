"""The threads that score, so that no sentence waits for a passage."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeVar

import numpy as np
import torch

from ...audio import SAMPLE_RATE, load_audio
from ...errors import TooLongError
from ...lobes.cancelling import cancelled_by

_SHORT_SECONDS = 30
# One's steps in Python fill the time that the other spends in the backbone.
_SHORT_AT_A_TIME = 2

T = TypeVar("T")


class Lane:
    """Threads that take their work in order, and drop what is cancelled."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(
            threads,
            # Or each would take whatever count another thread had last set.
            initializer=partial(_compute_with, torch.get_num_threads()),
        )

    async def run(self, work: Callable[[], T]) -> T:
        """Return what `work` gives."""
        unwanted = Event()
        try:
            return await asyncio.wrap_future(
                self._pool.submit(cancelled_by(unwanted)(work))
            )
        finally:
            unwanted.set()


class Workers:
    """A lane for short recordings, and one for a passage at a time."""

    def __init__(self) -> None:
        self.short, self._long = Lane(_SHORT_AT_A_TIME), Lane(1)

    async def score(self, file: bytes, work: Callable[[np.ndarray], T]) -> T:
        """Decode a recording and work on it, in the lane for its length."""
        try:
            return await self.short.run(lambda: work(_load_short(file)))
        except TooLongError:
            return await self._long.run(lambda: work(load_audio(file)))


def _load_short(file: bytes) -> np.ndarray:
    samples = load_audio(file, _SHORT_SECONDS)
    # What is just over a limit is taken for a codec's padding, and cut.
    if len(samples) == _SHORT_SECONDS * SAMPLE_RATE:
        raise TooLongError
    return samples


def _compute_with(threads: int) -> None:
    torch.get_num_threads()  # A thread's first call sets its count.
    torch.set_num_threads(threads)
