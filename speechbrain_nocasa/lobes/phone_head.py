"""A small CTC head over the frozen states of a backbone."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .padding import in_a_row, lengths_of

# Most frames are blank, and CTC is slow to find that out.
_BLANK_LOGIT = 3.0


class Standardizer(nn.Module):
    """Centres and scales each channel, as it was once measured."""

    mean: Tensor
    std: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("std", torch.ones(width))

    def measure(self, rows: Tensor) -> None:
        """Learn the scale from [rows, width]."""
        self.mean.copy_(rows.mean(0))
        self.std.copy_(rows.std(0, correction=0) + 1e-5)

    def forward(self, rows: Tensor) -> Tensor:
        """Return the rows, standardised."""
        return torch.addcmul(-self.mean / self.std, rows, 1 / self.std)

    def project(self, rows: Tensor, layer: nn.Linear, dropout: float) -> Tensor:
        """Return `layer` of the standardised rows, less some of their channels.

        Both go into the weights, unless they would cost less on the rows.
        """
        if not self.training and len(rows) < layer.out_features:
            return layer(self(rows))
        weight = layer.weight * F.dropout(1 / self.std, dropout, self.training)
        with torch.autocast(rows.device.type, enabled=False):
            bias = layer.bias - weight @ self.mean
        return F.linear(rows, weight, bias)


class PhoneHead(nn.Module):
    """A hidden layer and a residual convolution, which name each frame's phone.

    Arguments
    ---------
    inputs : int
        How many channels of the states it reads, from the first.
    outputs : int
        The size of its output. Output 0 is the blank.
    width : int
        The size of its hidden layer.
    reach : int
        How many frames on each side the convolution sees.
    state_dropout, dropout : float
        Of the states' channels, and of the hidden layer.

    Example
    -------
    >>> head = PhoneHead(inputs=4, outputs=3, width=8)
    >>> head([torch.randn(5, 6), torch.randn(2, 6)]).shape
    torch.Size([2, 5, 3])
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        width: int = 256,
        reach: int = 2,
        state_dropout: float = 0.2,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.scale, self.state_dropout = Standardizer(inputs), state_dropout
        self.hidden, self.reach = nn.Linear(inputs, width), reach
        # Over unfolded frames, since a CPU plans a convolution for each length.
        self.context = nn.Linear((2 * reach + 1) * width, width)
        self.dropout, self.output = (
            nn.Dropout(dropout),
            nn.Linear(width, outputs),
        )
        self.output.bias.data[0] = _BLANK_LOGIT

    def forward(self, states: Sequence[Tensor]) -> Tensor:
        """Return [B, T, outputs] logits, given each clip's [T, D] states."""
        lengths = lengths_of(states)
        frames = in_a_row([s[:, : self.hidden.in_features] for s in states])
        hidden = self.scale.project(frames, self.hidden, self.state_dropout)
        hidden = self.dropout(F.gelu(hidden))
        # In one row, with enough zeros between clips that none sees another.
        gap = hidden.new_zeros(self.reach, hidden.shape[1])
        clips = hidden.split(lengths.tolist())
        row = torch.cat(
            [gap, *(part for clip in clips for part in (clip, gap))]
        )
        count = len(row) - 2 * self.reach
        windows = torch.cat(
            [row[n : n + count] for n in range(2 * self.reach + 1)], 1
        )
        mixed = row[self.reach : self.reach + count] + F.gelu(
            self.context(windows)
        )
        logits = F.pad(self.output(mixed).float(), (0, 0, 0, self.reach))
        spaced = logits.split((lengths + self.reach).tolist())
        return pad_sequence(
            [own[: len(own) - self.reach] for own in spaced], batch_first=True
        )
