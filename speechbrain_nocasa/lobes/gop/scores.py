"""Exact CTC likelihoods of every single edit of a prompt."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from . import torch_backend
from .compiling import uses_numba
from .masking import masked_scores

Backend = Literal["numba", "torch", "triton"]


class EditScores(NamedTuple):
    """Log-likelihoods. Impossible edits, the blank and padding are -inf.

    Attributes
    ----------
    canonical : torch.Tensor
        [B], the prompt as written.
    substitution : torch.Tensor
        [B, S, V], token s replaced by v.
    deletion : torch.Tensor
        [B, S], token s left out.
    insertion : torch.Tensor or None
        [B, S + 1, V], v added after s tokens.
    """

    canonical: Tensor
    substitution: Tensor
    deletion: Tensor
    insertion: Tensor | None = None


def ctc_edit_scores(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    insertions: bool = False,
    backend: Backend | None = None,
) -> EditScores:
    """Score a prompt and all its single edits in O(T * S * V), differentiably.

    Arguments
    ---------
    log_probs : torch.Tensor
        [B, T, V] log emission probabilities. Below -1e6 counts as -inf.
    targets : torch.Tensor
        [B, S] token ids, padded with anything.
    input_lengths : torch.Tensor
        [B] whole numbers of frames, not SpeechBrain's relative lengths.
    target_lengths : torch.Tensor
        [B] whole numbers of tokens.
    blank : int
        Index of the CTC blank.
    insertions : bool
        Whether to score insertions too.
    backend : "numba", "torch", "triton" or None
        By default numba on CPU and MPS (which has no float64), else torch.

    Returns
    -------
    EditScores
        Computed in float64. Returned as float32 unless the input is float64.
        Targets or lengths out of range raise a `ValueError`. On a GPU, which
        that would have to wait for, they make their clip's scores NaN.

    Example
    -------
    >>> said = torch.tensor([[[0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]]).log()
    >>> two = torch.tensor([2])
    >>> scores = ctc_edit_scores(said, torch.tensor([[1, 2]]), two, two, 0)
    >>> scores.canonical.exp()
    tensor([0.6400])
    >>> scores.deletion.exp()
    tensor([[0.1700, 0.1700]])
    """
    device = log_probs.device
    counts = [*map(torch.as_tensor, (targets, input_lengths, target_lengths))]
    _check_shapes(log_probs, counts, blank)
    counts = [
        values.to(device, torch.long, non_blocking=log_probs.is_cuda)
        for values in counts
    ]
    if log_probs.dtype != torch.double:
        log_probs = log_probs.float()
    if log_probs.shape[1] == 0:
        log_probs = F.pad(log_probs, (0, 0, 0, 1))
    scores = _backend(backend, device)(log_probs, *counts, blank, insertions)
    return EditScores(*scores)


@cache
def _has_triton() -> bool:
    return find_spec("triton") is not None


def _backend(name: Backend | None, device: torch.device) -> Callable:
    if name is None:
        is_numba = device.type == "mps" or device.type == "cpu" and uses_numba()
        name = "numba" if is_numba else "torch"
    if name == "triton":
        if not _has_triton():
            raise ImportError("this backend needs Triton: pip install triton")
        from . import triton_backend

        return triton_backend.edit_scores
    if name == "numba":
        from . import numba_backend

        return partial(masked_scores, numba_backend.recurrence)
    if name != "torch":
        raise ValueError(f"backend is numba, torch or triton, not {name!r}")
    return partial(masked_scores, torch_backend.recurrence)


def _check_shapes(log_probs: Tensor, counts: list[Tensor], blank: int) -> None:
    targets, input_lengths, target_lengths = counts
    if log_probs.ndim != 3 or targets.ndim != 2 or len(log_probs) == 0:
        raise ValueError(
            "log_probs must be [B, T, V] and targets [B, S], B > 0"
        )
    size, _, vocabulary = log_probs.shape
    if (
        not input_lengths.shape
        == target_lengths.shape
        == (len(targets),)
        == (size,)
    ):
        raise ValueError("every argument must have one entry per utterance")
    if any(values.is_floating_point() for values in counts):
        raise ValueError("targets and lengths must be integers, not relative")
    if not 0 <= blank < vocabulary:
        raise ValueError(f"blank must be in [0, {vocabulary}), not {blank}")
