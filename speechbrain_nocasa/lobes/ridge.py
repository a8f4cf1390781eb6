"""Ridge regression that also learns to ignore a recording's noise."""

import torch
from torch import Tensor, nn


class PairedRidge(nn.Module):
    """A linear map that is solved for, and not trained by gradients.

    Example
    -------
    >>> rows = torch.tensor([[0.0, 0.0], [1.0, 1.0]])
    >>> noise = torch.tensor([[0.0, 1.0]])
    >>> ridge = PairedRidge(2, 1)
    >>> ridge.fit(rows, rows[:, :1], noise, penalty=1e-3, steadiness=100)
    >>> ridge(torch.tensor([[1.0, 0.0]])).round(decimals=1)
    tensor([[1.]])
    """

    weight: Tensor
    bias: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(inputs, outputs))
        self.register_buffer("bias", torch.zeros(outputs))

    def forward(self, rows: Tensor) -> Tensor:
        """Return [rows, outputs]."""
        return rows @ self.weight + self.bias

    @torch.no_grad()
    def fit(
        self,
        rows: Tensor,
        labels: Tensor,
        shifts: Tensor,
        penalty: float,
        steadiness: float,
    ) -> None:
        """Minimise the squared error, and the squared effect of the shifts.

        Arguments
        ---------
        rows, labels : torch.Tensor
            [N, inputs] and [N, outputs].
        shifts : torch.Tensor
            [M, inputs] how rows moved when their recordings were degraded.
        penalty : float
            On the weights, for each input.
        steadiness : float
            The weight of all the shifts together, where the errors' is 1.
        """
        centre, mean = rows.mean(0), labels.mean(0)
        scale = (steadiness * len(rows) / max(len(shifts), 1)) ** 0.5
        design = torch.cat([rows - centre, scale * shifts]).cpu().double()
        gram = design.T @ design
        gram.diagonal().add_(penalty * len(gram))
        moments = ((rows - centre).T @ (labels - mean)).cpu().double()
        self.weight.copy_(
            torch.cholesky_solve(moments, torch.linalg.cholesky(gram))
        )
        self.bias.copy_(mean - centre @ self.weight)
