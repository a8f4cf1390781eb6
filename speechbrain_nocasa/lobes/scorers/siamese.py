"""E2E-R, the Siamese scorer over a recogniser's decoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..encoder import CTCEncoder, Encoded
from ..padding import lengths_of
from ..recognizer import AttentionDecoder
from .base import RatingClassifier, max_pool


class SiameseClassifier(RatingClassifier):
    """Compares what a decoder hears at each letter with the letter itself.

    Both pass through one tower. They are then concatenated, mixed, max-pooled
    over the letters and classified.

    Arguments
    ---------
    encoder : CTCEncoder
        The recogniser's encoder.
    classes : int
        The number of levels on the scale.
    decoder : mapping
        The sizes of the recogniser's `AttentionDecoder`.
    tower_dim, comparison_dim : int
        The widths of the tower, and of the layer after concatenation.
    """

    kind = "e2e_r"

    def __init__(
        self,
        encoder: CTCEncoder,
        classes: int,
        decoder: Mapping[str, Any],
        tower_dim: int = 1024,
        comparison_dim: int = 512,
    ) -> None:
        super().__init__(
            encoder,
            decoder=dict(decoder),
            tower_dim=tower_dim,
            comparison_dim=comparison_dim,
        )
        self.decoder = AttentionDecoder(encoder, **decoder)
        self.embedding = nn.Embedding(self.decoder.tokens, self.decoder.width)
        self.tower = nn.Sequential(
            nn.Linear(self.decoder.width, tower_dim),
            nn.LayerNorm(tower_dim),
            nn.LeakyReLU(),
        )
        self.comparison = nn.Sequential(
            nn.Linear(2 * tower_dim, comparison_dim), nn.ReLU()
        )
        self.classifier = nn.Linear(comparison_dim, classes)

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """Return the backbone's parameters and the decoder's."""
        decoder = list(self.decoder.parameters())
        return super().parts() | {"decoder": decoder}

    def classify(self, encoded: Encoded, prompts: Sequence[Tensor]) -> Tensor:
        """Return [B, classes] logits, given clips' frames and their tokens."""
        tokens = pad_sequence(list(prompts), batch_first=True)
        heard = self.tower(self.decoder(encoded, tokens))
        expected = self.tower(self.embedding(tokens))
        letters = self.comparison(torch.cat([heard, expected], 2))
        return self.classifier(max_pool(letters, lengths_of(prompts)))
