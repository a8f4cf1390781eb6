"""A recording as a network hears it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..lobes.encoder import Encoded
from ..text.prompts import Word
from ..text.vocabulary import Vocabulary
from .reading import Reading, follow

_HEADS, _SILENCED = ("log_probs", "strict_log_probs"), -20.0
# In dB below loud speech.
_VOWEL_RANGE = 12


@dataclass(frozen=True)
class Frames:
    """One recording's frames.

    Attributes
    ----------
    encoded : Encoded
        As a batch of one.
    times : numpy.ndarray
        [T + 1] the second at which each frame starts, and the last one ends.
    levels : numpy.ndarray
        [T] as `frame_levels` gives them.
    """

    encoded: Encoded
    times: np.ndarray
    levels: np.ndarray

    @classmethod
    def joined(
        cls, pieces: Iterable[Encoded], times: np.ndarray, levels: np.ndarray
    ) -> Self:
        """Join pieces as they come, to save memory."""
        whole: dict[str, Tensor] = {}
        filled, count = 0, len(times) - 1
        for piece in pieces:
            if piece.states.shape[1] == count:
                return cls(piece, times, levels)
            rows = slice(filled, filled := filled + piece.states.shape[1])
            for name, part in piece.by_frame.items():
                if name not in whole:
                    whole[name] = part.new_empty(1, count, *part.shape[2:])
                whole[name][:, rows] = part
        assert filled == count
        lengths = piece.lengths.new_tensor([count])
        return cls(Encoded(lengths=lengths, **whole), times, levels)

    def __len__(self) -> int:
        return len(self.times) - 1

    @property
    def seconds(self) -> float:
        """How long they last."""
        return self.times[-1] - self.times[0]

    @property
    def is_loud(self) -> np.ndarray:
        """[T] which are as loud as a vowel."""
        return self.levels > -_VOWEL_RANGE

    def follow(
        self,
        words: Sequence[Word],
        vocabulary: Vocabulary,
        goes_on: bool = False,
    ) -> Reading:
        """Follow the reader through a prompt, as `follow` does."""
        log_probs = self.encoded.log_probs[0].cpu().numpy()
        return follow(log_probs, words, vocabulary, self.is_loud, goes_on)

    def log_likelihood(self, tokens: Sequence[int], blank: int) -> float:
        """Return the tokens', as the mean over the heads."""
        heads = torch.cat([self.encoded.log_probs, self.encoded.strictest])
        losses = F.ctc_loss(
            heads.cpu().transpose(0, 1),
            torch.tensor([tokens] * len(heads)),
            torch.tensor([len(self)] * len(heads)),
            torch.tensor([len(tokens)] * len(heads)),
            blank,
            reduction="none",
        )
        return -float(losses.mean())

    def part(self, start: int, stop: int, at_least: int) -> Self:
        """Return some frames, stretched if they are too few for their words."""
        count = max(stop - start, at_least)
        if (start, count) == (0, len(self)):
            return self
        rows = start + np.arange(count + 1) * (stop - start) // count
        own = np.minimum(rows[:-1], len(self) - 1)
        encoded = self.encoded.clip(0, own)
        return type(self)(encoded, self.times[rows], self.levels[own])

    def without(self, spans: Sequence[tuple[slice, slice]], blank: int) -> Self:
        """Return the frames with some stretches made into pauses.

        Each is given for the head, and for any strict one.
        """
        if not spans:
            return self
        heads = {}
        for name, own in zip(_HEADS, zip(*spans, strict=True), strict=True):
            if (log_probs := getattr(self.encoded, name)) is not None:
                heads[name] = log_probs.clone()
                heads[name][0, np.r_[own]] = _SILENCED
                heads[name][0, np.r_[own], blank] = 0.0
        levels = self.levels.copy()
        levels[np.r_[(*(span for span, _ in spans),)]] = levels.min()
        return type(self)(self.encoded._replace(**heads), self.times, levels)
