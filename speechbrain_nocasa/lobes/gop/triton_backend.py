"""The CUDA recurrence: launches `triton_kernels` and joins autograd."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from triton import cdiv, next_power_of_2

from . import triton_kernels as kernels
from .limits import LOG_ZERO, LOWEST_EMISSION

GAPS_PER_PROGRAM = 4
_WARP, _MOST_WARPS = 32, 16


class _Batch(NamedTuple):
    emissions: Tensor
    targets: Tensor
    frame_counts: Tensor
    lengths: Tensor
    lattices: Tensor


def _sizes(batch: _Batch, blank: int) -> tuple[int, int, int, int]:
    _, frames, vocabulary = batch.emissions.shape
    return frames, batch.targets.shape[1], vocabulary, blank


def _warps(lanes: int) -> int:
    return min(cdiv(lanes, _WARP), _MOST_WARPS)


def _launch_lattices(
    kernel: Any, batch: _Batch, blank: int, *others: Tensor
) -> None:
    tokens = next_power_of_2(batch.targets.shape[1] + 1)
    kernel[len(batch.targets), 2](
        *batch, *others, *_sizes(batch, blank), tokens, num_warps=_warps(tokens)
    )


def _launch_gaps(
    batch: _Batch, blank: int, width: int, totals: Tensor, *grads: Tensor
) -> None:
    """Fill `totals`, or given `grads`, add to those of the inputs."""
    size, gaps, vocabulary = totals.shape
    if not gaps:
        return
    is_backward, sizes = bool(grads), (*_sizes(batch, blank), width)
    grads = grads or (totals,) * 3  # Never read.
    letters, frames = next_power_of_2(vocabulary), next_power_of_2(sizes[0] + 1)
    kernels.fill_gaps[size, cdiv(gaps, GAPS_PER_PROGRAM), 1 + is_backward](
        *(*batch, totals, *grads, *sizes),
        *(GAPS_PER_PROGRAM, letters, is_backward),
        num_warps=_warps(GAPS_PER_PROGRAM * letters),
    )
    kernels.empty_gaps[size, gaps](
        *(*batch[1:], totals, *grads[:2], *sizes, frames, is_backward),
        num_warps=_warps(frames),
    )


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Tensor,
        target_lengths: Tensor,
        blank: int,
        widths: tuple[int, ...],
    ) -> tuple[Tensor, ...]:
        size, frames, vocabulary = log_probs.shape
        positions = targets.shape[1] + 1
        emissions = log_probs.double()
        emissions = emissions.where(emissions > LOWEST_EMISSION, LOG_ZERO)
        inputs = emissions, targets, input_lengths, target_lengths
        lattices = emissions.new_empty(size, 2, 3, frames + 1, positions)
        batch = _Batch._make(t.contiguous() for t in (*inputs, lattices))
        canonical = emissions.new_empty(size)
        totals = {
            width: emissions.new_zeros(size, positions - width, vocabulary)
            for width in widths
        }
        with torch.cuda.device_of(emissions):
            _launch_lattices(kernels.fill_lattices, batch, blank, canonical)
            for width, total in totals.items():
                _launch_gaps(batch, blank, width, total)
        ctx.batch, ctx.blank, ctx.totals = batch, blank, totals
        logs = canonical, *totals.values()
        return tuple(log.to(log_probs.dtype, copy=True) for log in logs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *output_grads: Tensor) -> tuple:
        batch, blank = ctx.batch, ctx.blank
        canonical, *gaps = (g.double().contiguous() for g in output_grads)
        grads = [torch.zeros_like(t) for t in (batch.lattices, batch.emissions)]
        with torch.cuda.device_of(canonical):
            for gap, grad in zip(ctx.totals.items(), gaps, strict=True):
                _launch_gaps(batch, blank, *gap, grad, *grads)
            _launch_lattices(
                kernels.lattices_backward, batch, blank, canonical, *grads
            )
        return grads[1].to(output_grads[0].dtype), None, None, None, None, None


recurrence = _Recurrence.apply
