"""A recording as a network hears it, and its sentence-sized segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from ..lobes.encoder import Encoded
from ..text.prompts import Word
from ..text.vocabulary import Vocabulary
from .reading import Reading, WordAttempt, follow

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
    encoded : Encoded
        As a batch of one.
    times : numpy.ndarray
        [T + 1] the second at which each frame starts, and the last one ends.
    is_loud : numpy.ndarray or None
        [T] which are as loud as speech, if that is known.
    """

    encoded: Encoded
    times: np.ndarray
    is_loud: np.ndarray | None = None

    @classmethod
    def joined(
        cls, pieces: Iterable[Encoded], times: np.ndarray, is_loud: np.ndarray
    ) -> Self:
        """Join pieces as they come, to save memory."""
        whole: dict[str, Tensor] = {}
        filled, count = 0, len(times) - 1
        for piece in pieces:
            if piece.states.shape[1] == count:
                return cls(piece, times, is_loud)
            rows = slice(filled, filled := filled + piece.states.shape[1])
            for name, part in piece.by_frame.items():
                if name not in whole:
                    whole[name] = part.new_empty(1, count, *part.shape[2:])
                whole[name][:, rows] = part
        assert filled == count
        lengths = piece.lengths.new_tensor([count])
        return cls(Encoded(lengths=lengths, **whole), times, is_loud)

    def __len__(self) -> int:
        return len(self.times) - 1

    @property
    def seconds(self) -> float:
        """How long they last."""
        return self.times[-1] - self.times[0]

    def follow(self, words: Sequence[Word], vocabulary: Vocabulary) -> Reading:
        """Follow the reader through a prompt."""
        log_probs = self.encoded.log_probs[0].cpu().numpy()
        return follow(log_probs, words, vocabulary, self.is_loud)

    def part(self, start: int, stop: int, at_least: int) -> Self:
        """Return some frames, stretched if they are too few for their words."""
        count = max(stop - start, at_least)
        if (start, count) == (0, len(self)):
            return self
        rows = start + np.arange(count + 1) * (stop - start) // count
        own = np.minimum(rows[:-1], len(self) - 1)
        return type(self)(self.encoded.clip(0, own), self.times[rows])

    def without(self, attempts: Sequence[WordAttempt], blank: int) -> Self:
        """Return the frames with some words made into pauses."""
        heads = {
            name: part.clone()
            for name, part in self.encoded.by_frame.items()
            if name.endswith("log_probs")
        }
        for log_probs, attempt in product(heads.values(), attempts):
            log_probs[0, attempt.start : attempt.stop] = _SILENCED
            log_probs[0, attempt.start : attempt.stop, blank] = 0.0
        return replace(self, encoded=self.encoded._replace(**heads))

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
