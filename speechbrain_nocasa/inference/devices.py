"""The device that a scorer is asked to run on."""

import torch

from ..errors import InputError
from ..storage.runtimes import use_one_thread_after_fork


def usable_device(name: str | torch.device) -> str:
    """Return a device's name, or raise an `InputError` if it cannot compute.

    It starts PyTorch's work there, so it also makes a later fork safe.

    Example
    -------
    >>> usable_device("CPU:0")
    'cpu'
    """
    try:
        device = torch.device(str(name).lower())
    except RuntimeError as error:
        raise InputError(
            f"{name!r} is not a device: give cpu, cuda, cuda:1 or mps"
        ) from error
    use_one_thread_after_fork()
    try:
        torch.ones(1, device=device).add(1).cpu()
    # A build of PyTorch that lacks a backend raises any of these.
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(
            f"PyTorch finds no {device} device that it can use here: check "
            "its build and the driver, or use cpu"
        ) from error
    return "cpu" if device.type == "cpu" else str(device)
