"""Scores any number of recordings in bounded memory."""

from collections.abc import Callable, Sequence
from typing import Any

from ..audio import Recording
from ..errors import InputError

# Clips wait this long, so that those of like length can go together.
_BATCHES_HELD = 4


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
        How many samples are rated together.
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
        if held >= _BATCHES_HELD * batch_samples or index == count - 1:
            for batch in _by_length(waiting, batch_samples):
                rated = rate([waiting.pop(member) for member in batch])
                results.update(zip(batch, rated, strict=True))
    return [results[index] for index in range(count)]


def _by_length(clips: dict[int, Any], batch_samples: int) -> list[list[int]]:
    batches: list[list[int]] = []
    for index in sorted(clips, key=lambda i: len(clips[i].samples)):
        longest = len(clips[index].samples)
        if not batches or (len(batches[-1]) + 1) * longest > batch_samples:
            batches.append([])
        batches[-1].append(index)
    return batches
