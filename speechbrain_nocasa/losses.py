"""Losses for ordinal ratings."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from .lobes.padding import lengths_of, valid_mask


def ordinal_cross_entropy(
    logits: Tensor, ranks: Tensor, alpha: float
) -> Tensor:
    """Return each clip's sum of -log(1 - p_i) * |i - rank| ** alpha.

    The true class has no term, so alpha = 0 is not cross-entropy.

    Arguments
    ---------
    logits : torch.Tensor
        [B, classes].
    ranks : torch.Tensor
        [B] true classes, from 0.
    alpha : float
        How fast the penalty grows with distance.

    Returns
    -------
    torch.Tensor
        [B] losses, not weighted.

    Example
    -------
    >>> logits = torch.tensor([[0.7, 0.1, 0.1, 0.05, 0.05]]).log()
    >>> ordinal_cross_entropy(logits, torch.tensor([0]), alpha=0)
    tensor([0.3133])
    """
    classes = torch.arange(logits.shape[1], device=logits.device)
    # log(1 - p_i) is the log-sum of the others, which stays exact near p_i = 1.
    others = logits.log_softmax(1)[:, None].masked_fill(
        classes[:, None] == classes, -torch.inf
    )
    distance = (classes - ranks[:, None]).abs().to(logits.dtype)
    penalty = (distance**alpha).masked_fill(distance == 0, 0.0)
    return -(others.logsumexp(2) * penalty).sum(1)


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
    """Ordinal or plain cross-entropy, with optional weights and CTC term.

    Arguments
    ---------
    ranks : sequence of int
        The class of each training clip.
    classes : int
        The number of levels on the scale.
    ordinal : bool
        False gives plain cross-entropy.
    alpha : float
        As for `ordinal_cross_entropy`.
    weighted : bool
        Whether to weight each class by its inverse frequency in `ranks`.
    ctc_weight : float
        Beyond the paper: the weight of the prompt's CTC loss on clips in the
        top quarter of the scale, which keeps the CTC head spelling.

    Example
    -------
    >>> loss = ScoringLoss([0, 1], 2, ordinal=False, alpha=0, weighted=False)
    >>> loss(torch.zeros(1, 2), torch.zeros(1), torch.tensor([0]))
    tensor(0.6931)
    """

    def __init__(
        self,
        ranks: Sequence[int],
        classes: int,
        ordinal: bool,
        alpha: float,
        weighted: bool,
        ctc_weight: float = 0.0,
    ) -> None:
        self.ordinal = ordinal
        self.alpha = alpha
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
        if self.ordinal:
            losses = ordinal_cross_entropy(logits.float(), ranks, self.alpha)
        else:
            losses = F.cross_entropy(logits.float(), ranks, reduction="none")
        spelling = prompt_loss * (ranks >= self.well_rated)
        return (weights * losses + self.ctc_weight * spelling).mean()
