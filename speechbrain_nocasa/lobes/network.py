"""What every network over a CTC encoder offers to training and to export."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..text.vocabulary import Vocabulary
from .encoder import CTCEncoder, Encoded
from .padding import lengths_of


class CTCNetwork(nn.Module):
    """A `CTCEncoder` with more on top.

    Arguments
    ---------
    encoder : CTCEncoder
        The backbone.
    **options
        What a model folder needs to build this network again, as JSON.
    """

    kind: ClassVar[str]
    # Whether its emissions are those of `encode`, and say what was spoken.
    gives_feedback: ClassVar[bool] = True

    def __init__(self, encoder: CTCEncoder, **options: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.options = options

    @property
    def vocabulary(self) -> Vocabulary:
        """What the emissions stand for."""
        return self.encoder.backbone.vocabulary

    def encode(self, frozen: Sequence[Tensor]) -> Encoded:
        """Return the emissions, given `encoder.frozen_part` of each clip."""
        return self.encoder(frozen)

    def check_prompt(self, prompt: str) -> None:
        """Raise an `InputError` if this network cannot rate the prompt."""

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """Return the parameters that learn at rates of their own, by part."""
        return {"backbone": self.encoder.pretrained_parameters()}

    def ctc_loss(self, encoded: Encoded, targets: Sequence[Tensor]) -> Tensor:
        """Return each clip's CTC loss per token, or 0 if they do not fit."""
        lengths = lengths_of(targets)
        losses = F.ctc_loss(
            encoded.log_probs.transpose(0, 1),
            torch.cat(list(targets)),
            encoded.lengths,
            lengths,
            self.vocabulary.blank,
            reduction="none",
            zero_infinity=True,
        )
        return losses / lengths
