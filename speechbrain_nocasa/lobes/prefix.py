"""Key and value prefixes for the attention of a backbone's layers."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from ..errors import InputError
from .encoder import CTCEncoder

_NAME = "sdpa_with_prefix"


def accept_prefixes(encoder: CTCEncoder) -> None:
    """Make the encoder attend to the `prefixes` that its `forward` is given.

    A prefix is [B, 2, length, width]: keys, then values. It has no position
    and no output. Without this call, transformers ignores it in silence.
    """
    config = encoder.model.config
    if not encoder.layered or config.model_type == "wavlm":
        raise InputError(
            f"{encoder.backbone.source} cannot take prefixes: use a wav2vec "
            "2.0, HuBERT, data2vec or UniSpeech model without an adapter"
        )
    config._attn_implementation = _NAME


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    prefix: Tensor | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if prefix is not None:
        by_head = prefix.to(key.dtype).unflatten(3, (key.shape[1], -1))
        keys, values = by_head.transpose(2, 3).unbind(1)
        key, value = torch.cat([keys, key], 2), torch.cat([values, value], 2)
        if mask is not None:
            mask = F.pad(mask, (keys.shape[2], 0), value=True)
    return sdpa_attention_forward(module, query, key, value, mask, **options)


AttentionInterface.register(_NAME, _attend)
# Without this, transformers builds no padding mask.
AttentionMaskInterface.register(_NAME, sdpa_mask)
