"""Cheaper stand-ins for a frozen backbone's layers, made from their weights."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

# Without VNNI, pairs of 8-bit products overflow. Seven bits never do.
_LARGEST_WEIGHT = 64
_KEPT_SHARE = 0.25
_NOISES, _BURSTS, _BURST_SAMPLES, _BANDS = 24, 24, 512, 9


class Int8Linear(nn.Module):
    """A linear layer in ONNX Runtime's integers. It works only when exported.

    Each frame has a scale of its own, or one loud frame would blur the rest.
    """

    weight: Tensor
    scales: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach().T
        scales = weight.abs().amax(0).clamp(min=1e-12) / _LARGEST_WEIGHT
        levels = (weight / scales).round().to(torch.int8).contiguous()
        self.register_buffer("weight", levels)
        self.register_buffer("scales", scales)
        self.bias = layer.bias

    def forward(self, frames: Tensor) -> Tensor:
        """Return what the layer would, to within about 1%."""
        peaks = frames.abs().amax(-1, keepdim=True) + 1e-12
        products = torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (frames / peaks, self.weight, self.scales),
            dtype=frames.dtype,
            shape=(*frames.shape[:-1], len(self.scales)),
            version=1,
        )
        return products * peaks + self.bias


@torch.no_grad()
def narrowed(convolution: nn.Conv1d, inputs: Iterable[Tensor]) -> nn.Module:
    """Return two convolutions, with a quarter of the channels between them.

    They are the best such pair on `inputs`, [channels, frames] each, with quiet
    frames counting as much as loud ones.
    """
    covariance = torch.zeros((), dtype=torch.double)
    for frames in inputs:
        levelled = (frames / (frames.norm(dim=0) + 1)).double()
        covariance = covariance + levelled @ levelled.T
    outputs, channels, kernel = convolution.weight.shape
    taps = convolution.weight.permute(0, 2, 1).flatten(0, 1).double()
    powers, directions = torch.linalg.eigh(covariance)
    responses = taps @ (directions * powers.clamp(min=0).sqrt())
    rank = int(_KEPT_SHARE * channels)
    basis = torch.linalg.svd(responses, full_matrices=False)[0][:, :rank]

    mix = nn.Conv1d(channels, rank, 1, bias=False)
    mix.weight.copy_((basis.T @ taps)[..., None])
    spread = nn.Conv1d(rank, outputs, kernel, convolution.stride[0])
    spread.weight.copy_(basis.unflatten(0, (outputs, kernel)).mT)
    spread.bias = convolution.bias
    return nn.Sequential(mix, spread)


def coloured_noises() -> Iterator[Tensor]:
    """Give bursts of noise, which a millisecond cannot tell from speech."""
    draw = np.random.default_rng(0)
    bands = np.linspace(0, 1, _BANDS)
    pitches = np.linspace(0, 1, _BURST_SAMPLES // 2 + 1) ** 0.5
    for _ in range(_NOISES):
        channel = draw.normal(size=_BANDS) - draw.uniform(0, 5) * bands
        gains = draw.normal(channel, 1.5, (_BURSTS, _BANDS))
        gains += draw.normal(size=(_BURSTS, 1))
        spectra = np.exp([np.interp(pitches, bands, row) for row in gains])
        white = np.fft.rfft(draw.normal(size=(_BURSTS, _BURST_SAMPLES)))
        noise = np.fft.irfft(spectra * white).ravel()
        yield torch.tensor(noise / noise.std(), dtype=torch.float)
