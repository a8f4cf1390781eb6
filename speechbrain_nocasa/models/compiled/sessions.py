"""Opens a graph in ONNX Runtime, which optimizes it only once."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ...storage.fingerprints import fingerprint
from ...storage.runtimes import import_onnxruntime
from .cache import find_graph, keep_graph


class Exported(NamedTuple):
    """A graph as it was exported, and any weights that it only names."""

    graph: bytes
    weights: Mapping[str, np.ndarray]


def open_session(identity: object, export: Callable[[], Exported]) -> Any:
    """Return a session. It calls `export` unless the cache has `identity`."""
    key = fingerprint(identity, import_onnxruntime().__version__)
    if path := find_graph(key):
        return _session(path, _options("ORT_DISABLE_ALL"))
    optimize = partial(_optimized, export())
    try:
        return keep_graph(key, optimize)
    except OSError:  # A cache that cannot be written only costs time.
        return optimize(None)


def _optimized(exported: Exported, copy: Path | None) -> Any:
    onnxruntime = import_onnxruntime()
    # The highest level whose result suits any processor.
    options = _options("ORT_ENABLE_EXTENDED")
    options.optimized_model_filepath = str(copy or "")
    names, arrays = exported.weights.keys(), exported.weights.values()
    values = [*map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays)]
    options.add_external_initializers([*names], values)
    try:
        return _session(exported.graph, options)
    except Exception as error:  # Its errors have no base class of their own.
        if copy is None:
            raise
        raise OSError("the graph could not be saved") from error


def _options(level: str) -> Any:
    onnxruntime = import_onnxruntime()
    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(
        onnxruntime.GraphOptimizationLevel, level
    )
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It keeps a plan for each length.
    options.add_session_config_entry("session.dynamic_block_base", "1")
    # Idle threads that spin would take the cores from PyTorch.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _session(graph: Path | bytes, options: Any) -> Any:
    return import_onnxruntime().InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        enable_fallback=False,
        # Slower than the steps that it joins.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
