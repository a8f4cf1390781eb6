"""Makes scores of a recurrence's sums, with -inf and NaN where they belong."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from ..padding import valid_mask
from .limits import LOG_ZERO


def masked_scores(
    recurrence: Callable,
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    insertions: bool,
) -> list[Tensor]:
    """Return the fields of `EditScores`, the last only with `insertions`."""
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
    # A gap of width 1 replaces a token, and one of width 0 lies between two.
    # Its blank column is the gap left empty.
    canonical, *gaps = recurrence(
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
    is_letter = torch.arange(log_probs.shape[2], device=targets.device) != blank

    def finish(scores: Tensor, wanted: Tensor | bool) -> Tensor:
        scores = scores.where(wanted & (scores > LOG_ZERO / 2), -math.inf)
        rows = diverged.view(-1, *[1] * (scores.ndim - 1))
        return scores.masked_fill(rows, math.nan)

    scores = [
        finish(canonical, True),
        finish(gaps[0], is_token[..., None] & is_letter),
        finish(gaps[0][..., blank], is_token),
    ]
    if insertions:
        is_gap = F.pad(is_token, (1, 0), value=True)
        scores.append(finish(gaps[1], is_gap[..., None] & is_letter))
    return scores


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
