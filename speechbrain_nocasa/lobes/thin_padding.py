"""Lets a Whisper that needs 30 s of input run on little more than the clip.

Frames of padding differ only in their position. So one in every few is kept,
and attention counts it as many times as the frames that it stands for.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

_STRIDE = 17
# Whisper parks attention on the last frames, which no others can stand for.
_KEPT_AT_THE_END = 8


def thin_padding(states: Tensor, window: int) -> tuple[Tensor, Tensor, Tensor]:
    """Stretch convolved frames [B, T, D], which end in padding, to a window.

    Return the frames that are kept, their positions, and as an attention mask
    the log of how many frames each stands for.

    Example
    -------
    >>> _, positions, weights = thin_padding(torch.zeros(1, 100, 4), 1500)
    >>> len(positions), round(float(weights.exp().sum()), -1)
    (189, 1500.0)
    """
    # The last frame has seen the edge of the input, so it goes to the end.
    own, end = states.shape[1] - 1, window - _KEPT_AT_THE_END
    thinned = range(own + _STRIDE // 2, end, _STRIDE)
    positions = torch.tensor(
        [*range(own), *thinned, *range(end, window)], device=states.device
    )
    sources = positions.clamp(max=own - 1) + (positions == window - 1)
    weights = ((positions >= own) & (positions < end)) * math.log(_STRIDE)
    return states[:, sources], positions, weights[None, None, None]


def accept_frame_weights(decoder: Any) -> None:
    """Make a decoder take those weights, as `frame_weights`."""
    for layer in decoder.layers:
        layer.encoder_attn.register_forward_pre_hook(_weigh, with_kwargs=True)


def _weigh(_: nn.Module, arguments: tuple, options: dict) -> tuple[tuple, dict]:
    return arguments, options | {"attention_mask": options.get("frame_weights")}
