"""Batch normalisation that keeps the statistics that it came with."""

import torch.nn.functional as F
from torch import Tensor, nn


class FixedBatchNorm(nn.Module):
    """A `BatchNorm1d` that never trains, with the same saved weights.

    It is no subclass, or `torchrun` would swap it for a `SyncBatchNorm`, which
    trains, and which refuses a CPU.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, norm: nn.BatchNorm1d) -> None:
        super().__init__()
        self.weight, self.bias, self.eps = norm.weight, norm.bias, norm.eps
        for name, buffer in norm.named_buffers():
            self.register_buffer(name, buffer)
        self.requires_grad_(False)

    def forward(self, states: Tensor) -> Tensor:
        """Normalise [B, channels, T]."""
        statistics = self.running_mean, self.running_var
        return F.batch_norm(
            states, *statistics, self.weight, self.bias, eps=self.eps
        )


def fix_batch_norms(model: nn.Module) -> None:
    """Fix them all: batch statistics would tie a clip to its neighbours."""
    for name, module in [*model.named_modules()]:
        if isinstance(module, nn.BatchNorm1d):
            model.set_submodule(name, FixedBatchNorm(module))
