"""The threads that score, so that no sentence waits for a passage."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, TypeVar

import numpy as np
import torch

from ...audio import SAMPLE_RATE, load_audio
from ...errors import TooLongError
from ...lobes.cancelling import cancelled_by

_SHORT_SECONDS = 30
_SHORT_AT_A_TIME = 2

T = TypeVar("T")


class Workers:
    """Lanes for sentences, a passage and some streams, which share the cores.

    Each lane takes its work in order, and drops what is cancelled.
    """

    def __init__(self, streams: int) -> None:
        self.short = partial(self._run, ThreadPoolExecutor(_SHORT_AT_A_TIME))
        self.long = partial(self._run, ThreadPoolExecutor(1))
        self.stream = partial(self._run, ThreadPoolExecutor(streams))
        self._threads, self._in_hand = torch.get_num_threads(), 0

    async def score(self, file: bytes, work: Callable[[np.ndarray], T]) -> T:
        """Decode a recording and work on it, in the lane for its length."""
        try:
            return await self.short(lambda: work(_load_short(file)))
        except TooLongError:
            return await self.long(lambda: work(load_audio(file)))

    async def _run(self, lane: ThreadPoolExecutor, work: Callable) -> Any:
        unwanted = Event()

        def share_the_cores() -> Any:
            # Two clips on a core each are done sooner than in turn on both.
            half = max(self._threads // 2, 1)
            torch.get_num_threads()  # A thread's first call resets its count.
            torch.set_num_threads(half if self._in_hand > 1 else self._threads)
            with cancelled_by(unwanted):
                return work()

        self._in_hand += 1
        try:
            return await asyncio.wrap_future(lane.submit(share_the_cores))
        finally:
            self._in_hand -= 1
            unwanted.set()


def _load_short(file: bytes) -> np.ndarray:
    samples = load_audio(file, _SHORT_SECONDS)
    # What is just over a limit is taken for a codec's padding, and cut.
    if len(samples) == _SHORT_SECONDS * SAMPLE_RATE:
        raise TooLongError
    return samples
