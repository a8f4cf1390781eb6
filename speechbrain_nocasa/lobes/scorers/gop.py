"""GOP-CTC-AF-E2E, the scorer over alignment-free GOP features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...errors import InputError
from ..encoder import CTCEncoder, Encoded
from ..gop import GOPFeatures
from ..padding import lengths_of, valid_mask
from .base import Classified, RatingClassifier, max_pool

# The states have far more ways to overfit than the GOP features have, so they
# start silent, learn more slowly and are dropped more often.
_STATE_GAIN = 0.3
_STATE_DROPOUT = 0.4
# About six frames a letter. It only centres an input.
_USUAL_LOG_PACE = 1.8


class GOPClassifier(RatingClassifier):
    """GOP-CTC-AF-E2E: GOP and letter embeddings, Transformer, max, classifier.

    Arguments
    ---------
    encoder : CTCEncoder
        Gives the emissions.
    classes : int
        The number of levels on the scale.
    embedding_dim : int
        The size of a letter's embedding. 0 leaves embeddings out.
    d_model, heads, d_ffn : int
        The GOP Transformer's width, attention heads and feed-forward width.
    layers : int
        Its depth. 0 leaves it out.
    dropout : float
        Its dropout.
    pool_states : bool
        Beyond the paper: also give each letter the clip's mean hidden state
        and its pace, which carry the accent and hesitation that GOP misses.
    """

    kind = "gop_ctc"
    gives_feedback = True

    def __init__(
        self,
        encoder: CTCEncoder,
        classes: int,
        embedding_dim: int = 32,
        d_model: int = 128,
        heads: int = 4,
        d_ffn: int = 256,
        layers: int = 1,
        dropout: float = 0.1,
        pool_states: bool = False,
    ) -> None:
        if heads < 1 or d_model % heads:
            raise InputError(
                f"{heads} heads do not divide a width of {d_model}"
            )
        super().__init__(
            encoder,
            embedding_dim=embedding_dim,
            d_model=d_model,
            heads=heads,
            d_ffn=d_ffn,
            layers=layers,
            dropout=dropout,
            pool_states=pool_states,
        )
        vocabulary = encoder.backbone.vocabulary
        alternatives = vocabulary.alternatives
        self.gop = GOPFeatures(vocabulary.blank, alternatives, squash=False)
        self.embedding = (
            nn.Embedding(max(alternatives) + 1, embedding_dim)
            if embedding_dim
            else None
        )
        self.projection = nn.Linear(
            len(alternatives) + 2 + embedding_dim, d_model
        )
        self.summary = (
            _ClipSummary(encoder.width, d_model) if pool_states else None
        )
        self.transformer = nn.ModuleList(
            nn.TransformerEncoderLayer(
                d_model,
                heads,
                d_ffn,
                dropout,
                batch_first=True,
                norm_first=True,
            )
            for _ in range(layers)
        )
        self.classifier = nn.Linear(d_model, classes)

    def forward(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor]
    ) -> Classified:
        """Classify clips. GOP has the prompt's CTC loss at no further cost."""
        return self._classify(self.encode(frozen), prompts)

    def classify(self, encoded: Encoded, prompts: Sequence[Tensor]) -> Tensor:
        """Return [B, classes] logits, given clips' frames and their tokens."""
        return self._classify(encoded, prompts).logits

    def _classify(
        self, encoded: Encoded, prompts: Sequence[Tensor]
    ) -> Classified:
        tokens = pad_sequence(list(prompts), batch_first=True)
        lengths = lengths_of(prompts)
        gop = self.gop(encoded.log_probs, tokens, encoded.lengths, lengths)
        lpp = gop[:, 0, 0]
        prompt_loss = (-lpp / lengths).masked_fill(lpp <= -self.gop.bound, 0.0)

        features = gop.asinh()
        if self.embedding is not None:
            features = torch.cat([features, self.embedding(tokens)], 2)
        letters = self.projection(features)
        if self.summary is not None:
            letters = letters + self.summary(encoded, lengths)[:, None]
        padding = ~valid_mask(lengths, tokens.shape[1])
        for layer in self.transformer:
            letters = layer(letters, src_key_padding_mask=padding)
        return Classified(
            self.classifier(max_pool(letters, lengths)), prompt_loss
        )


class _ClipSummary(nn.Module):
    """One vector from a clip's mean hidden state and its frames per token."""

    def __init__(self, width: int, d_model: int) -> None:
        super().__init__()
        projection = nn.Linear(width, d_model)
        nn.init.zeros_(projection.weight)
        self.states = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(_STATE_DROPOUT), projection
        )
        self.pace = nn.Linear(1, d_model, bias=False)

    def forward(self, encoded: Encoded, tokens: Tensor) -> Tensor:
        frames = encoded.lengths[:, None]
        mean = encoded.states.float().sum(1) / frames
        pace = (frames / tokens[:, None]).log() - _USUAL_LOG_PACE
        return _STATE_GAIN * (self.states(mean) + self.pace(pace))
