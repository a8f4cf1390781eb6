"""What all scorers have in common."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..network import CTCNetwork
from ..padding import valid_mask


class Classified(NamedTuple):
    """What a scorer says of a batch.

    Attributes
    ----------
    logits : torch.Tensor
        [B, classes].
    prompt_loss : torch.Tensor
        [B] the prompt's CTC loss per token, or 0 if it does not fit the clip.
    """

    logits: Tensor
    prompt_loss: Tensor


class RatingClassifier(CTCNetwork):
    """Built as `RatingClassifier(encoder, classes, **options)`."""

    gives_feedback = False

    def forward(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor]
    ) -> Classified:
        """Rate clips, given `encoder.frozen_part` of each and its tokens."""
        raise NotImplementedError

    def measure_statistics(self, batches: Iterable[tuple[list, list]]) -> None:
        """Prepare to score, given some training batches for `forward`."""


def max_pool(letters: Tensor, lengths: Tensor) -> Tensor:
    """Return the maximum of [B, S, D] over each row's real letters.

    Example
    -------
    >>> max_pool(torch.tensor([[[1.0], [5.0]]]), torch.tensor([1]))
    tensor([[1.]])
    """
    padding = ~valid_mask(lengths, letters.shape[1])
    return letters.masked_fill(padding[..., None], -torch.inf).amax(1)
