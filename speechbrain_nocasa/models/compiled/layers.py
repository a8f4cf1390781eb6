"""Cheaper stand-ins for a frozen backbone's layers, made from their weights."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Without VNNI, pairs of 8-bit products overflow. Seven bits never do.
_LARGEST_WEIGHT = 64
# Frames that are smaller than this count for less in a fit.
_QUIET = 0.05
# Of a narrowed layer's channels.
_KEPT_SHARE = 9 / 32
_NOISES, _BURSTS, _BURST_SAMPLES, _BANDS = 24, 24, 512, 9


class Inputs(NamedTuple):
    """What a convolution is given.

    Attributes
    ----------
    rest : torch.Tensor
        [channels] in silence. Quiet speech departs from it by so little that
        only the departure may be approximated.
    covariance : torch.Tensor
        Of those departures, with quiet frames counting as much as loud ones.
    """

    rest: Tensor
    covariance: Tensor


class Int8Linear(nn.Module):
    """A linear layer in ONNX Runtime's integers. It works only when exported.

    Each frame has a scale of its own, or one loud frame would blur the rest.
    """

    weight: Tensor
    scales: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        levels, scales = quantized(weight.detach())
        self.register_buffer("weight", levels)
        self.register_buffer("scales", scales)
        self.register_buffer("bias", None if bias is None else bias.detach())

    def forward(self, frames: Tensor) -> Tensor:
        """Return what the layer would, to within about 1%."""
        peaks = (
            torch.maximum(frames.amax(-1, True), -frames.amin(-1, True)) + 1e-12
        )
        products = torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (frames / peaks, self.weight, self.scales),
            dtype=frames.dtype,
            shape=(*frames.shape[:-1], len(self.scales)),
            version=1,
        )
        products = products * peaks
        return products if self.bias is None else products + self.bias


def quantized(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return [inputs, outputs] integers, and each output's scale."""
    scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
    levels = (weight / scales[:, None]).round_().to(torch.int8)
    return levels.T.contiguous(), scales


class Int8Convolution(nn.Module):
    """A convolution without padding, as an `Int8Linear` over its windows.

    Channels differ a hundredfold in size. Half of that, as `inputs` show
    it, moves into the weights, so that the integers serve them all.
    """

    gains: Tensor
    rest: Tensor

    def __init__(self, convolution: nn.Conv1d, inputs: Inputs) -> None:
        super().__init__()
        weight = convolution.weight.detach()
        sizes = inputs.covariance.diagonal().float().sqrt().clamp(min=1e-6)
        norms = weight.norm(dim=(0, 2)).clamp(min=1e-6)
        self.register_buffer("gains", (norms / sizes).sqrt())
        windows = (weight.mT / self.gains).flatten(1)
        self.linear = Int8Linear(windows, _at_rest(convolution, inputs.rest))
        self.register_buffer("rest", inputs.rest)
        self.steps = *convolution.kernel_size, *convolution.stride

    def forward(self, channels: Tensor) -> Tensor:
        """Convolve [1, channels, frames]."""
        frames = (channels.mT - self.rest) * self.gains
        return self.linear(_windows(frames, *self.steps)).mT


class NarrowConvolution(nn.Module):
    """A convolution in two steps, with far fewer channels between them.

    They are the best such pair for those `inputs`.
    """

    mix: Tensor
    spread: Tensor
    bias: Tensor

    @torch.no_grad()
    def __init__(self, convolution: nn.Conv1d, inputs: Inputs) -> None:
        super().__init__()
        outputs, channels, kernel = convolution.weight.shape
        taps = convolution.weight.mT.flatten(0, 1).double()
        powers, directions = torch.linalg.eigh(inputs.covariance)
        responses = taps @ (directions * powers.clamp(min=0).sqrt())
        rank = int(_KEPT_SHARE * min(channels, len(taps)))
        basis = torch.linalg.svd(responses, full_matrices=False)[0][:, :rank]
        spread = basis.reshape(outputs, -1).T.float().contiguous()
        self.register_buffer("mix", (taps.T @ basis).float())
        self.register_buffer("spread", spread)
        own = (inputs.rest @ self.mix).repeat(kernel) @ spread
        self.register_buffer("bias", _at_rest(convolution, inputs.rest) - own)
        self.steps = kernel, *convolution.stride

    def forward(self, channels: Tensor) -> Tensor:
        """Convolve [1, channels, frames]."""
        windows = _windows(channels.mT @ self.mix, *self.steps)
        return (windows @ self.spread + self.bias).mT


