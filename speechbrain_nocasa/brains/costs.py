"""Calls a YAML's `compute_cost` as SpeechBrain's own recipes do."""

from collections.abc import Callable

import torch
from torch import Tensor

from .settings import trying

Cost = Callable[[Tensor, Tensor], Tensor]


def classification_cost(compute_cost: Callable) -> Cost:
    """Return a function from [N, classes] logits and [N] classes to [N] costs.

    Example
    -------
    >>> from speechbrain.nnet.losses import nll_loss
    >>> classification_cost(nll_loss)(torch.zeros(1, 2), torch.tensor([0]))
    tensor([0.6931])
    """

    def cost(logits: Tensor, classes: Tensor) -> Tensor:
        return _each(compute_cost, logits.float().log_softmax(1), classes)

    right = 4 * torch.eye(3)
    with trying("compute_cost", "a loss over classes, as nll_loss is"):
        _check(cost, right, right.roll(1, 1), torch.arange(3))
    return cost


def regression_cost(compute_cost: Callable) -> Cost:
    """Return a function from [N] scores and [N] ratings to [N] costs.

    Example
    -------
    >>> from speechbrain.nnet.losses import mse_loss
    >>> regression_cost(mse_loss)(torch.tensor([1.0]), torch.tensor([4.0]))
    tensor([9.])
    """

    def cost(scores: Tensor, ratings: Tensor) -> Tensor:
        return _each(compute_cost, scores, ratings)

    right = torch.tensor([0.0, 4.0, 10.0])
    with trying("compute_cost", "a loss over numbers, as mse_loss is"):
        for wrong in right - 1, right + 1:
            _check(cost, right, wrong, right)
    return cost


def _each(compute_cost: Callable, outputs: Tensor, targets: Tensor) -> Tensor:
    # As sequences of one step, which is how SpeechBrain classifies.
    return compute_cost(
        outputs[:, None],
        targets[:, None],
        length=outputs.new_ones(len(outputs)),
        reduction="batch",
    )


def _check(cost: Cost, right: Tensor, wrong: Tensor, targets: Tensor) -> None:
    """`kldiv_loss`, for one, takes the lowest class for padding."""
    costs = cost(wrong.clone().requires_grad_(), targets)
    if costs.shape != targets.shape or not costs.requires_grad:
        raise ValueError("it gives no loss to learn from for each example")
    if not (cost(right, targets) < costs).all():
        raise ValueError("some wrong answers cost no more than the right ones")
