"""The arithmetic and the indexing that the kernels share."""

# Triton reads annotations as its own types, so only constants have one.
# mypy: allow-untyped-defs

import inspect
import math

import triton
import triton.language as tl
from triton.language.extra import libdevice

from .. import limits

BLANK, TOKEN, EITHER = (tl.constexpr(state) for state in range(3))
LOG_ZERO = tl.constexpr(limits.LOG_ZERO)
LOWEST_EMISSION = tl.constexpr(limits.LOWEST_EMISSION)
INF, LOG2_E = tl.constexpr(math.inf), tl.constexpr(math.log2(math.e))
INTERPRETED = tl.constexpr(triton.knobs.runtime.interpret)
# A warp holds this many letters, and reads this many values off a recurrence.
LETTERS, BLOCK = tl.constexpr(32), tl.constexpr(256)
# So many frames are loaded together, or each step would wait for memory.
CHUNK = tl.constexpr(8)


def kernel(function):
    """Compile once for all sizes and addresses, as batches differ in both."""
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.annotation is not tl.constexpr]
    return triton.jit(
        function, do_not_specialize=names, do_not_specialize_on_alignment=names
    )


@triton.jit
def add_logs(x, y, dtype: tl.constexpr):
    """Add two logs. What the smaller adds is under 1, so `dtype` holds it."""
    ratio = 1 + tl.exp2(-tl.abs((x - y).to(dtype)) * LOG2_E)
    if dtype == tl.float32 and not INTERPRETED:
        return tl.where(x > y, x, y) + libdevice.fast_logf(ratio)
    else:
        return tl.where(x > y, x, y) + tl.log(ratio)


@triton.jit
def share(part, whole, dtype: tl.constexpr):
    """Return the ratio of two probabilities, given their logs."""
    return tl.exp2(tl.minimum((part - whole).to(dtype), 0.0) * LOG2_E)


@triton.jit
def add_to(cells, values, real):
    """Add to gradients that other programs also add to."""
    tl.atomic_add(cells, values, real, sem="relaxed")


@triton.jit
def emission(cells, real):
    """Load log emissions, with NaN and the lowest as log 0."""
    value = tl.load(cells, real, other=LOG_ZERO)
    return tl.where(value > LOWEST_EMISSION, value, LOG_ZERO).to(tl.float64)


@triton.jit
def masked_score(total, wanted, frames):
    """Give what is impossible or unwanted -inf, and a broken clip NaN."""
    score = tl.where(wanted & (total > LOG_ZERO / 2), total, -INF)
    return tl.where(frames < 0, float("nan"), score)


@triton.jit
def cell(b, side, state, t, p, T, S):
    """Return a place in the lattices."""
    return (((b * 2 + side) * 3 + state) * (T + 1) + t) * (S + 1) + p


@triton.jit
def frame_steps(b, side, frames, T, V):
    """Return where a side's first frame is, and the step to its next."""
    first = tl.where(side == 0, 0, frames - 1)
    return (b * T + first) * V, tl.where(side == 0, V, -V)


@triton.jit
def nth_token(targets, b, side, p, length, S):
    """Return a side's pth token, counted from 1, or -1 if there is none."""
    place = tl.where(side == 0, p - 1, length - p)
    return tl.load(targets + b * S + place, (p > 0) & (p <= length), other=-1)
