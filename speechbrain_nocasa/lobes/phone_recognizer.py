"""A phone head over a frozen backbone, as a network of its own."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import InputError
from ..text.english.arpabet import is_vowel
from ..text.vocabulary import Vocabulary
from .encoder import Encoded
from .network import CTCNetwork
from .padding import lengths_of
from .phone_head import PhoneHead
from .tapped import TappedEncoder

_NEVER = 1e-20


class PhoneRecognizer(CTCNetwork):
    """Says which phone each frame has. It rates nothing.

    Arguments
    ---------
    encoder : TappedEncoder
        Gives hidden states.
    units : sequence of str
        The phones.
    hears_stress : bool
        Whether it also tells the stressed ARPAbet vowels from the others.
    head_taps : int
        How many of the encoder's taps it reads, from the lowest. The top layers
        know the words that the backbone was trained on, and expect them.
    **sizes
        As for `PhoneHead`.
    """

    kind = "phones"
    encoder: TappedEncoder

    def __init__(
        self,
        encoder: TappedEncoder,
        units: Sequence[str],
        hears_stress: bool,
        head_taps: int,
        **sizes: Any,
    ) -> None:
        if not 1 <= head_taps <= (taps := encoder.width // encoder.layer_width):
            raise InputError(f"head_taps must be from 1 to {taps}")
        super().__init__(
            encoder,
            units=[*units],
            hears_stress=hears_stress,
            head_taps=head_taps,
            **sizes,
        )
        self.hears_stress = hears_stress
        self.head_options = sizes | {
            "inputs": encoder.layer_width * head_taps,
            "outputs": 1 + len(units) + hears_stress,
        }
        self.head = PhoneHead(**self.head_options)
        self._folding: Tensor | None = None
        self._vocabulary = Vocabulary(
            {u: t for t, u in enumerate(units, 1)}, 0, None
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """The phones."""
        return self._vocabulary

    def in_language(self, heard_as: Mapping[str, str]) -> Self:
        """Return a view that hears only the phones of one language.

        `heard_as` has what each phone counts as. Any other is never heard.
        """
        view, units = copy.copy(self), self.vocabulary.units
        view._vocabulary = Vocabulary(
            {p: units[p] for p in heard_as.values()}, 0, None
        )
        view._folding = torch.zeros(len(units) + 1, len(units) + 1)
        view._folding[0, 0] = 1.0
        for phone, own in heard_as.items():
            view._folding[units[phone], units[own]] = 1.0
        return view

    @torch.no_grad()
    def measure_states(self, frozen: Sequence[Tensor]) -> None:
        """Learn the states' scale from some clips, before any training."""
        inputs = self.head_options["inputs"]
        states = self.encoder.tap(frozen)
        self.head.scale.measure(torch.cat([s[:, :inputs] for s in states]))

    def forward(self, frozen: Sequence[Tensor]) -> Encoded:
        """Return the emissions, given `encoder.frozen_part` of each clip."""
        return self.encode(frozen)

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return the emissions, with no states, as nothing rates those."""
        outputs = self.head(self.encoder.tap(frozen))
        count = outputs.shape[2] - self.hears_stress
        logits = outputs[..., :count]
        if self._folding is not None:
            with torch.autocast(logits.device.type, enabled=False):
                chances = logits.softmax(2) @ self._folding.to(logits.device)
            logits = chances.clamp(min=_NEVER).log()
        return Encoded(
            logits.log_softmax(2),
            outputs[..., :0],
            lengths_of(frozen),
            stress=outputs[..., count] if self.hears_stress else None,
        )

    def with_stress(
        self,
        encoded: Encoded,
        tokens: Sequence[Tensor],
        stressed: Sequence[Tensor],
    ) -> tuple[Tensor, list[Tensor]]:
        """Return emissions and targets in which stressed vowels are tokens."""
        if encoded.stress is None:
            return encoded.log_probs, [*tokens]
        log_probs, odds = encoded.log_probs, encoded.stress[..., None]
        count = log_probs.shape[2]
        vowels = [
            t for t, name in self.vocabulary.names.items() if is_vowel(name)
        ]
        plain = log_probs.clone()
        plain[..., vowels] += F.logsigmoid(-odds)
        both = torch.cat(
            [plain, log_probs[..., vowels] + F.logsigmoid(odds)], 2
        )
        twins = torch.arange(count, device=log_probs.device)
        twins[vowels] = count + torch.arange(len(vowels), device=twins.device)
        targets = [
            twins[t].where(s, t) for t, s in zip(tokens, stressed, strict=True)
        ]
        return both, targets
