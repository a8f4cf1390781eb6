"""Cheaper stand-ins for a frozen backbone's layers, made from their weights."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

# Without VNNI, pairs of 8-bit products overflow. Seven bits never do.
_LARGEST_WEIGHT = 64
_SMOOTHING = 0.7
_KEPT_SHARE = 0.25
_NOISES, _BURSTS, _BURST_SAMPLES, _BANDS = 24, 24, 512, 9


class Int8Linear(nn.Module):
    """A linear layer in ONNX Runtime's integers. It works only when exported.

    Each frame has a scale of its own, or one loud frame would blur the rest.
    """

    weight: Tensor
    scales: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight = weight.detach().T
        scales = weight.abs().amax(0).clamp(min=1e-12) / _LARGEST_WEIGHT
        levels = (weight / scales).round().to(torch.int8).contiguous()
        self.register_buffer("weight", levels)
        self.register_buffer("scales", scales)
        self.bias = bias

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
        products = products * peaks
        return products if self.bias is None else products + self.bias


class Int8Convolution(nn.Module):
    """A convolution without padding, as an `Int8Linear` over its windows.

    Channels differ a hundredfold in size. Part of that, as `covariance` shows
    it, moves into the weights, so that the integers serve them all.
    """

    gains: Tensor

    def __init__(self, convolution: nn.Conv1d, covariance: Tensor) -> None:
        super().__init__()
        weight = convolution.weight.detach()
        sizes = covariance.diagonal().float().sqrt().clamp(min=1e-6)
        norms = weight.norm(dim=(0, 2)).clamp(min=1e-6)
        self.register_buffer(
            "gains", norms ** (1 - _SMOOTHING) / sizes**_SMOOTHING
        )
        windows = (weight.mT / self.gains).flatten(1)
        self.linear = Int8Linear(windows, convolution.bias)
        [self.kernel], [self.stride] = (
            convolution.kernel_size,
            convolution.stride,
        )

    def forward(self, channels: Tensor) -> Tensor:
        """Convolve [1, channels, frames]."""
        frames = channels.mT * self.gains
        count = (frames.shape[1] - self.kernel) // self.stride + 1
        rows = self.stride * torch.arange(count)[:, None] + torch.arange(
            self.kernel
        )
        windows = frames.index_select(1, rows.flatten())
        return self.linear(windows.view(1, count, -1)).mT


@torch.no_grad()
def input_covariances(layers: nn.ModuleList) -> list[Tensor]:
    """Measure what each convolution after the first is given, on noises.

    Quiet frames count as much as loud ones.
    """
    sums = [torch.zeros((), dtype=torch.double) for _ in layers[1:]]
    for noise in coloured_noises():
        frames = noise[None, None]
        for index, layer in enumerate(layers[:-1]):
            frames = layer(frames)
            levelled = (frames[0] / (frames[0].norm(dim=0) + 1)).double()
            sums[index] = sums[index] + levelled @ levelled.T
    return sums


@torch.no_grad()
def narrowed(convolution: nn.Conv1d, covariance: Tensor) -> nn.Module:
    """Return two convolutions, with a quarter of the channels between them.

    They are the best such pair on inputs of that `covariance`.
    """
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
