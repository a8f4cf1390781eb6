"""The English network: a learners' phone head, and a fluent speakers' one."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ...scale import SENTENCE_SCORES
from ...text.english.arpabet import ARPABET
from ..encoder import Encoded
from ..network import Words
from ..phone_head import PhoneHead
from ..ridge import PairedRidge
from ..tapped import TappedEncoder
from .cues import PHONE_CUES, SENTENCE_CUES, Cues
from .multi_aspect import MultiAspectNetwork, RaterInputs, pool

_TOKENS = len(ARPABET.units) + 1
# All but the frames for each phone, which count any silence or noise around.
_SENTENCE_CUES = [0, *range(2, SENTENCE_CUES)]
# The ridge's share of a sentence's scores, from this many phones up.
_RIDGE_SHARE, _SENTENCE_PHONES = 0.5, 12
# A cue counts for as much as this many of the pooled states.
_CUE_GAIN = 6.0


class TwoHeadNetwork(MultiAspectNetwork):
    kind = "two_head"
    cue_counts = PHONE_CUES, len(_SENTENCE_CUES)

    def __init__(
        self,
        encoder: TappedEncoder,
        strict_head: Mapping[str, Any],
        **options: Any,
    ) -> None:
        super().__init__(encoder, **options)
        self.strict_head = PhoneHead(**strict_head).requires_grad_(False).eval()
        width = 2 * encoder.frozen_width + sum(self.cue_counts)
        self.ridge = PairedRidge(width, len(SENTENCE_SCORES))

    def ridge_inputs(
        self, encoded: Encoded, prompts: Sequence[Words]
    ) -> Tensor:
        rows = [*range(len(prompts))]
        return _summary(self._rate_apart(encoded, prompts, rows)[1])

    def _finish(self, apart, inputs):
        if self.training:
            return apart
        steady = self.ridge(_summary(inputs))
        phones = (inputs.words >= 0).sum(1, keepdim=True)
        share = (
            _RIDGE_SHARE
            * (phones / _SENTENCE_PHONES).clamp(max=1)
            * self.ridge.is_fitted
        )
        return [
            r._replace(sentence=r.sentence.lerp(steady, share)) for r in apart
        ]

    def _cues(
        self, encoded: Encoded, rows: list[int], tokens: Tensor, words: Tensor
    ) -> Cues:
        cues = super()._cues(encoded, rows, tokens, words)
        return cues._replace(sentence=cues.sentence[:, _SENTENCE_CUES])

    def _pooled(self, encoded: Encoded, rows: list[int], cues: Cues) -> Tensor:
        """Leave out what lies around the speech, where noise shows most."""
        return torch.stack(
            [
                pool(encoded.states[row, start : max(stop, start + 1)])
                for row, (start, stop) in zip(
                    rows, cues.spoken.tolist(), strict=True
                )
            ]
        )


def _summary(inputs: RaterInputs) -> Tensor:
    cues, pooled, words = inputs
    means = cues.phones.sum(1) / (words >= 0).sum(1, keepdim=True)
    return torch.cat([pooled, _CUE_GAIN * means, _CUE_GAIN * cues.sentence], 1)
