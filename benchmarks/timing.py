"""Times a path beside its baseline, and prints the two as a table's row."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import httpx2
import numpy as np

from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio
from speechbrain_nocasa.corpus import Clip

HEADER = """\
| Path | Input | Baseline (s) | Ours (s) | Speed-up |
|---|---|--:|--:|--:|"""
NOCASA = [
    sys.executable,
    "-c",
    "import speechbrain_nocasa.apps.cli as c; c.main()",
]


def timed(function: Callable, *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def seconds(function: Callable, *arguments: Any) -> float:
    return timed(function, *arguments)[0]


def passage(clips: Sequence[Clip], length: float) -> tuple[np.ndarray, str]:
    """Join clips, over again if need be, into at most so many seconds."""
    takes: list[np.ndarray] = []
    texts = []
    for clip in cycle(clips):
        take = load_audio(clip.audio)
        if sum(map(len, [*takes, take])) > length * SAMPLE_RATE:
            break
        takes.append(take)
        texts.append(f"{clip.text.rstrip('.')}.")
    return np.concatenate(takes), " ".join(texts)


def median_seconds(function: Callable, at_least: float) -> float:
    times: list[float] = []
    while sum(times) < at_least:
        times.append(seconds(function))
    return statistics.median(times)


def race(baseline: Callable, ours: Callable, inputs: Iterable) -> list[float]:
    """Return mean seconds. They take turns, so that noise falls on both."""
    times = [
        [_after_a_rest(function, given) for function in (baseline, ours)]
        for given in inputs
    ]
    return [statistics.mean(column) for column in zip(*times, strict=True)]


def _after_a_rest(function: Callable, given: Any) -> float:
    time.sleep(0.05)  # The other's idle threads spin for a while.
    return seconds(function, given)


def show(path: str, given: str, baseline: float, ours: float) -> None:
    ratio = baseline / ours
    speed_up = f"{ratio:.{1 + (ratio < 2)}f}" if ratio < 20 else f"{ratio:,.0f}"
    row = f"| {path} | {given} | {baseline:.3g} | {ours:.3g} | {speed_up}x |"
    print(row, flush=True)


def run_quietly(*command: object, **variables: str) -> None:
    subprocess.run(
        [*map(str, command)],
        check=True,
        capture_output=True,
        env=os.environ | variables,
    )


@contextmanager
def serving(*flags: str) -> Iterator[tuple[httpx2.Client, int]]:
    """Give a client of a new `nocasa serve`, and the server's process id."""
    command = [*NOCASA, "serve", "--port=0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            lines = server.stderr or ()
            url = next(u for s in lines for u in re.findall(r"http://\S+", s))
            client = httpx2.Client(base_url=url, timeout=300, trust_env=False)
            yield client, server.pid
        finally:
            server.terminate()
