"""The prefix-tuned classifier."""

from collections.abc import Iterable, Sequence

import torch
from speechbrain.lobes.models.ECAPA_TDNN import AttentiveStatisticsPooling
from torch import Tensor, nn

from ...errors import InputError
from ..encoder import CTCEncoder, Encoded
from ..prefix import accept_prefixes
from .base import RatingClassifier

# Small, so that training starts close to the pretrained model.
_INITIAL_SPREAD = 0.02
_MOMENTUM = 0.1
# Many inputs of unit spread would make each of Adam's steps too large.
_SPREAD = 0.4


class PrefixClassifier(RatingClassifier):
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
        self.standardize = _Standardize(2 * encoder.width)
        self.classifier = nn.Linear(2 * encoder.width, classes)

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """Return the backbone's parameters and the prefixes."""
        return super().parts() | {"prefixes": [self.prefixes]}

    def check_prompt(self, prompt: str) -> None:
        """Refuse a prompt that has no prefix."""
        tokens = self.encoder.backbone.vocabulary.encode(prompt)
        if tuple(tokens) not in self._rows:
            raise InputError(
                f"this prefix model does not know {prompt!r}: it rates only "
                f"the {len(self._rows)} prompts that it was trained on"
            )

    @torch.no_grad()
    def measure_statistics(self, batches: Iterable[tuple[list, list]]) -> None:
        """Measure the pooled states again, as dropout shifts them."""
        self.eval()
        pooled = torch.cat(
            [self._pool(self.encode(*batch)) for batch in batches]
        )
        self.standardize.moments.copy_(_moments(pooled))

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return the frames, having attended to each prompt's prefixes."""
        rows = [self._rows[tuple(tokens.tolist())] for tokens in prompts]
        prefixes = self.prefixes.index_select(
            0, torch.tensor(rows, device=self.prefixes.device)
        )
        return self.encoder(frozen, prefixes.unbind(1))

    def classify(self, encoded: Encoded, prompts: Sequence[Tensor]) -> Tensor:
        """Return [B, classes] logits. The prompts have done their part."""
        return self.classifier(self.standardize(self._pool(encoded)))

    def _pool(self, encoded: Encoded) -> Tensor:
        # Half a frame short, or rounding can let a frame of padding in.
        shares = (encoded.lengths - 0.5) / encoded.states.shape[1]
        with torch.autocast(shares.device.type, enabled=False):
            pooled = self.pooling(encoded.states.float().mT, shares)
        return pooled[:, :, 0]


class _Standardize(nn.Module):
    """Centres and scales by running statistics, in training as in scoring.

    Pooled states differ little between clips, which makes the classifier slow
    to learn. BatchNorm would mend that, but needs large batches.
    """

    updates: Tensor
    moments: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("updates", torch.zeros(()))
        start = torch.stack([torch.zeros(width), torch.ones(width)])
        self.register_buffer("moments", start)

    def forward(self, rows: Tensor) -> Tensor:
        if self.training:
            with torch.no_grad():
                self.updates += 1
                share = (1 / self.updates).clamp(_MOMENTUM)
                moved = self.moments.lerp(_moments(rows), share)
                self.moments.copy_(moved.where(moved.isfinite(), self.moments))
        mean, square = self.moments
        variance = (square - mean.square()).clamp(1e-6)
        return _SPREAD * (rows - mean) * variance.rsqrt()


def _moments(rows: Tensor) -> Tensor:
    return torch.stack([rows.mean(0), rows.square().mean(0)])
