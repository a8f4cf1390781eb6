"""A recording as a network hears it, and its sentence-sized segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..lobes.encoder import Encoded
from .reading import WordAttempt

# About as long as a sentence, and with as much silence around it.
_SEGMENT_SECONDS = 7
_MARGIN_FRAMES = 15
_SILENCED = -20.0


class Segment(NamedTuple):
    """Words that are judged together, and their frames."""

    said: Sequence[WordAttempt]
    start: int
    stop: int


@dataclass(frozen=True)
class Frames:
    """One recording's frames.

    Attributes
    ----------
    log_probs, states : torch.Tensor
        [T, V] and [T, D], as in `Encoded`.
    times : numpy.ndarray
        [T + 1] the second at which each frame starts, and the last one ends.
    """

    log_probs: Tensor
    states: Tensor
    times: np.ndarray

    @classmethod
    def joined(
        cls, pieces: Iterable[tuple[Tensor, Tensor]], times: np.ndarray
    ) -> Self:
        """Join pieces' emissions and states as they come, to save memory."""
        filled = 0
        for piece in pieces:
            if not filled:
                log_probs, states = (
                    part.new_empty(len(times) - 1, part.shape[1])
                    for part in piece
                )
            rows = slice(filled, filled + len(piece[0]))
            log_probs[rows], states[rows] = piece
            filled = rows.stop
        assert filled == len(log_probs)
        return cls(log_probs, states, times)

    def __len__(self) -> int:
        return len(self.log_probs)

    @property
    def seconds(self) -> float:
        """How long they last."""
        return self.times[-1] - self.times[0]

    @property
    def encoded(self) -> Encoded:
        """The same, as a batch of one."""
        length = torch.tensor([len(self)], device=self.states.device)
        return Encoded(self.log_probs[None], self.states[None], length)

    def part(self, start: int, stop: int, at_least: int) -> Self:
        """Return some frames, stretched if they are too few for their words."""
        count = max(stop - start, at_least)
        rows = start + np.arange(count + 1) * (stop - start) // count
        own = np.minimum(rows[:-1], len(self) - 1)
        return type(self)(
            self.log_probs[own], self.states[own], self.times[rows]
        )

    def without(self, attempts: Sequence[WordAttempt], blank: int) -> Self:
        """Return the frames with some words made into pauses."""
        log_probs = self.log_probs.clone()
        for attempt in attempts:
            log_probs[attempt.start : attempt.stop] = _SILENCED
            log_probs[attempt.start : attempt.stop, blank] = 0.0
        return replace(self, log_probs=log_probs)

    def segments(self, said: Sequence[WordAttempt]) -> list[Segment]:
        """Split a reading at its longest pauses, until each part is short."""
        groups, waiting = [], [said]
        while waiting:
            group = waiting.pop()
            seconds = self.times[group[-1].stop] - self.times[group[0].start]
            if len(group) == 1 or seconds <= _SEGMENT_SECONDS:
                groups.append(group)
                continue
            # Of equal pauses, the one nearest the middle.
            _, _, cut = max(
                (after.start - before.stop, min(i, len(group) - i), i)
                for i, (before, after) in enumerate(pairwise(group), 1)
            )
            waiting += [group[cut:], group[:cut]]
        middles = [(a[-1].stop + b[0].start) // 2 for a, b in pairwise(groups)]
        bounds = pairwise([0, *middles, len(self)])
        return [
            Segment(
                group,
                max(group[0].start - _MARGIN_FRAMES, low),
                min(group[-1].stop + _MARGIN_FRAMES, high),
            )
            for group, (low, high) in zip(groups, bounds, strict=True)
        ]