class NormedConvolution(nn.Module):
    """The first convolution, with the norm of each channel in its weights.

    A channel's variance follows from that of the few samples in a window, so
    the largest array of all is written once.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, samples: Tensor) -> Tensor:
        """Convolve [1, 1, samples]."""
        convolution, norm = self.layer.conv, self.layer.layer_norm
        steps = *convolution.kernel_size, *convolution.stride
        windows = _windows(samples.mT, *steps)[0]
        centred = windows - windows.mean(0)
        # A filter may pass a millionth of the power, which singles would lose.
        rows, filters = centred.double(), convolution.weight[:, 0].T
        scatter = filters.double() * (rows.T @ rows @ filters.double())
        variance = scatter.sum(0).float() / rows.shape[0]
        gains = norm.weight * (variance + norm.eps).rsqrt()
        weight = torch.cat([filters * gains, norm.bias[None]])
        normed = F.pad(centred, (0, 1), value=1.0)[None] @ weight
        return self.layer.activation(normed).mT


class FusedAttention(nn.Module):
    """Self-attention over one clip, in one operator of ONNX Runtime's."""

    bias: Tensor

    def __init__(self, attention: Any) -> None:
        super().__init__()
        layers = attention.q_proj, attention.k_proj, attention.v_proj
        self.inputs = nn.ModuleList(Int8Linear(o.weight, None) for o in layers)
        self.register_buffer(
            "bias", torch.cat([o.bias.detach() for o in layers])
        )
        self.output = Int8Linear(
            attention.out_proj.weight, attention.out_proj.bias
        )
        self.heads = attention.num_heads

    def forward(self, frames: Tensor, **_: Any) -> tuple[Tensor, None]:
        """Return the frames, and no weights."""
        mixed = torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (*(layer(frames) for layer in self.inputs), self.bias),
            {"num_heads": self.heads},
            dtype=frames.dtype,
            shape=frames.shape,
            version=1,
        )
        return self.output(mixed), None


def _windows(frames: Tensor, kernel: int, stride: int) -> Tensor:
    """Return what each step of a convolution reads of [1, frames, channels]."""
    count = (frames.shape[1] - kernel) // stride + 1
    rows = stride * torch.arange(count)[:, None] + torch.arange(kernel)
    return frames.index_select(1, rows.flatten()).view(1, count, -1)


@torch.no_grad()
def measure_inputs(layers: nn.ModuleList) -> list[Inputs]:
    """Measure what each convolution after the first is given, on noises."""
    frames = torch.zeros(1, 1, _BURST_SAMPLES)
    measured = []
    for layer in layers[:-1]:
        frames = layer(frames)
        size = frames.shape[1]
        empty = torch.zeros(size, size, dtype=torch.double)
        measured.append(Inputs(frames[0, :, -1].clone(), empty))
    for noise in coloured_noises():
        frames = noise[None, None]
        for layer, (rest, covariance) in zip(layers, measured, strict=False):
            frames = layer(frames)
            moved = (frames[0] - rest[:, None]).double()
            levelled = moved / (moved.norm(dim=0) + _QUIET)
            covariance += levelled @ levelled.T
    return measured


def _at_rest(convolution: nn.Conv1d, rest: Tensor) -> Tensor:
    window = rest[:, None].expand(-1, convolution.kernel_size[0])
    return convolution(window).detach()[:, 0]


def coloured_noises() -> Iterator[Tensor]:
    """Give bursts of noise, which a millisecond cannot tell from speech."""
    draw = np.random.default_rng(0)
    bands = np.linspace(0, 1, _BANDS)
    pitches = np.linspace(0, 1, _BURST_SAMPLES // 2 + 1) ** 0.5
    for _ in range(_NOISES):
        channel = draw.normal(0, 1.5, _BANDS) - draw.uniform(0, 10) * bands
        gains = draw.normal(channel, 1.0, (_BURSTS, _BANDS))
        gains += draw.normal(0, 1.5, (_BURSTS, 1))
        spectra = np.exp([np.interp(pitches, bands, row) for row in gains])
        white = np.fft.rfft(draw.normal(size=(_BURSTS, _BURST_SAMPLES)))
        noise = np.fft.irfft(spectra * white).ravel()
        yield torch.tensor(noise / noise.std(), dtype=torch.float)
