"""A small network from cues to the scores of phones, words and a sentence."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...scale import BEST, BEST_PHONE, SENTENCE_SCORES, WORD_SCORES
from .cues import Cues

# Where each output starts: most speech is good.
_USUAL_SENTENCE, _SENTENCE_SPREAD = 7.3, 2.0
_USUAL_PHONE_LOGIT, _USUAL_WORD_LOGIT = 2.5, 2.0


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


class Rater(nn.Module):
    """Rates phones in their context, words from those, and then the sentence.

    It is small, and has no attention: on a few thousand sentences a Transformer
    learns the speakers in place of their mistakes.
    """

    def __init__(
        self,
        units: int,
        phone_cues: int,
        sentence_cues: int,
        width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        summary = phone_cues + sentence_cues + len(SENTENCE_SCORES)
        self.cues = nn.Linear(phone_cues, width)
        self.identity = nn.Embedding(units, 2 * width)
        self.context = nn.Linear(4 * width + 2 * phone_cues, width)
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
        """Score a batch, given each token's word, or -1 on padding."""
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
