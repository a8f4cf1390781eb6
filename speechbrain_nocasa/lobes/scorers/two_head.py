"""The English network: a learners' phone head, and a fluent speakers' one."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor

from ...scale import BEST, BEST_PHONE, PASS_MARK, SENTENCE_SCORES, WORD_SCORES
from ...text.english.arpabet import ARPABET
from ..encoder import Encoded
from ..evidence import Evidence
from ..network import Words
from ..padding import valid_mask
from ..phone_head import PhoneHead
from ..ridge import PairedRidge
from ..tapped import TappedEncoder
from .arbiter import Arbiter, WordCases, word_cases
from .cues import PHONE_CUES, SENTENCE_CUES, Cues, find_cues
from .multi_aspect import MultiAspectNetwork, RaterInputs, pool
from .rater import Rated
from .slips import settle

_TOKENS = len(ARPABET.units) + 1
# All but the frames for each phone, which count any silence or noise around.
_SENTENCE_CUES = [0, *range(2, SENTENCE_CUES)]
# The ridge's share of a sentence's scores, from this many phones up.
_RIDGE_SHARE, _SENTENCE_PHONES = 0.65, 12
# How much a cue counts beside a pooled state. The learners' head has been
# trained on the ridge's sentences, so its cues look better than they are.
_LENIENT_GAIN, _STRICT_GAIN = 3.2, 3.8
# How far a sentence's scores may be above the mean of its words'.
_ABOVE_WORDS, _FOLLOW_WORDS = 1.0, ("total", "accuracy")
# That holds from this many words up. A lone word that fails gets half marks.
_SENTENCE_WORDS, _HALF_MARKS = 4, BEST / 2


class TwoHeadNetwork(MultiAspectNetwork):
    """Rates as experts do, and still hears the slips that they would excuse.

    A head that learns from learners comes to accept "sink" for "think". So a
    strict head, which has heard only fluent speakers, listens too, and says
    which syllables were stressed. Only the learners' head and the raters are
    trained by gradients here. After that, `ridge` is fitted to steady the
    sentence's scores, `arbiter` to weigh the two heads on each word, and
    `free_ridge` to rate speech against a recogniser's transcript of it.

    Arguments
    ---------
    encoder : TappedEncoder
        Gives hidden states. It has no adapters, which would move them.
    strict_head : mapping
        The sizes of that `PhoneHead`. Its last output is for stress.
    arbiter_dim : int
        The width of the arbiter.
    **options
        As for `MultiAspectNetwork`.
    """

    kind = "two_head"
    cue_counts = PHONE_CUES, len(_SENTENCE_CUES)
    is_fitted: Tensor
    rates_free_answers: Tensor

    def __init__(
        self,
        encoder: TappedEncoder,
        strict_head: Mapping[str, Any],
        arbiter_dim: int = 64,
        **options: Any,
    ) -> None:
        super().__init__(encoder, **options)
        self.options |= {
            "strict_head": dict(strict_head),
            "arbiter_dim": arbiter_dim,
        }
        self.strict_head = PhoneHead(**strict_head).requires_grad_(False)
        self.arbiter = Arbiter(_TOKENS, arbiter_dim).requires_grad_(False)
        cues = sum(self.cue_counts)
        gains = torch.tensor(
            [1.0] * encoder.frozen_width
            + [_LENIENT_GAIN] * cues
            + [_STRICT_GAIN] * cues
        )
        self.ridge, self.free_ridge = (
            PairedRidge(gains, len(SENTENCE_SCORES), cues) for _ in range(2)
        )
        self.register_buffer("is_fitted", torch.tensor(False))
        self.register_buffer("rates_free_answers", torch.tensor(False))
        self._is_free = False

    def for_free_answers(self) -> Self:
        """Return a view whose prompts are transcripts."""
        view = copy.copy(self)
        view._is_free = True
        return view

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return the learners' head's emissions, and outside training both."""
        encoded = super().encode(frozen)
        if self.training:
            return encoded
        outputs = self.strict_head(frozen)
        return encoded._replace(
            strict_log_probs=outputs[..., :_TOKENS].log_softmax(2),
            stress=outputs[..., _TOKENS],
        )

    def ridge_inputs(
        self, encoded: Encoded, prompts: Sequence[Words]
    ) -> Tensor:
        """Return what a ridge is to be fitted on, for each clip."""
        _, inputs = self._consult(encoded, prompts, [*range(len(prompts))])
        return _summary(inputs, _strict_cues(inputs))

    def arbiter_inputs(
        self, encoded: Encoded, prompts: Sequence[Words], rows: list[int]
    ) -> WordCases:
        """Return what `arbiter` is to be fitted on, for each word in turn."""
        apart, inputs = self._consult(encoded, prompts, rows)
        rated, _ = super()._conclude(apart, inputs)
        return _cases(rated, inputs, _strict_cues(inputs))

    def _conclude(
        self, apart: Sequence[Rated], inputs: RaterInputs
    ) -> tuple[Rated, Evidence]:
        rated, evidence = super()._conclude(apart, inputs)
        if not self.is_fitted:
            return rated, evidence
        strict = _strict_cues(inputs)
        cases = _cases(rated, inputs, strict)
        phone_odds, word_odds = settle(cases, *self.arbiter(cases))
        is_phone, counts = inputs.words >= 0, inputs.words.amax(1) + 1
        is_word = valid_mask(counts, rated.words.shape[1])
        phones = rated.phones.masked_scatter(
            is_phone, BEST_PHONE * phone_odds[cases.tokens > 0].sigmoid()
        )
        accuracy = rated.words[..., WORD_SCORES.index("accuracy")]
        moved = accuracy.masked_scatter(is_word, BEST * word_odds.sigmoid())
        follows = moved.new_tensor([name != "stress" for name in WORD_SCORES])
        words = rated.words + (moved - accuracy)[..., None] * follows

        sentence = (self.free_ridge if self._is_free else self.ridge)(
            _summary(inputs, strict)
        )
        # The raters take a transcript for a good reading, and it is a guess.
        if not self._is_free:
            count = is_phone.sum(1, keepdim=True)
            share = _RIDGE_SHARE * (count / _SENTENCE_PHONES).clamp(max=1)
            sentence = rated.sentence.lerp(sentence, share)
            sentence = sentence.minimum(_ceiling(moved, is_word))
        sentence = sentence.clamp(0, BEST)
        return Rated(
            phones, words.clamp(0, BEST), sentence, rated.impression
        ), strict.evidence

    def _cues(
        self, encoded: Encoded, rows: list[int], tokens: Tensor, words: Tensor
    ) -> Cues:
        return _steady_cues(super()._cues(encoded, rows, tokens, words))

    def _pooled(self, encoded: Encoded, rows: list[int], cues: Cues) -> Tensor:
        """Leave out silence, where noise shows most, and any other speech."""
        return torch.stack(
            [
                pool(encoded.states[row, is_spoken])
                for row, is_spoken in zip(rows, cues.is_spoken, strict=True)
            ]
        )


