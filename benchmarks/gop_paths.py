"""GOP, forward plus backward, against the paper's way.

That is one batched `ctc_loss` over all substitutions and deletions. The blank
is 0, and the edits are listed before the clock starts. As a script, this
plots time against the length of the prompt:

    python benchmarks/gop_paths.py docs/gop_speed.png
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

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
# As in training, the host queues work for a GPU while that is busy.
STEPS_FOR_EACH_WAIT = 20
PLOTTED_TOKENS, FRAMES_PER_TOKEN = (4, 8, 16, 32, 64, 128), 4

Method = Callable[[Tensor], Sequence[Any]]


def papers_way(targets: Tensor, frames: int, vocabulary: int) -> Method:
    """Return what gives the likelihoods of the prompt and its edits."""
    tokens = targets.shape[1]
    steps = torch.arange(tokens, device=targets.device)
    letters = torch.arange(1, vocabulary, device=targets.device)
    here = (steps[:, None] == steps)[:, None]
    replaced = torch.where(here, letters[:, None], targets[:, None, None])
    deleted = targets[:, (steps + (steps >= steps[:, None])) % tokens]
    edits = torch.cat([targets[:, None], replaced.flatten(1, 2), deleted], 1)
    lengths = torch.full(edits.shape[:2], tokens)
    lengths[:, -tokens:] -= 1
    # It reads lengths on the host, and would wait for any that are not there.
    counts = torch.full((lengths.numel(),), frames), lengths.flatten()
    return lambda log_probs: [
        -F.ctc_loss(
            log_probs.transpose(0, 1).repeat_interleave(edits.shape[1], 1),
            edits.flatten(0, 1),
            *counts,
            reduction="none",
        )
    ]


def ours(targets: Tensor, frames: int, _: int, backend: Backend) -> Method:
    """Return the same from `ctc_edit_scores`."""
    size, tokens = targets.shape
    counts = [targets.new_full((size,), count) for count in (frames, tokens)]
    return lambda log_probs: ctc_edit_scores(
        log_probs, targets, counts[0], counts[1], 0, backend=backend
    )[:3]


def measure(
    prepare: Callable, shape: tuple[int, ...], device: str, at_least: float
) -> tuple[float, float]:
    """Return a step's median seconds, and the sum of its likelihoods."""
    size, frames, tokens, vocabulary = shape
    torch.manual_seed(0)
    logits = 3 * torch.randn(size, frames, vocabulary, device=device)
    log_probs = logits.log_softmax(-1).requires_grad_()
    targets = torch.randint(1, vocabulary, (size, tokens), device=device)
    method = prepare(targets, frames, vocabulary)
    scores = [score.detach() for score in method(log_probs)]
    weights = [*map(torch.ones_like, scores)]
    count = 1 if device == "cpu" else STEPS_FOR_EACH_WAIT

    def steps() -> None:
        for _ in range(count):
            [grads] = torch.autograd.grad(method(log_probs), log_probs, weights)
        assert grads.isfinite().all()  # It also waits for the GPU.

    if prepare is not papers_way:
        steps()  # Compiles.
    total = sum(score[score.isfinite()].double().sum() for score in scores)
    return median_seconds(steps, at_least) / count, float(total)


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
