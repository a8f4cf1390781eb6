"""What every network over a CTC encoder offers to training and to export."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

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

    def __init__(self, encoder: CTCEncoder, **options: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.options = options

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
            self.encoder.backbone.vocabulary.blank,
            reduction="none",
            zero_infinity=True,
        )
        return losses / lengths
