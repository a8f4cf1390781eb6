"""Weighs the raters' scores of a word against what the strict head heard."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...scale import BEST, BEST_PHONE
from .cues import PHONE_CUES, Cues
from .rater import Rated

CLIP_CUES = 14
WORD_PHONE_CUES = 2 * PHONE_CUES + 5
_VIEWS = 2
# Adam moves a weight by about its rate, and these are in nats.
_LENIENCE_GAIN = 3.0
_EDGE, _WORST_FIT, _LIKELY_ODDS = 1e-4, 100.0, (-4.0, 5.0)


class WordCases(NamedTuple):
    """All that is known of some words, each with its phones padded to a length.

    Attributes
    ----------
    tokens : torch.Tensor
        [W, S], with 0 for padding.
    cues : torch.Tensor
        [W, S, cues] of both heads. The first is the raters' own log odds.
    edits : torch.Tensor
        [W, S, V] the strict head's, as in `Evidence`.
    clip : torch.Tensor
        [W, cues] how well the rest of the recording goes. The first is the
        raters' log odds for the word.
    """

    tokens: Tensor
    cues: Tensor
    edits: Tensor
    clip: Tensor

    @property
    def raters_odds(self) -> tuple[Tensor, Tensor]:
        """[W, S] and [W]: the raters' scores, as log odds."""
        return self.cues[..., 0], self.clip[:, 0].clamp(*_LIKELY_ODDS)

    @property
    def strict_odds(self) -> Tensor:
        """[W, S, 3]: that a phone is wrong, or one added before or after."""
        return 3 * self.cues[..., 2:5].sinh()

    @property
    def heard(self) -> Tensor:
        """[W, S]: the likeliest other token for each, or 0 for none."""
        return self.edits.scatter(2, self.tokens[..., None], -torch.inf).argmax(
            2
        )

    @property
    def doubts_elsewhere(self) -> Tensor:
        """[W]: the share of other words' phones that the strict head doubts."""
        return self.clip[:, 2] / 5

    @property
    def is_alone(self) -> Tensor:
        """[W]: whether the word is all of its prompt."""
        return self.clip[:, 6] > 0


def word_cases(
    lenient: Cues, strict: Cues, rated: Rated, tokens: Tensor, words: Tensor
) -> WordCases:
    """Return a batch's words in order, given each token's word, or -1."""
    is_phone = words >= 0
    wrong = [cues.evidence.wrong for cues in (lenient, strict)]
    added = strict.evidence.added
    odds = torch.stack([*wrong, added[:, :-1], added[:, 1:]], 2)
    cues = torch.cat(
        [
            _log_odds(rated.phones / BEST_PHONE)[..., None],
            (odds / 3).asinh(),
            lenient.phones.asinh(),
            strict.phones.asinh(),
        ],
        2,
    )
    # [B, W, S]: which phones make up each word.
    members = F.one_hot(words + 1)[..., 1:].mT.bool()
    is_word, sizes = members.any(2), members.sum(2, keepdim=True)
    others = (is_phone[:, None] & ~members).float()
    count = others.sum(2, keepdim=True)
    doubts = [
        wrong[0].sigmoid(),
        wrong[1].sigmoid(),
        strict.phones[..., 11] / 2,
    ]
    faults = torch.stack([*doubts, 1 - rated.phones / BEST_PHONE], 2)
    # For a word on its own: how much of the speech it leaves unexplained.
    is_alone = count == 0
    unexplained = torch.stack(
        [
            *(
                cues.evidence.prompt / is_phone.sum(1)
                for cues in (lenient, strict)
            ),
            *(cues.evidence.prompt / 4 for cues in (lenient, strict)),
        ],
        1,
    )
    clip = [
        _log_odds(rated.words[..., :1] / BEST),
        5 * (others @ faults) / count.clamp(min=1),
        count.log1p() - 2,
        is_alone,
        is_alone * (-unexplained[:, None]).clamp(0, _WORST_FIT).log1p(),
        sizes.clamp(min=1).log() - 1,
        (rated.impression[:, None, [1, 3]].expand(-1, len(members[0]), -1) - 7)
        / 2,
    ]
    lengths = sizes[is_word][:, 0].tolist()

    def by_word(phones: Tensor) -> Tensor:
        return nn.utils.rnn.pad_sequence(
            [*phones[is_phone].split(lengths)], True
        )

    return WordCases(
        by_word(tokens),
        by_word(cues),
        by_word(strict.evidence.edits),
        torch.cat(clip, 2)[is_word],
    )


class Arbiter(nn.Module):
    """Corrects the raters' scores of a word and of its phones.

    The strict head hears slips that the raters excuse, and accents that experts
    let pass. This tells the two apart by the pair of sounds, their place in the
    word, and how the speaker does in the other words.

    Arguments
    ---------
    units : int
        The number of tokens.
    width : int
        Of its hidden layers.
    dropout : float
        On those.
    """

    def __init__(
        self, units: int, width: int = 64, dropout: float = 0.1
    ) -> None:
        super().__init__()
        # How little it matters that one phone is heard for another.
        self.lenience = nn.Embedding(units, _VIEWS * units)
        self.identity = nn.Embedding(units, width)
        self.instead = nn.Linear(units, width, bias=False)
        self.own = nn.Linear(WORD_PHONE_CUES + _VIEWS + CLIP_CUES, width)
        self.context = nn.Linear(4 * width + CLIP_CUES, width)
        self.phone = nn.Linear(width, 1)
        self.word = nn.Sequential(
            nn.Linear(2 * width + CLIP_CUES + 2, width),
            nn.GELU(),
            nn.Linear(width, 1),
        )
        self.dropout = nn.Dropout(dropout)
        for layer in self.lenience, self.identity, self.instead:
            nn.init.normal_(layer.weight, std=0.02)

    def forward(self, cases: WordCases) -> tuple[Tensor, Tensor]:
        """Return [W, S] and [W]: each score, as log odds of the best."""
        tokens, cues, edits, clip = cases
        is_phone = (tokens > 0)[..., None]
        is_own = F.one_hot(tokens, edits.shape[2]).bool()
        edits = edits.masked_fill(is_own, -torch.inf)
        lenience = _LENIENCE_GAIN * self.lenience(tokens).unflatten(
            2, (_VIEWS, -1)
        )
        weighed = ((edits[:, :, None] - lenience).logsumexp(3) / 3).asinh()
        around = clip[:, None].expand(-1, tokens.shape[1], -1)
        alone = self.own(torch.cat([cues, weighed, around], 2))
        alone = alone + self.identity(tokens) + self.instead(edits.softmax(2))
        alone = self.dropout(F.gelu(alone)) * is_phone
        beside = F.pad(alone, (0, 0, 1, 1))
        count = is_phone.sum(1)
        mean = (alone.sum(1) / count)[:, None].expand_as(alone)
        context = torch.cat(
            [alone, beside[:, :-2], beside[:, 2:], mean, around], 2
        )
        states = self.dropout(F.gelu(self.context(context))) * is_phone
        phones = cues[..., :1] + 3 * self.phone(states)
        worst = phones.masked_fill(~is_phone, torch.inf).amin(1)
        faults = ((-phones).sigmoid() * is_phone).sum(1) / count
        summary = [
            states.sum(1) / count,
            states.amax(1).clamp(min=0),  # With padding or without.
            clip,
            worst / 3,
            faults,
        ]
        words = (clip[:, :1] + worst) / 2 + 2 * self.word(torch.cat(summary, 1))
        return phones[..., 0], words[:, 0]


def _log_odds(shares: Tensor) -> Tensor:
    return shares.logit(_EDGE)
