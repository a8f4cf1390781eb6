"""The English scorer of phones, words and sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...scale import BEST, BEST_PHONE, SENTENCE_SCORES, WORD_SCORES
from ...text.english.arpabet import ARPABET
from ...text.vocabulary import Vocabulary
from ..encoder import Encoded
from ..network import CTCNetwork, Rating, Words
from ..padding import lengths_of, valid_mask
from ..tapped import TappedEncoder
from .cues import PHONE_CUES, SENTENCE_CUES, Cues, find_cues

_TOKENS = len(ARPABET.units) + 1
# Where each output starts: most speech is good.
_USUAL_SENTENCE, _SENTENCE_SPREAD = 7.3, 2.0
_USUAL_PHONE_LOGIT, _USUAL_WORD_LOGIT, _BLANK_LOGIT = 2.5, 2.0, 3.0
# Thousands of pooled states would overfit at the pace of the few cues.
_IMPRESSION_GAIN = 0.5
_IMPRESSION_DROPOUT = 0.5


class Rated(NamedTuple):
    """Scores of a batch, with anything on padding.

    Attributes
    ----------
    phones : torch.Tensor
        [B, S] from 0 to 2.
    words : torch.Tensor
        [B, W, 3] `WORD_SCORES` from 0 to 10.
    sentence : torch.Tensor
        [B, 4] `SENTENCE_SCORES`, which outside training are from 0 to 10.
    impression : torch.Tensor
        [B, 4] the same from the sound of the voice alone, for training.
    """

    phones: Tensor
    words: Tensor
    sentence: Tensor
    impression: Tensor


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
        self.frame_scale = _Standardizer(encoder.width)
        self.pooled_scale = _Standardizer(2 * encoder.frozen_width)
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
            _Rater(rater_dim, dropout) for _ in range(raters)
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
        self.pooled_scale.measure(torch.stack([*map(_pool, frozen)]))

    def forward(
        self,
        frozen: Sequence[Tensor],
        prompts: Sequence[Words],
        rows: list[int],
    ) -> tuple[Encoded, list[Rated]]:
        """Return the emissions, and each rater's scores of the clips in `rows`.

        A clip that is listed twice is rated against two prompts.
        """
        encoded = self.encode(frozen)
        listed = Encoded(*(part[rows] for part in encoded))
        return encoded, self._rate_apart(listed, prompts)

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return phone emissions, with the states below the adapters.

        Only those give the impression, as adapters would learn the speakers.
        """
        states = self.encoder.tap(frozen)
        lengths = lengths_of(states)
        with torch.autocast(lengths.device.type, enabled=False):
            # Folded into the weights, as both would cost more on the frames.
            kept = F.dropout(
                1 / self.frame_scale.std, self.state_dropout, self.training
            )
            weight = self.hidden.weight * kept
            bias = self.hidden.bias - weight @ self.frame_scale.mean
            logits = self.output(
                F.linear(torch.cat(states).float(), weight, bias)
            )
        log_probs = logits.log_softmax(1).split(lengths.tolist())
        return Encoded(
            pad_sequence([*log_probs], batch_first=True),
            pad_sequence(list(frozen), batch_first=True),
            lengths,
        )

    def rate(self, encoded: Encoded, words: Words) -> Rating:
        """Score one clip's phones, its words, and all of it."""
        phones, by_word, whole, _ = (
            scores[0].cpu() for scores in self.score(encoded, [words])
        )
        return Rating(
            sentence=dict(zip(SENTENCE_SCORES, whole.tolist(), strict=True)),
            words=[
                dict(zip(WORD_SCORES, w, strict=True)) for w in by_word.tolist()
            ],
            units=phones.numpy(),
        )

    def score(self, encoded: Encoded, prompts: Sequence[Words]) -> Rated:
        """Score clips that are already encoded, given each word's phones."""
        return average(self._rate_apart(encoded, prompts))

    def _rate_apart(
        self, encoded: Encoded, prompts: Sequence[Words]
    ) -> list[Rated]:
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
            cues = find_cues(encoded, tokens, words, ARPABET)
            pooled = torch.stack(
                [
                    _pool(s[:n])
                    for s, n in zip(
                        encoded.states, encoded.lengths, strict=True
                    )
                ]
            )
            pooled = F.dropout(
                self.pooled_scale(pooled), _IMPRESSION_DROPOUT, self.training
            )
            gain = _IMPRESSION_GAIN / pooled.shape[1] ** 0.5
            impression = gain * self.impression(pooled)
            return [
                rater(cues, impression, tokens, words) for rater in self.raters
            ]


