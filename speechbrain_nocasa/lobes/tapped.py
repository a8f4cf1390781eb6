"""A frozen backbone that is read at several layers, and tuned by adapters."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from ..errors import InputError
from .augment import BlockMasking
from .encoder import CTCEncoder
from .lora import add_lora
from .sources import PretrainedCTC


class TappedEncoder(CTCEncoder):
    """Gives the outputs of several layers side by side, and no emissions.

    Arguments
    ---------
    backbone : PretrainedCTC
        The pretrained model, whose own weights never change.
    taps : sequence of int
        The layers to read, counted from 1. Those above the last are dropped.
    lora_layers : int
        How many layers, from the last tap down, get adapters.
    lora_rank : int
        Their rank. Their scale is 2.
    masking, gradient_checkpointing
        As for `CTCEncoder`.
    """

    def __init__(
        self,
        backbone: PretrainedCTC,
        taps: Sequence[int],
        lora_layers: int = 0,
        lora_rank: int = 16,
        masking: BlockMasking | None = None,
        gradient_checkpointing: bool = False,
    ) -> None:
        if not taps or any(type(tap) is not int or tap < 1 for tap in taps):
            raise InputError(f"taps must list layers, from 1 up; got {taps}")
        if not 0 <= lora_layers < max(taps) or lora_rank < 1:
            raise InputError(
                f"lora_layers must be from 0 to {max(taps) - 1}, and "
                "lora_rank 1 or more"
            )
        super().__init__(
            backbone,
            frozen_layers=max(taps) - lora_layers,
            keep_layers=max(taps),
            masking=masking,
            gradient_checkpointing=gradient_checkpointing,
        )
        self.taps = sorted(set(taps))
        self.options = {
            "taps": self.taps,
            "lora_layers": lora_layers,
            "lora_rank": lora_rank,
        }
        self.has_new_head = False
        self.model.requires_grad_(False)
        upper = self._base.encoder.layers[self.frozen_layers :]
        add_lora(upper, lora_rank, 2 * lora_rank)

    @property
    def width(self) -> int:
        """The size of all the taps of a frame."""
        return super().width * len(self.taps)

    @property
    def layer_width(self) -> int:
        """The size of one tap."""
        return super().width

    @property
    def frozen_outputs(self) -> list[int]:
        """The taps below the adapters, and the layer that feeds those."""
        return [
            *(t for t in self.taps if t < self.frozen_layers),
            self.frozen_layers,
        ]

    @property
    def frozen_width(self) -> int:
        """The size of a frame of `frozen_part`."""
        return super().width * len(self.frozen_outputs)

    def tap(self, frozen: Sequence[Tensor]) -> list[Tensor]:
        """Return each clip's [T, width], given its `frozen_part`."""
        size = super().width
        upper = [tap for tap in self.taps if tap > self.frozen_layers]
        lower = size * (len(self.taps) - len(upper))
        outputs = self._outputs(
            [states[:, -size:] for states in frozen],
            [self.frozen_layers, *upper],
        )
        return [
            torch.cat([states[:, :lower], *layers], 1)
            for states, *layers in zip(frozen, *outputs, strict=True)
        ]

    def _frozen_layers(self, features: Sequence[Tensor]) -> list[Tensor]:
        outputs = self._outputs(features, [0, *self.frozen_outputs])
        return [torch.cat(layers, 1) for layers in zip(*outputs, strict=True)]

    def _outputs(self, states: Sequence[Tensor], stops: list[int]) -> list:
        outputs = []
        for start, stop in pairwise(stops):
            states = self._run(states, start, stop)
            outputs.append(states)
        return outputs
