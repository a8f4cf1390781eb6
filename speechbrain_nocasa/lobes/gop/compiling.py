"""numba, for read-only installs, forked processes and short-lived ones."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial, update_wrapper, wraps
from types import FunctionType
from typing import Any

import torch

_FIRST_PROCESS = os.getpid()
# One of numba's threading layers aborts the process on concurrent calls.
_LOCK = threading.Lock()
_USES_NUMBA = ContextVar("uses_numba", default=True)
uses_numba = _USES_NUMBA.get


@contextmanager
def without_numba() -> Iterator[None]:
    """Run kernels as Python, and GOP in PyTorch, for the same results.

    For one sentence, that takes less time than numba does to start.
    """
    token = _USES_NUMBA.set(False)
    try:
        yield
    finally:
        _USES_NUMBA.reset(token)


class Kernel:
    """A function that numba compiles when it is first called."""

    def __init__(self, function: Callable) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        """Run it, compiled unless this is `without_numba`."""
        return (self.compiled if uses_numba() else self._function)(*arguments)

    @cached_property
    def compiled(self) -> Callable:
        """The function in numba, with any kernels that it calls."""
        code, names = self._function.__code__, self._function.__globals__
        called = {
            name: names[name].compiled
            for name in code.co_names
            if isinstance(names.get(name), Kernel)
        }
        return _compile(FunctionType(code, names | called))


def _compile(function: Callable, parallel: bool = False) -> Callable:
    """Compile a function, and keep it on disk if there is a place for it."""
    import numba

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
    import numba

    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_serial"  # Its own cache.
    serial, parallel = _compile(twin), _compile(function, True)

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
