"""The prefix-tuned classifier."""

from collections.abc import Sequence

import torch
from speechbrain.lobes.models.ECAPA_TDNN import AttentiveStatisticsPooling
from torch import Tensor, nn

from ...errors import InputError
from ..encoder import CTCEncoder
from ..prefix import accept_prefixes
from .base import Scored, Scorer

# Small, so that training starts close to the pretrained model.
_INITIAL_SPREAD = 0.02


class PrefixScorer(Scorer):
    """A prefix for each word, attentive statistics pooling, a classifier.

    Each prompt is a category, so it rates only those it was trained on.

    Arguments
    ---------
    encoder : CTCEncoder
        Gives the hidden states.
    classes : int
        The number of levels on the scale.
    words : sequence of str
        The prompts. Those spelt with the same tokens are one word.
    layers : int
        How many Transformer layers, from the top, have prefixes.
    prefix_length : int
        The keys, and values, that a word adds to each of those.
    attention_dim : int
        The width of the pooling's attention.
    """

    kind = "prefix"

    def __init__(
        self,
        encoder: CTCEncoder,
        classes: int,
        words: Sequence[str],
        layers: int,
        prefix_length: int = 2,
        attention_dim: int = 128,
    ) -> None:
        if min(layers, prefix_length) < 1:
            raise InputError(
                "prefixes need a prefix_length of 1 or more, and a layer that "
                "is not frozen"
            )
        encode = encoder.backbone.vocabulary.encode
        spellings = {tuple(encode(word)): word for word in words}
        super().__init__(
            encoder,
            words=list(spellings.values()),
            layers=layers,
            prefix_length=prefix_length,
            attention_dim=attention_dim,
        )
        accept_prefixes(encoder)
        self._rows = {tokens: row for row, tokens in enumerate(spellings)}
        shape = len(spellings), layers, 2, prefix_length, encoder.width
        self.prefixes = nn.Parameter(_INITIAL_SPREAD * torch.randn(shape))
        self.pooling = AttentiveStatisticsPooling(encoder.width, attention_dim)
        # Its batch statistics would count padding and the other clips.
        self.pooling.tdnn.norm = nn.Identity()
        self.classifier = nn.Linear(2 * encoder.width, classes)

    def check_prompt(self, prompt: str) -> None:
        """Refuse a prompt that has no prefix."""
        tokens = self.encoder.backbone.vocabulary.encode(prompt)
        if tuple(tokens) not in self._rows:
            raise InputError(
                f"this prefix model does not know {prompt!r}: it rates only "
                f"the {len(self._rows)} prompts that it was trained on"
            )

    def forward(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor]
    ) -> Scored:
        """Rate clips, given `encoder.frozen_part` of each and its tokens."""
        rows = [self._rows[tuple(tokens.tolist())] for tokens in prompts]
        prefixes = self.prefixes.index_select(
            0, torch.tensor(rows, device=self.prefixes.device)
        )
        encoded = self.encoder(frozen, prefixes.unbind(1))
        # Half a frame short, or rounding can let a frame of padding in.
        shares = (encoded.lengths - 0.5) / encoded.states.shape[1]
        with torch.autocast(shares.device.type, enabled=False):
            pooled = self.pooling(encoded.states.float().mT, shares)
        logits = self.classifier(pooled[:, :, 0])
        return Scored(logits, self.ctc_loss(encoded, prompts))