def _steady_cues(cues: Cues) -> Cues:
    return cues._replace(sentence=cues.sentence[:, _SENTENCE_CUES])


def _strict_cues(inputs: RaterInputs) -> Cues:
    encoded, rows, tokens, words, *_ = inputs
    log_probs, frames = encoded.strictest[rows], encoded.lengths[rows]
    return _steady_cues(find_cues(log_probs, frames, tokens, words, ARPABET))


def _cases(rated: Rated, inputs: RaterInputs, strict: Cues) -> WordCases:
    return word_cases(inputs.cues, strict, rated, inputs.tokens, inputs.words)


def _ceiling(accuracy: Tensor, is_word: Tensor) -> Tensor:
    """Return the most that each sentence score may be, given its words'."""
    failed = accuracy * _HALF_MARKS / PASS_MARK
    alone = failed.lerp(accuracy, (accuracy - PASS_MARK).clamp(0, 1))
    count = is_word.sum(1, keepdim=True)
    share = ((count - 1) / (_SENTENCE_WORDS - 1)).clamp(max=1)
    each = alone.lerp(accuracy + _ABOVE_WORDS, share)
    mean = (each * is_word).sum(1, keepdim=True) / count
    follows = is_word.new_tensor([n in _FOLLOW_WORDS for n in SENTENCE_SCORES])
    return mean.where(follows | (count == 1), BEST)


def _summary(inputs: RaterInputs, strict: Cues) -> Tensor:
    count = (inputs.words >= 0).sum(1, keepdim=True)
    parts = [inputs.pooled.chunk(2, 1)[0]]  # The spreads add nothing.
    for cues in inputs.cues, strict:
        parts += [cues.phones.asinh().sum(1) / count, cues.sentence.asinh()]
    return torch.cat(parts, 1)
