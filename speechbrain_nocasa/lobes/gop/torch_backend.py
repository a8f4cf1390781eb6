"""The GOP recurrence in plain PyTorch, for any device with float64.

Every recurrence has the form x[t] = (x[t-1] + entering[t]) * weight[t], which
a cumulative sum and a cumulative log-sum-exp solve with no loop over time.
Time is the last axis throughout.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ..padding import valid_mask
from .limits import LOG_ZERO, LOWEST_EMISSION

# Elements of the [B, gaps, V, T] block that is in memory at one time.
CHUNK_ELEMENTS = 2**21


class Lattice(NamedTuple):
    """Log-likelihoods [B, S + 1, T + 1] that t frames spell p tokens."""

    blank: Tensor
    token: Tensor
    either: Tensor


def _scan(entering: Tensor, weights: Tensor) -> Tensor:
    summed = weights.cumsum(-1)
    return summed + (entering - (summed - weights)).logcumsumexp(-1)


def _reverse(values: Tensor, lengths: Tensor, dim: int) -> Tensor:
    """Reverse the first `lengths` entries of each utterance along `dim`."""
    steps = torch.arange(values.shape[dim], device=values.device)
    shape = [len(values)] + [1] * (values.ndim - 1)
    shape[dim] = len(steps)
    index = (lengths[:, None] - 1 - steps).clamp(min=0).view(shape)
    return values.gather(dim, index.expand_as(values))


def _lattice(emissions: Tensor, targets: Tensor, blank: int) -> Lattice:
    size, _, frames = emissions.shape
    spoken = emissions.gather(1, targets[..., None].expand(-1, -1, frames))
    repeats = targets == F.pad(targets, (1, 0), value=-1)[:, :-1]

    def advance(entering: Tensor, weights: Tensor) -> Tensor:
        return F.pad(_scan(entering[:, :-1], weights), (1, 0), value=LOG_ZERO)

    # Starting in a token, as if after a boundary mark, lets the last token be
    # deleted like any other.
    token = F.pad(emissions.new_zeros(size, 1), (0, frames), value=LOG_ZERO)
    rows = []
    for p in range(targets.shape[1] + 1):
        in_blank = advance(token, emissions[:, blank])
        either = torch.logaddexp(in_blank, token)
        rows.append((in_blank, token, either))
        if p < targets.shape[1]:
            entering = torch.where(repeats[:, p, None], in_blank, either)
            token = advance(entering, spoken[:, p])
    return Lattice(*(torch.stack(s, 1) for s in zip(*rows, strict=True)))


def _fill_gaps(
    emissions: Tensor,
    before: Lattice,
    after: Lattice,
    left: Tensor,
    right: Tensor,
    blank: int,
) -> Tensor:
    """Return [B, gaps, V], given each gap's lattice rows and neighbours."""
    candidates = torch.arange(emissions.shape[1], device=emissions.device)

    def beside(row: Lattice, neighbour: Tensor) -> Tensor:
        repeats = (neighbour[..., None] == candidates)[..., None]
        return torch.where(
            repeats, row.blank[:, :, None], row.either[:, :, None]
        )

    holding = _scan(beside(before, left)[..., :-1], emissions[:, None])
    filled = (holding + beside(after, right)[..., 1:]).logsumexp(-1)

    repeats = ((left == right) & (left >= 0))[..., None]
    entering = torch.where(repeats, before.blank, before.either)
    empty = (entering + after.token).logsumexp(-1)
    return torch.where(candidates == blank, empty[..., None], filled)


def recurrence(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    widths: tuple[int, ...],
) -> tuple[Tensor, ...]:
    """Return the canonical likelihoods, then those of each width of gap."""
    size, frames, _ = log_probs.shape
    emissions = log_probs.double().transpose(1, 2)
    present = valid_mask(input_lengths, frames)[:, None]
    masked = ~(emissions > LOWEST_EMISSION)
    emissions = emissions.masked_fill(masked | ~present, 0.0)
    # Cumulative sums lose the digits of a huge stand-in for log 0. This one is
    # just low enough that paths through it, 3**T at most, stay below `lowest`.
    reach = emissions.detach().abs().amax(1).sum(1)
    lowest = -reach - 1
    stand_in = lowest - reach - 2 * frames - 50
    emissions = torch.where(
        masked & present, stand_in[:, None, None], emissions
    )

    prefix = _lattice(emissions, targets, blank)
    backwards = _lattice(
        _reverse(emissions, input_lengths, 2),
        _reverse(targets, target_lengths, 1),
        blank,
    )
    past_end = ~valid_mask(input_lengths + 1, frames + 1)[:, None]
    suffix = [
        _reverse(
            _reverse(state, input_lengths + 1, 2), target_lengths + 1, 1
        ).masked_fill(past_end, LOG_ZERO)
        for state in backwards
    ]

    every = torch.arange(size, device=log_probs.device)
    results = [prefix.either[every, target_lengths, input_lengths]]
    tokens = targets.masked_fill(
        ~valid_mask(target_lengths, targets.shape[1]), -1
    )
    left, right = (
        F.pad(tokens, (1, 0), value=-1),
        F.pad(tokens, (0, 1), value=-1),
    )
    step = max(1, CHUNK_ELEMENTS // emissions.numel())
    fill: Callable = _fill_gaps
    if emissions.requires_grad:
        fill = partial(checkpoint, _fill_gaps, use_reentrant=False)
    for width in widths:
        gaps = left.shape[1] - width
        chunks = []
        for start in range(0, max(gaps, 1), step):
            stop = min(start + step, gaps)
            here, there = slice(start, stop), slice(start + width, stop + width)
            chunks.append(
                fill(
                    emissions,
                    Lattice(*(state[:, here] for state in prefix)),
                    Lattice(*(state[:, there] for state in suffix)),
                    left[:, here],
                    right[:, there],
                    blank,
                )
            )
        results.append(torch.cat(chunks, 1))

    return tuple(
        result.masked_fill(
            result < lowest.view(-1, *[1] * (result.ndim - 1)), LOG_ZERO
        ).to(log_probs.dtype)
        for result in results
    )
