"""What every network over a CTC encoder offers to training and to export."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..text.vocabulary import Vocabulary
from .encoder import CTCEncoder, Encoded
from .evidence import Evidence
from .padding import lengths_of

# The tokens of each word of a prompt.
Words = Sequence[Sequence[int]]


class Rating(NamedTuple):
    """What a network says of some speech. What it does not rate is None.

    Attributes
    ----------
    levels : numpy.ndarray
        The probability of each level of its scale, worst first.
    sentence : dict
        Scores from 0 to 10, by name.
    words : list of dict
        The same for each word.
    units : numpy.ndarray
        [S] each token's score, from 0 to 2.
    evidence : Evidence
        Of its strictest emissions, if it has worked that out already.
    """

    levels: np.ndarray | None = None
    sentence: dict[str, float] | None = None
    words: list[dict[str, float]] | None = None
    units: np.ndarray | None = None
    evidence: Evidence | None = None


class CTCNetwork(nn.Module):
    """A `CTCEncoder` with more on top. By itself it rates nothing.

    Arguments
    ---------
    encoder : CTCEncoder
        The backbone.
    **options
        What a model folder needs to build this network again, as JSON.
    """

    # What a model folder calls one of this package's networks.
    kind: ClassVar[str]
    gives_ratings: ClassVar[bool] = False
    # Whether its emissions say what was spoken, so that words can be judged.
    gives_feedback: ClassVar[bool] = True
    # Whether it has learnt from recordings as they are, with their skips,
    # repeats and noise, and so is given them as they are.
    rates_whole_clips: ClassVar[bool] = False

    def __init__(self, encoder: CTCEncoder, **options: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.options = options

    @property
    def vocabulary(self) -> Vocabulary:
        """What the emissions stand for."""
        return self.encoder.backbone.vocabulary

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return the emissions, given `encoder.frozen_part` of each clip.

        Only a network that gives no feedback may need the clips' `prompts`.
        """
        return self.encoder(frozen)

    def rate(self, encoded: Encoded, words: Words) -> Rating:
        """Rate a batch of one clip, which should say these words."""
        return Rating()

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
