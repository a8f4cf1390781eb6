"""The CUDA backend: launches `triton_kernels` and joins autograd."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from . import triton_kernels as kernels

_TOKENS_PER_WARP, _MOST_WARPS = 32, 16


class _Batch(NamedTuple):
    log_probs: Tensor
    targets: Tensor
    counts: Tensor
    lattices: Tensor


def _sizes(batch: _Batch, blank: int) -> tuple[int, int, int, int]:
    _, frames, vocabulary = batch.log_probs.shape
    return frames, batch.targets.shape[1], vocabulary, blank


_compiled: dict[tuple, Any] = {}


def _launch(
    kernel: Any, grid: tuple, arguments: tuple, constants: tuple, warps: int
) -> None:
    """Launch as `kernel[grid]` does, less its slow look at each argument."""
    first = arguments[0]
    key = kernel.fn, first.dtype, first.get_device(), constants, warps
    if compiled := _compiled.get(key):
        compiled[grid](*arguments, *constants)
    else:
        _compiled[key] = kernel[grid](*arguments, *constants, num_warps=warps)


def _launch_lattices(
    kernel: Any, batch: _Batch, blank: int, *others: Tensor
) -> None:
    size, tokens = batch.targets.shape
    lanes = max(1 << tokens.bit_length(), 32)
    _launch(
        kernel,
        (size, 2, 1),
        (*batch, *others, *_sizes(batch, blank)),
        (lanes,),
        min(max(lanes // _TOKENS_PER_WARP, 1), _MOST_WARPS),
    )


def _launch_gaps(
    batch: _Batch,
    blank: int,
    totals: Tensor,
    edits: list[Tensor],
    *grads: Tensor,
) -> None:
    """Fill `edits`, or given theirs and `grads`, add to those of the inputs."""
    size, gaps, vocabulary = totals.shape
    is_backward = bool(grads)
    blocks = -(-vocabulary // kernels.LETTERS.value)
    # A tensor that is not there is not touched, so any other stands for it.
    tensors = *batch, totals, *[*edits, edits[0]][:3], *(grads or edits[:2])
    _launch(
        kernels.score_gaps,
        (size * gaps, blocks + 1, 1 + is_backward),
        (*tensors, *_sizes(batch, blank), gaps),
        (is_backward,),
        1,
    )


class _EditScores(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Tensor,
        target_lengths: Tensor,
        blank: int,
        insertions: bool,
    ) -> tuple[Tensor, ...]:
        size, frames, vocabulary = log_probs.shape
        tokens, new = targets.shape[1], log_probs.new_empty
        batch = _Batch(
            log_probs.contiguous(),
            targets.contiguous(),
            new(size, 2, dtype=torch.int),
            new(size, 2, 3, frames + 1, tokens + 1, dtype=torch.double),
        )
        lengths = input_lengths.contiguous(), target_lengths.contiguous()
        canonical = new(size)
        with torch.cuda.device_of(log_probs):
            _launch_lattices(
                kernels.fill_lattices, batch, blank, *lengths, canonical
            )
            edits = [new(size, tokens, vocabulary), new(size, tokens)]
            if insertions:
                edits.append(new(size, tokens + 1, vocabulary))
            gaps = tokens + insertions * (tokens + 1)
            totals = new(size, gaps, vocabulary, dtype=torch.double)
            _launch_gaps(batch, blank, totals, edits)
        ctx.save_for_backward(*batch, totals)
        ctx.blank = blank
        return canonical, *edits

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *score_grads: Tensor) -> tuple:
        *saved, totals = ctx.saved_tensors
        batch, blank = _Batch(*saved), ctx.blank
        canonical, *edits = (grad.contiguous() for grad in score_grads)
        grads = [
            batch.log_probs.new_zeros(tensor.shape)
            for tensor in (batch.lattices, batch.log_probs)
        ]
        with torch.cuda.device_of(canonical):
            _launch_gaps(batch, blank, totals, edits, *grads)
            _launch_lattices(
                kernels.lattices_backward, batch, blank, canonical, *grads
            )
        return grads[1], None, None, None, None, None


edit_scores = _EditScores.apply
