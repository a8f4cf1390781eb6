"""Turns a `TappedEncoder` into an ONNX graph that takes half the work."""

import json
import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from ...lobes.tapped import TappedEncoder
from .layers import (
    FusedAttention,
    Int8Convolution,
    Int8Linear,
    NarrowConvolution,
    NormedConvolution,
    coloured_noises,
    measure_inputs,
)


class _Taps(nn.Module):
    def __init__(self, encoder: TappedEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, samples: Tensor) -> Tensor:
        base, clip = self.encoder.model.base_model, self.encoder.scaled(samples)
        outputs = base(clip[None], output_hidden_states=True)
        # Only the latter has been through any final layer norm.
        layers = *outputs.hidden_states[:-1], outputs.last_hidden_state
        return torch.cat([layers[tap][0] for tap in self.encoder.taps], 1)


def export_graph(encoder: TappedEncoder) -> bytes:
    """Return the graph of one clip's `frozen_part`. It uses the encoder up."""
    _cheapen(encoder.model.base_model)
    # SDPA exports with masks, which one clip has no need of.
    encoder.model.set_attn_implementation("eager")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Taps(encoder).eval(),
            (next(coloured_noises()),),
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            opset_version=20,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # These hold the paths of the source files, and of the backbone.
    for part in program.model.graph, *program.model.graph:
        part.metadata_props.clear()
    config = encoder.backbone.config.to_dict() | {"_name_or_path": ""}
    program.model.metadata_props["config"] = json.dumps(config)
    return program.model_proto.SerializeToString()


def _cheapen(base: Any) -> None:
    # The second convolution does half the work of all seven, on channels that
    # are functions of ten samples. Narrowing it beats integers.
    convolutions = base.feature_extractor.conv_layers
    inputs = measure_inputs(convolutions)
    if base.config.feat_extract_norm == "group":
        convolutions[0] = NormedConvolution(convolutions[0])
    convolutions[1].conv = NarrowConvolution(convolutions[1].conv, inputs[0])
    for layer, own in zip(convolutions[2:], inputs[1:], strict=True):
        layer.conv = Int8Convolution(layer.conv, own)
    layers = base.encoder.layers
    for layer in layers:
        layer.attention = FusedAttention(layer.attention)
    for name, module in list(layers.named_modules()):
        if isinstance(module, nn.Linear):
            layers.set_submodule(name, Int8Linear(module.weight, module.bias))
