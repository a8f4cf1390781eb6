"""GOP, forward plus backward, against the paper's way.

That is one batched `ctc_loss` over all substitutions and deletions. As a
script, this plots time against the length of the prompt:

    python benchmarks/gop_paths.py docs/gop_speed.png
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from timing import median_seconds, show
from torch import Tensor

from speechbrain_nocasa.lobes.gop import ctc_edit_scores
from speechbrain_nocasa.lobes.gop.scores import Backend

# B, T, S, V
SIZES = {
    "word": (64, 100, 6, 34),
    "sentence": (8, 250, 40, 32),
    "long": (1, 500, 120, 32),
}
SECONDS_PER_METHOD = 3
PLOTTED_TOKENS, FRAMES_PER_TOKEN = (4, 8, 16, 32, 64, 128), 4


def papers_way(log_probs: Tensor, targets: Tensor) -> Tensor:
    """Return the summed likelihoods of the prompt and its edits; blank is 0."""
    size, frames, vocabulary = log_probs.shape
    tokens = targets.shape[1]
    steps = torch.arange(tokens, device=targets.device)
    letters = torch.arange(1, vocabulary, device=targets.device)
    here = (steps[:, None] == steps)[:, None]
    replaced = torch.where(here, letters[:, None], targets[:, None, None])
    deleted = targets[:, (steps + (steps >= steps[:, None])) % tokens]
    edits = torch.cat([targets[:, None], replaced.flatten(1, 2), deleted], 1)
    lengths = torch.full(edits.shape[:2], tokens)
    lengths[:, -tokens:] -= 1
    return -F.ctc_loss(
        log_probs.transpose(0, 1).repeat_interleave(edits.shape[1], 1),
        edits.flatten(0, 1),
        torch.full((lengths.numel(),), frames),
        lengths.flatten(),
        reduction="sum",
    )


def ours(log_probs: Tensor, targets: Tensor, backend: Backend) -> Tensor:
    """Return the same sum from `ctc_edit_scores`."""
    size, frames, _ = log_probs.shape
    frame_counts = torch.full((size,), frames)
    lengths = torch.full((size,), targets.shape[1])
    scores = ctc_edit_scores(
        log_probs, targets, frame_counts, lengths, 0, backend=backend
    )
    edits = scores.substitution[..., 1:].sum() + scores.deletion.sum()
    return scores.canonical.sum() + edits


def measure(
    method: Callable, shape: tuple[int, ...], device: str, at_least: float
) -> tuple[float, float]:
    """Return the median seconds, and the result."""
    size, frames, tokens, vocabulary = shape
    torch.manual_seed(0)
    logits = 3 * torch.randn(size, frames, vocabulary, device=device)
    targets = torch.randint(1, vocabulary, (size, tokens), device=device)
    results = []

    def step(logits: Tensor, targets: Tensor) -> None:
        log_probs = logits.detach().requires_grad_().log_softmax(-1)
        total = method(log_probs, targets)
        total.backward()
        results.append(total.item())  # Waits for the GPU.

    step(logits[:1, :20], targets[:1, :3])  # Compiles.
    if device != "cpu":
        step(logits, targets)
    return median_seconds(partial(step, logits, targets), at_least), results[-1]


def against_ctc_loss(device: str, backends: Sequence[Backend]) -> None:
    for name, shape in SIZES.items():
        arguments = shape, device, SECONDS_PER_METHOD
        baseline, expected = measure(papers_way, *arguments)
        for backend in backends:
            took, result = measure(partial(ours, backend=backend), *arguments)
            torch.testing.assert_close(result, expected, rtol=1e-4, atol=0)
            given = f"{name}: B, T, S, V = {str(shape)[1:-1]}"
            show(f"GOP lobe, {backend}", given, baseline, took)


def plot(path: str) -> None:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    methods: dict[str, Callable] = {
        "ctc_loss for every edit": papers_way,
        "ours, torch": partial(ours, backend="torch"),
        "ours, numba": partial(ours, backend="numba"),
    }
    shapes = [(1, FRAMES_PER_TOKEN * s, s, 32) for s in PLOTTED_TOKENS]
    for name, method in methods.items():
        times = [1e3 * measure(method, s, "cpu", 0.5)[0] for s in shapes]
        axes.loglog(PLOTTED_TOKENS, times, "o-", label=name)
    axes.set_xticks(PLOTTED_TOKENS, map(str, PLOTTED_TOKENS))
    axes.minorticks_off()
    axes.set_xlabel(f"Tokens in the prompt, at {FRAMES_PER_TOKEN} frames each")
    axes.set_ylabel("Forward and backward (ms)")
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png")
    plot(parser.parse_args().png)
