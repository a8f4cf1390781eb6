"""Time and peak memory of GOP, forward plus backward, against the paper's way.

The paper's way is one batched `ctc_loss` over all substitutions and deletions.
Each method runs in a process of its own, so that its peak memory is its own.
On a CPU that is read from /proc, so it needs Linux.

    python benchmarks/gop.py [--device cuda] [--sizes word sentence long]
"""

import argparse
import ctypes
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
import torch.nn.functional as F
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


def process_megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024


def measure(
    method: Callable, shape: tuple[int, int, int, int], device: str
) -> tuple[float, float, float]:
    """Return the median seconds, the added peak megabytes, and the result."""
    size, frames, tokens, vocabulary = shape
    torch.manual_seed(0)
    logits = 3 * torch.randn(size, frames, vocabulary, device=device)
    targets = torch.randint(1, vocabulary, (size, tokens), device=device)

    def step(logits: Tensor, targets: Tensor) -> float:
        total = method(
            logits.detach().requires_grad_().log_softmax(-1), targets
        )
        total.backward()
        return total.item()  # Waits for the GPU.

    step(logits[:1, :20], targets[:1, :3])  # Compiles.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    resident = process_megabytes("VmRSS")
    times: list[float] = []
    while sum(times) < SECONDS_PER_METHOD:
        start = time.perf_counter()
        result = step(logits, targets)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak = process_megabytes("VmHWM") - resident
    if device != "cpu":
        peak = torch.cuda.max_memory_allocated() / 2**20
    return statistics.median(times), peak, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    args = parser.parse_args()
    methods: dict[str, Callable] = {
        "`ctc_loss`": papers_way,
        "torch": partial(ours, backend="torch"),
        "numba": partial(ours, backend="numba"),
    }
    print(f"{args.device}, {torch.get_num_threads()} threads\n")
    print("| B, T, S, V | Method | Time (ms) | Speed-up | Peak memory (MB) |")
    print("|---|---|--:|--:|--:|")
    for shape in (SIZES[name] for name in args.sizes):
        baseline = None
        for name, method in methods.items():
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                job = process.submit(measure, method, shape, args.device)
                seconds, peak, result = job.result()
            baseline = baseline or (seconds, result)
            torch.testing.assert_close(result, baseline[1], rtol=1e-4, atol=0)
            print(
                f"| {str(shape)[1:-1]} | {name} | {seconds * 1e3:,.1f} "
                f"| {baseline[0] / seconds:,.0f}x | {peak:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
