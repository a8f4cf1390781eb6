"""What the networks that predict one rating have in common."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...text.prompts import join_words
from ..encoder import Encoded
from ..network import CTCNetwork, Rating, Words
from ..padding import valid_mask


class Classified(NamedTuple):
    """What a classifier says of a batch.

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
    """A network that predicts one rating, such as 1 to 5, for a recording.

    A subclass is built as `Subclass(encoder, classes, **options)`, passes those
    options on to be saved, and implements `classify`.
    """

    gives_ratings, gives_feedback, rates_whole_clips = True, False, True

    def classify(self, encoded: Encoded, prompts: Sequence[Tensor]) -> Tensor:
        """Return [B, classes] logits, given clips' frames and their tokens."""
        raise NotImplementedError

    def forward(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor]
    ) -> Classified:
        """Classify clips, given `encoder.frozen_part` and tokens of each."""
        encoded = self.encode(frozen, prompts)
        return Classified(
            self.classify(encoded, prompts), self.ctc_loss(encoded, prompts)
        )

    def rate(self, encoded: Encoded, words: Words) -> Rating:
        """Return the probability of each level."""
        tokens = encoded.lengths.new_tensor(join_words(words, self.vocabulary))
        [logits] = self.classify(encoded, [tokens])
        return Rating(levels=logits.float().softmax(0).cpu().numpy())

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
