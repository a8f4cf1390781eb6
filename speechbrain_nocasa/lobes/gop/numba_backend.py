"""The CPU recurrence: spreads `kernels` over threads and joins autograd."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numba import prange
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from . import limits, wide
from . import numba_kernels as kernels
from .compiling import threaded_kernel

_SOURCES = "".join(map(inspect.getsource, (kernels, limits, wide)))


class Batch(NamedTuple):
    """The arrays that the forward and backward passes share."""

    emissions: ndarray  # [B, T, pair, V]
    lattices: ndarray  # [B, prefix or suffix, T + 1, S + 1, state, pair]
    targets: ndarray
    frames: ndarray
    lengths: ndarray
    blank: int
    parts: int  # Tasks per utterance, so that one long clip uses every thread.


def _threaded(function: Callable) -> Callable:
    # numba's disk cache only notices edits to this file.
    function.__qualname__ += hashlib.sha256(_SOURCES.encode()).hexdigest()[:8]
    return threaded_kernel(function)


@numba.njit
def _task(batch: Batch, task: int, width: int) -> tuple[Any, ndarray, range]:
    """Return a task's utterance, that utterance's tokens, and its gaps."""
    b, part = divmod(np.int64(task), batch.parts)
    gaps = batch.lengths[b] + 1 - width
    mine = range(gaps * part // batch.parts, gaps * (part + 1) // batch.parts)
    return b, batch.targets[b, : batch.lengths[b]], mine


@_threaded
def _fill_lattices(batch: Batch, log_probs: ndarray) -> None:
    for b in prange(len(log_probs)):
        wide.from_logs(log_probs[b, : batch.frames[b]], batch.emissions[b])
    for task in prange(2 * len(log_probs)):
        b, side = divmod(np.int64(task), 2)
        order = -1 if side else 1
        kernels.fill_lattice(
            batch.emissions[b, : batch.frames[b]][::order],
            batch.targets[b, : batch.lengths[b]][::order],
            batch.blank,
            batch.lattices[b, side],
        )


@_threaded
def _lattices_backward(
    batch: Batch, lattice_grads: ndarray, emission_grads: ndarray
) -> None:
    for task in prange(2 * len(lattice_grads)):
        b, side = divmod(np.int64(task), 2)
        order = -1 if side else 1
        kernels.lattice_backward(
            batch.targets[b, : batch.lengths[b]][::order],
            batch.blank,
            batch.lattices[b, side],
            lattice_grads[b, side],
            emission_grads[b, side, : batch.frames[b]][::order],
        )


@_threaded
def _fill_gaps(batch: Batch, width: int, totals: ndarray) -> None:
    for task in prange(batch.parts * len(totals)):
        b, tokens, gaps = _task(batch, task, width)
        for p in gaps:
            kernels.fill_gap(
                batch.emissions[b, : batch.frames[b]],
                tokens,
                batch.blank,
                (p, len(tokens) - width - p),
                batch.lattices[b],
                totals[b, p],
            )


@_threaded
def _gaps_backward(
    batch: Batch,
    width: int,
    totals: ndarray,
    totals_grad: ndarray,
    lattice_grads: ndarray,
    emission_grads: ndarray,
) -> None:
    for task in prange(batch.parts * len(totals)):
        b, tokens, gaps = _task(batch, task, width)
        for p in gaps:
            kernels.gap_backward(
                batch.emissions[b, : batch.frames[b]],
                tokens,
                batch.blank,
                (p, len(tokens) - width - p),
                batch.lattices[b],
                totals[b, p],
                totals_grad[b, p],
                lattice_grads[b],
                emission_grads[b, np.int64(task) % batch.parts],
            )


def _array(tensor: Tensor, dtype: torch.dtype) -> ndarray:
    return tensor.detach().cpu().to(dtype).contiguous().numpy()


def _last_cells(batch: Batch) -> tuple:
    every = np.arange(len(batch.frames))
    return every, 0, batch.frames, batch.lengths, kernels.EITHER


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
        batch = Batch(
            np.empty((size, frames, 2, vocabulary)),
            np.empty((size, 2, frames + 1, positions, 3, 2)),
            _array(targets, torch.long),
            _array(input_lengths, torch.long),
            _array(target_lengths, torch.long),
            blank,
            parts=max(2, -(-torch.get_num_threads() // size)),
        )
        totals = {
            width: np.ones((size, positions - width, 2, vocabulary))
            for width in widths
        }
        _fill_lattices(batch, _array(log_probs, log_probs.dtype))
        for width, total in totals.items():
            _fill_gaps(batch, width, total)

        ctx.batch, ctx.totals = batch, totals
        logs = [wide.to_log(batch.lattices[_last_cells(batch)], axis=1)]
        logs += [wide.to_log(total, axis=2) for total in totals.values()]
        return tuple(torch.from_numpy(log).to(log_probs) for log in logs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, canonical_grad: Tensor, *gap_grads: Tensor) -> tuple:
        batch = ctx.batch
        size, frames, _, vocabulary = batch.emissions.shape
        # A copy for each task, so that no two threads write to one cell.
        emission_grads = np.zeros((size, batch.parts, frames, vocabulary))
        lattice_grads = np.zeros(batch.lattices.shape[:-1])
        lattice_grads[_last_cells(batch)] = _array(canonical_grad, torch.double)
        for (width, total), grad in zip(
            ctx.totals.items(), gap_grads, strict=True
        ):
            _gaps_backward(
                batch,
                width,
                total,
                _array(grad, torch.double),
                lattice_grads,
                emission_grads,
            )
        _lattices_backward(batch, lattice_grads, emission_grads)
        grad = torch.from_numpy(emission_grads).sum(1).to(canonical_grad)
        return grad, None, None, None, None, None


recurrence = _Recurrence.apply
