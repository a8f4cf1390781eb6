"""Scores any number of recordings in bounded memory."""

from collections.abc import Callable, Sequence
from typing import Any

from ..audio import Recording
from ..errors import InputError


def score_in_batches(
    recordings: Sequence[Recording],
    prompts: Sequence[Any],
    admit: Callable[[Recording, Any], Any],
    rate: Callable[[list], list],
    batch_samples: int,
) -> list:
    """Return a result for each recording, in order.

    Arguments
    ---------
    admit : callable
        Gives a clip that has `samples`, or at once the result that refuses it.
    rate : callable
        Gives the results of admitted clips.
    batch_samples : int
        How many samples wait before they are rated.
    """
    if isinstance(prompts, str) or len(recordings) != len(prompts):
        raise InputError("give a list of prompts, one for each recording")
    results: dict[int, Any] = {}
    waiting: dict[int, Any] = {}
    for index, prompt in enumerate(prompts):
        outcome = admit(recordings[index], prompt)
        (waiting if hasattr(outcome, "samples") else results)[index] = outcome
        held = sum(len(clip.samples) for clip in waiting.values())
        if held >= batch_samples or (held and index == len(prompts) - 1):
            rated = rate(list(waiting.values()))
            results.update(zip(waiting, rated, strict=True))
            waiting.clear()
    return [results[index] for index in range(len(prompts))]
