"""Scores any number of recordings in bounded memory."""

from collections.abc import Callable, Sequence
from typing import Any

from ..audio import Recording
from ..errors import InputError


def score_in_batches(
    admit: Callable[..., Any],
    rate: Callable[[list], list],
    batch_samples: int,
    recordings: Sequence[Recording],
    *details: Sequence[Any],
) -> list:
    """Return a result for each recording, in order.

    Arguments
    ---------
    admit : callable
        Given a recording and its details, gives a clip that has `samples`, or
        at once the result that refuses it.
    rate : callable
        Gives the results of admitted clips.
    batch_samples : int
        How many samples wait before they are rated.
    recordings, *details : sequence
        The recordings, then their prompts and whatever else `admit` takes.
    """
    count = len(recordings)
    if any(isinstance(given, str) or len(given) != count for given in details):
        raise InputError("give lists with one entry for each recording")
    results: dict[int, Any] = {}
    waiting: dict[int, Any] = {}
    for index, arguments in enumerate(zip(recordings, *details, strict=True)):
        outcome = admit(*arguments)
        (waiting if hasattr(outcome, "samples") else results)[index] = outcome
        held = sum(len(clip.samples) for clip in waiting.values())
        if held >= batch_samples or (held and index == count - 1):
            rated = rate(list(waiting.values()))
            results.update(zip(waiting, rated, strict=True))
            waiting.clear()
    return [results[index] for index in range(count)]
