"""Ridge regression that also learns to ignore a recording's noise."""

import math

import torch
from torch import Tensor, nn

_LEAST_SPREAD = 1e-3
# Random Fourier features: how many, how far their phases spread, and how much
# each counts. Together they are near to a Gaussian kernel.
_WAVES, _WAVE_SPREAD, _WAVE_GAIN = 512, 0.45, 1.5


class PairedRidge(nn.Module):
    """A map that is solved for, and not trained by gradients.

    Arguments
    ---------
    gains : torch.Tensor
        [inputs] the spread that each input is scaled to before it is penalised.
    outputs : int
        How many numbers it gives.
    curved : int
        It is linear in all its inputs but this many of the last.

    Example
    -------
    >>> rows = torch.tensor([[0.0, 0.0], [1.0, 1.0]])
    >>> noisy = rows + torch.tensor([0.0, 1.0])
    >>> ridge = PairedRidge(torch.ones(2), 1)
    >>> ridge.fit(rows, rows[:, :1], (rows, noisy), 1e-3, steadiness=100)
    >>> ridge(torch.tensor([[1.0, 0.0]])).round(decimals=1)
    tensor([[1.]])
    """

    gains: Tensor
    frequencies: Tensor
    phases: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, gains: Tensor, outputs: int, curved: int = 0) -> None:
        super().__init__()
        waves = _WAVES if curved else 0
        self._linear = len(gains) - curved
        gains = torch.cat([gains, torch.full([waves], _WAVE_GAIN)])
        self.register_buffer("gains", gains, persistent=False)
        self.register_buffer("frequencies", torch.zeros(curved, waves))
        self.register_buffer("phases", torch.zeros(waves))
        self.register_buffer("weight", torch.zeros(len(gains), outputs))
        self.register_buffer("bias", torch.zeros(outputs))

    def forward(self, rows: Tensor) -> Tensor:
        """Return [rows, outputs]."""
        return self._with_waves(rows) @ self.weight + self.bias

    @torch.no_grad()
    def fit(
        self,
        rows: Tensor,
        labels: Tensor,
        pairs: tuple[Tensor, Tensor],
        penalty: float,
        steadiness: float,
    ) -> None:
        """Minimise the squared error, and the squared gaps within pairs.

        Arguments
        ---------
        rows, labels : torch.Tensor
            [N, inputs] and [N, outputs].
        pairs : tuple
            [M, inputs] of some recordings, and the same of degraded copies.
        penalty : float
            On the weights, for each input.
        steadiness : float
            The weight of all the pairs together, where the errors' is 1.
        """
        spread = _spread(rows[:, self._linear :])
        self.frequencies.normal_(0, _WAVE_SPREAD)
        self.frequencies /= spread[:, None] * math.sqrt(len(spread))
        self.phases.uniform_(0, math.tau)
        rows, clean, degraded = map(self._with_waves, (rows, *pairs))

        centre, mean = rows.mean(0), labels.mean(0)
        gains = self.gains / _spread(rows)
        scale = (steadiness * len(rows) / max(len(clean), 1)) ** 0.5
        design = gains * torch.cat([rows - centre, scale * (degraded - clean)])
        design = design.cpu().double()
        gram = design.T @ design
        gram.diagonal().add_(penalty * len(gram))
        moments = design[: len(rows)].T @ (labels - mean).cpu().double()
        solved = torch.cholesky_solve(moments, torch.linalg.cholesky(gram))
        self.weight.copy_(gains[:, None] * solved.to(gains))
        self.bias.copy_(mean - centre @ self.weight)

    def _with_waves(self, rows: Tensor) -> Tensor:
        angles = rows[:, self._linear :] @ self.frequencies + self.phases
        return torch.cat([rows, angles.cos()], 1)


def _spread(rows: Tensor) -> Tensor:
    return (rows - rows.mean(0)).square().mean(0).sqrt() + _LEAST_SPREAD
