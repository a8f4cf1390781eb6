"""Runs, and caches, the graph of a `TappedEncoder` that has no adapters."""

import json
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...lobes import encoder, tapped
from ...storage.fingerprints import code_fingerprint, fingerprint
from ...storage.runtimes import import_onnxruntime
from .. import backbone as backbone_module
from ..backbone import Backbone
from .cache import find_graph, keep_graph

_LIBRARIES = "onnxruntime", "onnxscript", "torch", "transformers"


class CompiledEncoder(nn.Module):
    """Scores in place of a `TappedEncoder`, without importing transformers.

    Arguments
    ---------
    source : str
        Names the backbone.
    load : callable
        Gives the encoder, if its graph is not in the cache.
    identity : object
        Whose `repr` changes whenever the encoder's weights or taps do.
    """

    def __init__(
        self,
        source: str,
        load: Callable[[], tapped.TappedEncoder],
        identity: object,
    ) -> None:
        super().__init__()
        code = code_fingerprint(
            sys.modules[__package__], backbone_module, encoder, tapped
        )
        key = fingerprint(identity, code, *map(version, _LIBRARIES))
        self._session = _open(find_graph(key) or _build(load(), key))
        config = self._session.get_modelmeta().custom_metadata_map["config"]
        self.backbone = Backbone(source)
        self.backbone.config = SimpleNamespace(**json.loads(config))
        self.width = self.frozen_width = self._session.get_outputs()[0].shape[1]
        self.layer_width = self.backbone.config.hidden_size

    def frozen_part(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """Return each clip's [T, width]. It runs alone, so no batch shows."""
        return [
            torch.from_numpy(self._session.run(None, {"samples": samples})[0])
            for samples in map(np.asarray, clips)
        ]

    def tap(self, frozen: Sequence[Tensor]) -> list[Tensor]:
        """Return the same, since every tap is frozen."""
        return list(frozen)


def _build(exact: tapped.TappedEncoder, key: str) -> bytes:
    import_onnxruntime()  # Before the exporter can.
    from .export import export_graph

    print("Compiling the model for this machine, once.", file=sys.stderr)
    graph = export_graph(exact)
    keep_graph(key, graph)
    return graph


def _open(graph: Path | bytes) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4
    onnxruntime.set_default_logger_severity(3)
    options.enable_mem_pattern = False  # It keeps a plan for each length.
    options.add_session_config_entry("session.dynamic_block_base", "4")
    # Idle threads that spin would take the cores from PyTorch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        # Slower than the steps that it joins.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
