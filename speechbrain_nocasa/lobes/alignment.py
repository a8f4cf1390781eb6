"""The frames in which each token of a prompt is said."""

import numpy as np
import torch
from torch import Tensor

from .gop.compiling import Kernel

# Keeps a path open through emissions of probability zero.
_LOWEST = -1e4


def align(
    log_probs: Tensor,
    tokens: Tensor,
    frame_counts: Tensor,
    token_counts: Tensor,
    blank: int,
) -> tuple[Tensor, Tensor]:
    """Return [B, S] each token's first frame and the one after its last.

    This is CTC's likeliest path. Padding, and tokens that do not fit, get 0.

    Example
    -------
    >>> said = torch.eye(3)[[0, 1, 1, 0, 2]].log()[None]
    >>> tokens, counts = torch.tensor([[1, 2]]), torch.tensor([[5], [2]])
    >>> align(said, tokens, *counts, blank=0)
    (tensor([[1, 4]]), tensor([[3, 5]]))
    """
    emissions = log_probs.detach().float().clamp(min=_LOWEST).cpu().numpy()
    ids = tokens.cpu().numpy()
    spans = np.zeros((2, *ids.shape), np.int64)
    counts = zip(frame_counts.tolist(), token_counts.tolist(), strict=True)
    for row, (frames, size) in enumerate(counts):
        spans[:, row, :size] = _viterbi(
            emissions[row, :frames], ids[row, :size], blank
        )
    starts, stops = torch.from_numpy(spans).to(log_probs.device)
    return starts, stops


@Kernel
def _viterbi(
    log_probs: np.ndarray, tokens: np.ndarray, blank: int
) -> np.ndarray:
    # Odd states are tokens, and even states the blanks around them.
    frames, states = len(log_probs), 2 * len(tokens) + 1
    best = np.full(states, -np.inf)
    best[0] = 0.0
    steps = np.zeros((frames, states), np.int8)
    for t in range(frames):
        for s in range(states - 1, -1, -1):
            may_leap = s % 2 and s > 1 and tokens[s // 2] != tokens[s // 2 - 1]
            for step in range(1, min(s, 2 if may_leap else 1) + 1):
                if best[s - step] > best[s]:
                    best[s], steps[t, s] = best[s - step], step
            best[s] += log_probs[t, tokens[s // 2] if s % 2 else blank]

    spans = np.zeros((2, len(tokens)), np.int64)
    s = states - 1 if best[-1] > best[-2] else states - 2
    if best[s] > -np.inf:
        for t in range(frames - 1, -1, -1):
            if s % 2:
                spans[0, s // 2] = t
                spans[1, s // 2] = max(spans[1, s // 2], t + 1)
            s -= int(steps[t, s])
    return spans
