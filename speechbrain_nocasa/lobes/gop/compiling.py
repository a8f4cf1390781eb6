"""numba, for read-only installs and forked processes too."""

import os
import threading
from collections.abc import Callable
from functools import partial, wraps
from types import FunctionType
from typing import Any

import numba
import torch

_FIRST_PROCESS = os.getpid()
# One of numba's threading layers aborts the process on concurrent calls.
_LOCK = threading.Lock()


def cached_kernel(function: Callable, parallel: bool = False) -> Callable:
    """Compile a function, and keep it on disk if there is a place for it."""
    compiler = partial(numba.njit, nogil=not parallel, parallel=parallel)
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # Neither the package nor a home can be written to.
        return compiler()(function)


def threaded_kernel(function: Any) -> Callable:
    """Compile a function whose `prange` loops use PyTorch's count of threads.

    In a forked process they are plain loops: OpenMP's threads are not copied,
    and numba would end the process.
    """
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_serial"  # Its own cache.
    serial, parallel = cached_kernel(twin), cached_kernel(function, True)

    @wraps(function)
    def run(*arguments: Any) -> None:
        if os.getpid() != _FIRST_PROCESS:
            return serial(*arguments)
        with _LOCK:
            threads = torch.get_num_threads()
            numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
            try:
                return parallel(*arguments)
            finally:
                # The two share an OpenMP runtime, whose count numba resets.
                if torch.get_num_threads() != threads:
                    torch.set_num_threads(threads)

    return run
