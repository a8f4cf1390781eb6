"""Runs the graph of a `TappedEncoder` that has no adapters."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from threading import Lock
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import install_command
from ...lobes import encoder, tapped
from ...lobes.cancelling import stop_if_cancelled
from ...storage.fingerprints import code_fingerprint
from .. import backbone as backbone_module
from ..backbone import Backbone
from .sessions import Exported, open_session
from .shipped import shipped_graph

_LIBRARIES = "onnxscript", "torch", "transformers"


class CompiledEncoder(nn.Module):
    """Scores in place of a `TappedEncoder`, without importing transformers.

    Arguments
    ---------
    source : str
        Names the backbone.
    open_graph : callable
        Gives its session, on as many threads as PyTorch then has.
    """

    def __init__(self, source: str, open_graph: Callable[[], Any]) -> None:
        super().__init__()
        self._open, self._opening = open_graph, Lock()
        self._sessions: dict[int, Any] = {}
        config = self._session.get_modelmeta().custom_metadata_map["config"]
        self.backbone = Backbone(source)
        self.backbone.config = SimpleNamespace(**json.loads(config))
        self.width = self.frozen_width = self._session.get_outputs()[0].shape[1]
        self.layer_width = self.backbone.config.hidden_size

    @property
    def _session(self) -> Any:
        """A session cannot change its threads, so each count has its own."""
        if (threads := torch.get_num_threads()) not in self._sessions:
            with self._opening:
                if threads not in self._sessions:
                    self._sessions[threads] = self._open()
        return self._sessions[threads]

    def frozen_part(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """Return each clip's [T, width]. It runs alone, so no batch shows."""
        states = []
        for samples in map(np.asarray, clips):
            stop_if_cancelled()
            states += self._session.run(None, {"samples": samples})
        return [*map(torch.from_numpy, states)]

    def tap(self, frozen: Sequence[Tensor]) -> list[Tensor]:
        """Return the same, since every tap is frozen."""
        return list(frozen)


def compiled_encoder(
    source: str, load: Callable[[], tapped.TappedEncoder], identity: object
) -> CompiledEncoder | None:
    """Return a backbone's graph, or None if the exporter is not installed.

    Arguments
    ---------
    source : str
        Names the backbone.
    load : callable
        Gives the encoder, if its graph has to be exported.
    identity : object
        Whose `repr` changes whenever the encoder's weights or taps do.
    """
    if open_graph := shipped_graph(source, identity):
        return CompiledEncoder(source, open_graph)
    if not find_spec("onnxscript"):
        print(
            f"{source} would score twice as fast compiled: "
            + install_command("compile"),
            file=sys.stderr,
        )
        return None
    code = code_fingerprint(
        sys.modules[__package__], backbone_module, encoder, tapped
    )
    key = identity, code, *map(version, _LIBRARIES)
    return CompiledEncoder(
        source, partial(open_session, key, partial(_export, load))
    )


def _export(load: Callable[[], tapped.TappedEncoder]) -> Exported:
    from .export import export_graph

    exact = load()
    print("Compiling the model for this machine, once.", file=sys.stderr)
    return Exported(export_graph(exact), {})