def average(apart: Sequence[Rated]) -> Rated:
    """Return the mean of several raters' scores, kept on the scale."""
    means = (torch.stack(own).mean(0) for own in zip(*apart, strict=True))
    return Rated(*(mean.clamp(0, BEST) for mean in means))


class _Standardizer(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("std", torch.ones(width))

    def measure(self, rows: Tensor) -> None:
        self.mean.copy_(rows.mean(0))
        self.std.copy_(rows.std(0, correction=0) + 1e-5)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.std


def _pool(states: Tensor) -> Tensor:
    mean = states.float().mean(0)
    variance = (states - mean).square().mean(0)
    return torch.cat([mean, (variance + 1e-12).sqrt()])


class _Rater(nn.Module):
    """Rates phones in their context, words from those, and then the sentence.

    It is small, and has no attention: on a few thousand sentences a Transformer
    learns the speakers in place of their mistakes.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        summary = PHONE_CUES + SENTENCE_CUES + len(SENTENCE_SCORES)
        self.cues = nn.Linear(PHONE_CUES, width)
        self.identity = nn.Embedding(_TOKENS, 2 * width)
        self.context = nn.Linear(4 * width + 2 * PHONE_CUES, width)
        self.speaker = nn.Linear(summary, width)
        self.mix = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)
        self.phone = nn.Linear(width, 1)
        self.word = _two_layers(width + 2, width, len(WORD_SCORES))
        self.sentence = _two_layers(
            width + summary + 2, width, len(SENTENCE_SCORES)
        )
        self.direct = nn.Linear(summary, len(SENTENCE_SCORES))
        nn.init.zeros_(self.identity.weight)
        nn.init.zeros_(self.direct.weight)

    def forward(
        self, cues: Cues, impression: Tensor, tokens: Tensor, words: Tensor
    ) -> Rated:
        is_phone = (words >= 0)[..., None]
        count = is_phone.sum(1)
        # [B, W, S]: which phones make up each word.
        members = F.one_hot(words + 1)[..., 1:].mT.float()
        by_word = members / members.sum(2, keepdim=True).clamp(min=1)
        summary = torch.cat(
            [2 * cues.phones.sum(1) / count - 1, cues.sentence, impression], 1
        )

        gate, shift = self.identity(tokens).chunk(2, 2)
        alone = F.gelu(self.cues(cues.phones) * (1 + gate) + shift) * is_phone
        both = torch.cat([alone, cues.phones], 2)
        beside = F.pad(alone, (0, 0, 1, 1))
        context = [
            both,
            beside[:, :-2],
            beside[:, 2:],
            members.mT @ (by_word @ both),
        ]
        states = self.context(self.dropout(torch.cat(context, 2)))
        states = F.gelu(states + self.speaker(summary)[:, None])
        states = states + F.gelu(self.mix(self.dropout(states)))
        phones = (self.phone(states) + _USUAL_PHONE_LOGIT).sigmoid()

        faults = (1 - phones) * is_phone
        worst = (members * faults.mT).amax(2, keepdim=True)
        word_inputs = [by_word @ states, 2 * by_word @ faults, 2 * worst]
        word_logits = self.word(torch.cat(word_inputs, 2)) + 0.6 - 3 * worst
        sentence_inputs = [
            (states * is_phone).sum(1) / count,
            summary,
            6 * faults.sum(1) / count - 0.6,
            2 * faults.amax(1) - 0.7,
        ]
        sentence = self.sentence(torch.cat(sentence_inputs, 1))
        sentence = sentence + self.direct(summary) + impression / 2
        return Rated(
            BEST_PHONE * phones[..., 0],
            BEST * (word_logits + _USUAL_WORD_LOGIT).sigmoid(),
            _USUAL_SENTENCE + _SENTENCE_SPREAD * sentence,
            _USUAL_SENTENCE + _SENTENCE_SPREAD * impression,
        )


def _two_layers(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs)
    )
