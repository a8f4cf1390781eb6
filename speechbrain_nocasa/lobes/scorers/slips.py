"""The final scores of words and phones, in which a plain slip fails."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ...scale import BEST, PASS_MARK
from ...text.english.arpabet import ARPABET
from ...text.english.confusions import NEIGHBOURS
from .arbiter import WordCases

# The raters agree better with the experts, but excuse more, so their log odds
# are lowered. They have hardly met a word on its own, and get no say there.
_RATERS_SHARE, _RATERS_LENIENCE = 0.4, 0.4
# A word on its own gives the heads no context, so they doubt it more.
_ALONE_ALLOWANCE = 0.25
# In nats, how sure the strict head must be: of a sound that learners often put
# for the right one, and of any other fault, which is more often its own.
_SURE_OF_USUAL, _SURE = 3.5, 9.0
# It must be surer, by this much for each share of the other words' phones that
# it doubts past the usual. A strong accent is for the experts to judge.
_USUAL_DOUBTS, _ACCENT_COST = 0.045, 65.0
# The log odds of a score at the edge of a slip, for a word and for a phone.
_WORD_EDGE, _PHONE_EDGE = math.log(PASS_MARK / (BEST - PASS_MARK)), 0.3
_RISE, _FALL, _DEEPEST = 3.0, 0.05, 0.55
_NAMES = ["", *ARPABET.names.values()]
# By token and token heard. Fluent speakers too say any vowel for a schwa, which
# is AH, and let a nasal take after the next sound.
_SLIDES = ("N", "NG"), ("M", "N")
_IS_USUAL = torch.tensor(
    [
        [
            other in NEIGHBOURS.get(own, ())
            and own != "AH"
            and (own, other) not in _SLIDES
            for other in _NAMES
        ]
        for own in _NAMES
    ]
)


def settle(
    cases: WordCases, phone_odds: Tensor, word_odds: Tensor
) -> tuple[Tensor, Tensor]:
    """Return [W, S] and [W] scores as log odds, given the arbiter's."""
    share = _RATERS_SHARE * ~cases.is_alone
    by_phone, by_word = cases.raters_odds
    phones = phone_odds.lerp(by_phone, share[:, None])
    words = word_odds.lerp(by_word - _RATERS_LENIENCE, share)
    words = words + _ALONE_ALLOWANCE * cases.is_alone

    accent = (cases.doubts_elsewhere - _USUAL_DOUBTS).clamp(min=0)
    bar = (_SURE + _ACCENT_COST * accent).where(~cases.is_alone, torch.inf)
    past = cases.strict_odds - bar[:, None, None]
    is_usual = _IS_USUAL.to(past.device)[cases.tokens, cases.heard]
    past = past + F.pad((_SURE - _SURE_OF_USUAL) * is_usual[..., None], (0, 2))
    worst = past.amax(2).where(cases.tokens > 0, -torch.inf).amax(1)
    return (
        phones.minimum(_PHONE_EDGE - _drop(past[..., 0])),
        words.minimum(_WORD_EDGE - _drop(worst)),
    )


def _drop(past: Tensor) -> Tensor:
    """Return how far a score falls below the edge, given nats past the bar."""
    return (_FALL * past).clamp(max=_DEEPEST).minimum(_RISE * past)
