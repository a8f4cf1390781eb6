"""The English scorer of phones, words and sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...scale import BEST, SENTENCE_SCORES, WORD_SCORES
from ...text.english.arpabet import ARPABET
from ...text.vocabulary import Vocabulary
from ..encoder import Encoded
from ..evidence import Evidence
from ..network import CTCNetwork, Rating, Words
from ..padding import in_a_row, lengths_of, valid_mask
from ..phone_head import Standardizer
from ..tapped import TappedEncoder
from .cues import PHONE_CUES, SENTENCE_CUES, Cues, find_cues
from .rater import Rated, Rater

_TOKENS = len(ARPABET.units) + 1
_BLANK_LOGIT = 3.0
# Thousands of pooled states would overfit at the pace of the few cues.
_IMPRESSION_GAIN = 0.5
_IMPRESSION_DROPOUT = 0.5


class RaterInputs(NamedTuple):
    """Some clips' prompts, and what the raters were given of them.

    Attributes
    ----------
    encoded, rows : Encoded and list of int
        A batch, and the row in it of each prompt's clip.
    tokens, words : torch.Tensor
        [B, S] the prompts, and each token's word, or -1 on padding.
    cues, pooled : Cues and torch.Tensor
        Those of GOP and timing, and [B, D] standardised states.
    """

    encoded: Encoded
    rows: list[int]
    tokens: Tensor
    words: Tensor
    cues: Cues
    pooled: Tensor


class MultiAspectNetwork(CTCNetwork):
    """A phone CTC head, and small networks that rate what GOP finds in it.

    Arguments
    ---------
    encoder : TappedEncoder
        Gives hidden states.
    head_dim : int
        The width of the phone head's hidden layer.
    rater_dim : int
        The width of a rater.
    raters : int
        How many are trained side by side and averaged.
    state_dropout, dropout : float
        Of the encoder's channels, and of everything else.
    """

    kind, gives_ratings = "multi_level", True
    encoder: TappedEncoder
    # For each phone, and for the sentence.
    cue_counts = PHONE_CUES, SENTENCE_CUES

    def __init__(
        self,
        encoder: TappedEncoder,
        head_dim: int = 192,
        rater_dim: int = 32,
        raters: int = 1,
        state_dropout: float = 0.3,
        dropout: float = 0.1,
    ) -> None:
        super().__init__(
            encoder,
            head_dim=head_dim,
            rater_dim=rater_dim,
            raters=raters,
            state_dropout=state_dropout,
            dropout=dropout,
        )
        self.frame_scale = Standardizer(encoder.width)
        self.pooled_scale = Standardizer(2 * encoder.frozen_width)
        self.state_dropout = state_dropout
        output = nn.Linear(head_dim, _TOKENS)
        output.bias.data[ARPABET.blank] = _BLANK_LOGIT
        self.hidden = nn.Linear(encoder.width, head_dim)
        self.output = nn.Sequential(nn.GELU(), nn.Dropout(dropout), output)
        self.impression = nn.Linear(
            2 * encoder.frozen_width, len(SENTENCE_SCORES)
        )
        nn.init.zeros_(self.impression.weight)
        self.raters = nn.ModuleList(
            Rater(_TOKENS, *self.cue_counts, rater_dim, dropout)
            for _ in range(raters)
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """The 39 ARPAbet phones, without stress."""
        return ARPABET

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """Return the adapters and the raters. The rest is the phone head."""
        rating = [*self.raters.parameters(), *self.impression.parameters()]
        return super().parts() | {"raters": rating}

    @torch.no_grad()
    def measure_states(self, frozen: Sequence[Tensor]) -> None:
        """Learn the states' scale from some clips, before any training."""
        self.eval()
        states = [self.encoder.tap([clip])[0] for clip in frozen]
        self.frame_scale.measure(torch.cat(states))
        self.pooled_scale.measure(torch.stack([*map(pool, frozen)]))

    def forward(
        self,
        frozen: Sequence[Tensor],
        prompts: Sequence[Words],
        rows: list[int],
    ) -> tuple[Encoded, list[Rated]]:
        """Return the emissions, and each rater's scores of the clips in `rows`.

        A clip that is listed twice is rated against two prompts. Outside
        training, the one set of final scores stands for all the raters.
        """
        encoded = self.encode(frozen)
        if self.training:
            return encoded, self._consult(encoded, prompts, rows)[0]
        return encoded, [self._score(encoded, prompts, rows)[0]]

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return phone emissions, with the states below the adapters.

        Only those give the impression, as adapters would learn the speakers.
        """
        states = self.encoder.tap(frozen)
        return Encoded(
            self._logits(states).log_softmax(2),
            frozen[0][None]
            if len(frozen) == 1
            else pad_sequence(list(frozen), batch_first=True),
            lengths_of(states),
        )

    def rate(self, encoded: Encoded, words: Words) -> Rating:
        """Score one clip's phones, its words, and all of it."""
        rated, evidence = self._score(encoded, [words], [0])
        phones, by_word, whole, _ = (scores[0].cpu() for scores in rated)
        return Rating(
            sentence=dict(zip(SENTENCE_SCORES, whole.tolist(), strict=True)),
            words=[
                dict(zip(WORD_SCORES, w, strict=True)) for w in by_word.tolist()
            ],
            units=phones.numpy(),
            evidence=evidence,
        )

    def score(self, encoded: Encoded, prompts: Sequence[Words]) -> Rated:
        """Score clips that are already encoded, given each word's phones."""
        return self._score(encoded, prompts, [*range(len(prompts))])[0]

    def _score(
        self, encoded: Encoded, prompts: Sequence[Words], rows: list[int]
    ) -> tuple[Rated, Evidence]:
        with torch.autocast(encoded.lengths.device.type, enabled=False):
            return self._conclude(*self._consult(encoded, prompts, rows))

    def _conclude(
        self, apart: Sequence[Rated], inputs: RaterInputs
    ) -> tuple[Rated, Evidence]:
        """Return the mean of the raters' scores, kept on the scale."""
        means = (torch.stack(own).mean(0) for own in zip(*apart, strict=True))
        return Rated(
            *(mean.clamp(0, BEST) for mean in means)
        ), inputs.cues.evidence

    def _logits(self, states: Sequence[Tensor]) -> Tensor:
        frames = in_a_row(states)
        hidden = self.frame_scale.project(
            frames, self.hidden, self.state_dropout
        )
        logits = self.output(hidden).float().split([*map(len, states)])
        return pad_sequence([*logits], batch_first=True)

    def _cues(
        self, encoded: Encoded, rows: list[int], tokens: Tensor, words: Tensor
    ) -> Cues:
        log_probs, frames = encoded.log_probs[rows], encoded.lengths[rows]
        return find_cues(log_probs, frames, tokens, words, ARPABET)

    def _pooled(self, encoded: Encoded, rows: list[int], cues: Cues) -> Tensor:
        clips = zip(encoded.states, encoded.lengths, strict=True)
        return torch.stack([pool(states[:n]) for states, n in clips])[rows]

    def _consult(
        self, encoded: Encoded, prompts: Sequence[Words], rows: list[int]
    ) -> tuple[list[Rated], RaterInputs]:
        device = encoded.lengths.device
        pairs = [
            torch.tensor([(t, n) for n, word in enumerate(words) for t in word])
            for words in prompts
        ]
        tokens, words = (
            pad_sequence(pairs, batch_first=True).to(device).unbind(2)
        )
        words = words.where(
            valid_mask(lengths_of(pairs).to(device), words.shape[1]), -1
        )
        with torch.autocast(device.type, enabled=False):
            cues = self._cues(encoded, rows, tokens, words)
            pooled = self.pooled_scale(self._pooled(encoded, rows, cues))
            inputs = RaterInputs(encoded, rows, tokens, words, cues, pooled)
            pooled = F.dropout(pooled, _IMPRESSION_DROPOUT, self.training)
            gain = _IMPRESSION_GAIN / pooled.shape[1] ** 0.5
            impression = gain * self.impression(pooled)
            apart = [r(cues, impression, tokens, words) for r in self.raters]
        return apart, inputs


def pool(states: Tensor) -> Tensor:
    """Return the mean and the spread of [T, D] states."""
    mean = states.float().mean(0)
    variance = (states - mean).square().mean(0)
    return torch.cat([mean, (variance + 1e-12).sqrt()])
