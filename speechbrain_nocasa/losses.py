"""Losses for ordinal ratings."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from speechbrain.nnet.losses import compute_masked_loss
from torch import Tensor

from .lobes.padding import lengths_of, valid_mask


def ordinal_loss(
    log_probabilities: Tensor,
    targets: Tensor,
    length: Tensor | None = None,
    alpha: float = 0.5,
    reduction: str = "mean",
) -> Tensor:
    """Return the sum over classes of -log(1 - p_i) * |i - target| ** alpha.

    The true class has no term, so alpha = 0 is not cross-entropy. The other
    arguments are those of SpeechBrain's `nll_loss`.

    Arguments
    ---------
    log_probabilities : torch.Tensor
        [B, classes] or [B, T, classes], after a log-softmax.
    targets : torch.Tensor
        [B] or [B, T] true classes, from 0.
    length : torch.Tensor or None
        [B] the share of T that is not padding.
    alpha : float
        How fast the penalty grows with distance.
    reduction : str
        "mean", "batchmean", "batch" (one loss for each row) or "none".

    Returns
    -------
    torch.Tensor
        The loss, not weighted.

    Example
    -------
    >>> log_probs = torch.tensor([[0.7, 0.1, 0.1, 0.05, 0.05]]).log()
    >>> ordinal_loss(log_probs, torch.tensor([0]), alpha=0)
    tensor(0.3133)
    """

    def each(log_probs: Tensor, ranks: Tensor) -> Tensor:
        classes = torch.arange(log_probs.shape[-1], device=log_probs.device)
        # log(1 - p_i) is the log-sum of the others, which is exact near 1 too.
        others = log_probs[..., None, :].masked_fill(
            classes[:, None] == classes, -torch.inf
        )
        distance = (classes - ranks[..., None]).abs().to(log_probs.dtype)
        penalty = (distance**alpha).masked_fill(distance == 0, 0.0)
        return -(others.logsumexp(-1) * penalty).sum(-1)

    return compute_masked_loss(
        each, log_probabilities, targets, length, reduction=reduction
    )


def ctc_with_wildcards(
    log_probs: Tensor, targets: Sequence[Tensor], frames: Tensor, blank: int
) -> Tensor:
    """Return each clip's CTC loss per token, where -1 stands for any token.

    A mispronounced phone then teaches nothing false about how it sounds.

    Example
    -------
    >>> one_frame = torch.tensor([[[0.5, 0.3, 0.2]]]).log()
    >>> any_token, frames = [torch.tensor([-1])], torch.tensor([1])
    >>> ctc_with_wildcards(one_frame, any_token, frames, 0).neg().exp()
    tensor([0.5000])
    """
    size = log_probs.shape[2]
    is_blank = torch.arange(size, device=log_probs.device) == blank
    anything = log_probs.masked_fill(is_blank, -torch.inf).logsumexp(2, True)
    extended = torch.cat([log_probs, anything], 2)
    # PyTorch's gradient is right only for frames that sum to one.
    excess = extended.logsumexp(2) * valid_mask(frames, extended.shape[1])
    counts = lengths_of(targets)
    losses = F.ctc_loss(
        extended.log_softmax(2).transpose(0, 1),
        torch.cat(list(targets)) % (size + 1),
        frames,
        counts,
        blank,
        reduction="none",
        zero_infinity=True,
    )
    return (losses - excess.sum(1)).where(losses > 0, 0.0) / counts


def inverse_frequency_weights(ranks: Tensor, classes: int) -> Tensor:
    """Return class weights that average 1 over the given clips.

    Example
    -------
    >>> inverse_frequency_weights(torch.tensor([0, 0, 0, 2]), 3)
    tensor([0.6667, 0.0000, 2.0000])
    """
    counts = ranks.bincount(minlength=classes)
    return (len(ranks) / (counts * counts.count_nonzero())).where(
        counts > 0, 0.0
    )


class ScoringLoss:
    """A cost of ratings, with optional class weights and a CTC term.

    Arguments
    ---------
    ranks : sequence of int
        The class of each training clip.
    classes : int
        The number of levels on the scale.
    cost : callable
        From [B, classes] logits and [B] classes to [B] losses.
    weighted : bool
        Whether to weight each class by its inverse frequency in `ranks`.
    ctc_weight : float
        Beyond the paper: the weight of the prompt's CTC loss on clips in the
        top quarter of the scale, which keeps the CTC head spelling.

    Example
    -------
    >>> cost = torch.nn.CrossEntropyLoss(reduction="none")
    >>> loss = ScoringLoss([0, 1], 2, cost, weighted=False)
    >>> loss(torch.zeros(1, 2), torch.zeros(1), torch.tensor([0]))
    tensor(0.6931)
    """

    def __init__(
        self,
        ranks: Sequence[int],
        classes: int,
        cost: Callable[[Tensor, Tensor], Tensor],
        weighted: bool,
        ctc_weight: float = 0.0,
    ) -> None:
        self.cost = cost
        self.ctc_weight = ctc_weight
        self.well_rated = 0.75 * (classes - 1)
        self.weights = torch.ones(classes)
        if weighted:
            self.weights = inverse_frequency_weights(
                torch.tensor(ranks), classes
            )

    def __call__(
        self,
        logits: Tensor,
        prompt_loss: Tensor,
        ranks: Tensor,
        mismatched: Tensor | None = None,
    ) -> Tensor:
        """Return the mean over clips.

        A clip marked `mismatched` was given another clip's prompt. It counts as
        the lowest class, with weight 1.
        """
        # Not divided by the batch's own weights, so that accumulating
        # gradients equals one large batch.
        weights = self.weights.to(logits.device)[ranks]
        if mismatched is not None:
            ranks = ranks.masked_fill(mismatched, 0)
            weights = weights.masked_fill(mismatched, 1.0)
        losses = self.cost(logits, ranks)
        spelling = prompt_loss * (ranks >= self.well_rated)
        return (weights * losses + self.ctc_weight * spelling).mean()
