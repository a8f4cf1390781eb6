"""Settings of ONNX Runtime and PyTorch that hold for a whole process."""

import os
from functools import cache
from typing import Any

_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"


@cache
def import_onnxruntime() -> Any:
    """Return ONNX Runtime, with no reports of each use to its makers."""
    is_set = _NO_TELEMETRY in os.environ
    os.environ.setdefault(_NO_TELEMETRY, "1")
    try:
        import onnxruntime  # It reads the variable now, and never again.
    finally:
        if not is_set:
            os.environ.pop(_NO_TELEMETRY, None)
    return onnxruntime


def keep_no_convolution_plans() -> None:
    """Stop PyTorch from keeping a plan for each length of clip.

    Lengths seldom recur, so that only fills 2 GB. Each new thread reads the
    variables again, so they have to stay set.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


@cache
def use_one_thread_after_fork() -> None:
    """Keep forked processes from waiting for threads that were not copied.

    PyTorch's own data loaders do the same in their workers.
    """
    import torch

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
