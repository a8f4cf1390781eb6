"""Augmentation for training. Every draw comes from PyTorch's generator."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..audio import SAMPLE_RATE, resample


class SpeedPerturbation(nn.Module):
    """Plays waveforms at a random speed, resampled as recordings are read.

    SpeechBrain's `SpeedPerturb` has another filter, and so other results.

    Arguments
    ---------
    speeds : sequence of int
        Percentages of the original speed to draw from.

    Example
    -------
    >>> SpeedPerturbation([125])(torch.zeros(1, 16000)).shape
    torch.Size([1, 12800])
    """

    def __init__(self, speeds: Sequence[int]) -> None:
        super().__init__()
        self.speeds = speeds

    def forward(self, waveforms: Tensor) -> Tensor:
        """Return [B, T] waveforms, which are on the CPU, at one new speed."""
        speed = self.speeds[int(torch.randint(len(self.speeds), ()))]
        rate = round(SAMPLE_RATE * speed / 100)
        played = [resample(samples, rate) for samples in waveforms.numpy()]
        return torch.stack([*map(torch.from_numpy, played)])


def mismatch_prompts(
    prompts: Sequence[Tensor], probability: float
) -> tuple[list[Tensor], Tensor]:
    """Give some clips a neighbour's prompt, as synthetic misreadings.

    Return the prompts, and a mask of those changed. A prompt that shares half
    its letters with the clip's own is not a clear misreading, and is not used.

    Example
    -------
    >>> mismatch_prompts([torch.tensor([1]), torch.tensor([2])], 1.0)
    ([tensor([2]), tensor([1])], tensor([True, True]))
    """
    changed = torch.rand(len(prompts)) < probability
    for i in changed.nonzero().flatten().tolist():
        own, other = prompts[i].tolist(), prompts[i - 1].tolist()
        changed[i] = SequenceMatcher(None, own, other, False).ratio() < 0.5
    return [prompts[i - int(c)] for i, c in enumerate(changed)], changed


class BlockMasking(nn.Module):
    """SpecAugment on hidden states, with no minimum number of blocks.

    Arguments
    ---------
    time_start_prob, feature_start_prob : float
        The chance that a block starts at a frame, or at a channel.
    time_width, feature_width : int
        The frames, or channels, in a block.

    Example
    -------
    >>> masking = BlockMasking(1.0, 10, 0.0, 64)
    >>> masking(torch.ones(1, 3, 2), fill=7.0).unique()
    tensor([7.])
    """

    def __init__(
        self,
        time_start_prob: float,
        time_width: int,
        feature_start_prob: float,
        feature_width: int,
    ) -> None:
        super().__init__()
        self.time = time_start_prob, time_width
        self.feature = feature_start_prob, feature_width

    def forward(self, states: Tensor, fill: Tensor | float = 0.0) -> Tensor:
        """Set frames of [B, T, D] to `fill` and channels to 0, in training."""
        if not self.training:
            return states
        frames = _blocks(states[:, :, 0], *self.time)
        channels = _blocks(states[:, 0, :], *self.feature)
        states = torch.where(frames[:, :, None], fill, states)
        return states.masked_fill(channels[:, None], 0.0)


def _blocks(like: Tensor, start_prob: float, width: int) -> Tensor:
    starts = torch.rand(like.shape, device=like.device) < start_prob
    return F.pad(starts, (width - 1, 0)).unfold(1, width, 1).any(2)
