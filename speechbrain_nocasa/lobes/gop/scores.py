"""Exact CTC likelihoods of every single edit of a prompt."""

import math
from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..padding import valid_mask
from . import torch_backend
from .compiling import uses_numba
from .limits import LOG_ZERO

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
    insertion: Tensor | None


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
    targets, input_lengths, target_lengths = (
        values.to(device, torch.long, non_blocking=log_probs.is_cuda)
        for values in counts
    )
    bad_lengths, bad_targets = _faults(
        log_probs, targets, input_lengths, target_lengths, blank
    )
    if log_probs.is_cpu and bad_lengths.any():
        raise ValueError("lengths must be from 0 to the padded size")
    if log_probs.is_cpu and bad_targets.any():
        raise ValueError("targets must be in [0, V) and not blank")
    unusable = bad_lengths | bad_targets
    input_lengths = input_lengths.masked_fill(unusable, 0)
    target_lengths = target_lengths.masked_fill(unusable, 0)

    is_token = valid_mask(target_lengths, targets.shape[1])
    log_probs = log_probs.to(torch.promote_types(log_probs.dtype, torch.float))
    if log_probs.shape[1] == 0:
        log_probs = F.pad(log_probs, (0, 0, 0, 1))
    # A gap of width 1 replaces a token, and one of width 0 lies between two.
    # Its blank column is the gap left empty.
    canonical, *gaps = _recurrence(backend, device)(
        log_probs,
        targets.masked_fill(~is_token, blank),
        input_lengths,
        target_lengths,
        blank,
        (1, 0) if insertions else (1,),
    )

    # The recurrences read NaN as log 0, which would hide a diverged model.
    is_frame = valid_mask(input_lengths, log_probs.shape[1])
    diverged = (~(log_probs.detach().amax(2) < math.inf) & is_frame).any(1)
    diverged |= unusable
    is_letter = torch.arange(log_probs.shape[2], device=device) != blank

    def finish(scores: Tensor, wanted: Tensor | bool) -> Tensor:
        scores = scores.where(wanted & (scores > LOG_ZERO / 2), -math.inf)
        rows = diverged.view(-1, *[1] * (scores.ndim - 1))
        return scores.masked_fill(rows, math.nan)

    is_gap = F.pad(is_token, (1, 0), value=True)
    return EditScores(
        finish(canonical, True),
        finish(gaps[0], is_token[..., None] & is_letter),
        finish(gaps[0][..., blank], is_token),
        finish(gaps[1], is_gap[..., None] & is_letter) if insertions else None,
    )


def _recurrence(backend: Backend | None, device: torch.device) -> Callable:
    if backend is None:
        is_numba = device.type == "mps" or device.type == "cpu" and uses_numba()
        backend = "numba" if is_numba else "torch"
    if backend == "triton":
        if not find_spec("triton"):
            raise ImportError("this backend needs Triton: pip install triton")
        from . import triton_backend

        return triton_backend.recurrence
    if backend == "numba":
        from . import numba_backend

        return numba_backend.recurrence
    if backend != "torch":
        raise ValueError(f"backend is numba, torch or triton, not {backend!r}")
    return torch_backend.recurrence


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


def _faults(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
) -> tuple[Tensor, Tensor]:
    """Mark the lengths, and the targets, that a kernel would read past."""
    _, frames, vocabulary = log_probs.shape
    tokens = targets.shape[1]
    unusable = (targets.clamp(0, vocabulary - 1) != targets) | (
        targets == blank
    )
    return (
        (input_lengths.clamp(0, frames) != input_lengths)
        | (target_lengths.clamp(0, tokens) != target_lengths),
        (unusable & valid_mask(target_lengths, tokens)).any(1),
    )
