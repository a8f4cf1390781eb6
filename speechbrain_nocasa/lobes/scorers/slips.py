"""The final scores of words and phones, in which a plain slip fails."""

import math

import torch
from torch import Tensor

from ...scale import BEST, PASS_MARK
from .arbiter import WordCases

# The raters agree better with the experts, but excuse more, so their log odds
# are lowered. They have hardly met a word on its own, and get no say there.
_RATERS_SHARE, _RATERS_LENIENCE = 0.4, 0.4
# In nats. The strict head is this sure of a fault in 1% of fluent words.
_SURE = 6.0
# It must be surer, by this much for each share of the other words' phones that
# it doubts past the usual. A strong accent is for the experts to judge.
_USUAL_DOUBTS, _ACCENT_COST = 0.09, 100.0
# The log odds of a score at the edge of a slip, for a word and for a phone.
_WORD_EDGE, _PHONE_EDGE = math.log(PASS_MARK / (BEST - PASS_MARK)), 0.3
_RISE, _FALL, _DEEPEST = 3.0, 0.05, 0.55


def settle(
    cases: WordCases, phone_odds: Tensor, word_odds: Tensor
) -> tuple[Tensor, Tensor]:
    """Return [W, S] and [W] scores as log odds, given the arbiter's."""
    share = _RATERS_SHARE * ~cases.is_alone
    by_phone, by_word = cases.raters_odds
    phones = phone_odds.lerp(by_phone, share[:, None])
    words = word_odds.lerp(by_word - _RATERS_LENIENCE, share)

    accent = (cases.doubts_elsewhere - _USUAL_DOUBTS).clamp(min=0)
    bar = (_SURE + _ACCENT_COST * accent).where(~cases.is_alone, torch.inf)
    past = cases.strict_odds - bar[:, None, None]
    worst = past.amax(2).where(cases.tokens > 0, -torch.inf).amax(1)
    return (
        phones.minimum(_PHONE_EDGE - _drop(past[..., 0])),
        words.minimum(_WORD_EDGE - _drop(worst)),
    )


def _drop(past: Tensor) -> Tensor:
    """Return how far a score falls below the edge, given nats past the bar."""
    return (_FALL * past).clamp(max=_DEEPEST).minimum(_RISE * past)
