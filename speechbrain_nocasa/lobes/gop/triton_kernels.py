"""The GOP recurrences and their gradients, in Triton, on float64 logs.

They follow `numba_kernels`. Side 0 reads frames and tokens forwards, and side 1
backwards. A lane never reads what another writes in the same launch, and every
gradient is added atomically, so there is no barrier to get wrong.

emissions  [B, T, V]
lattices   [B, side, state, T + 1, S + 1]
totals     [B, S + 1 - width, V]
"""

# Triton reads annotations as its own types, so only constants have one.
# mypy: allow-untyped-defs

import triton
import triton.language as tl

from . import limits

BLANK, TOKEN, EITHER = (tl.constexpr(state) for state in range(3))
LOG_ZERO = tl.constexpr(limits.LOG_ZERO)

# Lengths differ from batch to batch, and must not each compile a kernel.
kernel = triton.jit(do_not_specialize=["T", "S", "V", "blank", "width"])


@triton.jit
def _add(x, y):
    return tl.maximum(x, y) + tl.log(1 + tl.exp(-tl.abs(x - y)))


@triton.jit
def _share(part, whole):
    return tl.exp(tl.minimum(part - whole, 0.0))


@triton.jit
def _cell(b, side, state, t, p, T, S):
    return (((b * 2 + side) * 3 + state) * (T + 1) + t) * (S + 1) + p


@triton.jit
def _frame(b, side, t, frames, T, V):
    return (b * T + tl.where(side == 0, t, frames - 1 - t)) * V


@triton.jit
def _token(targets, b, side, p, length, S):
    """Return a side's pth token, counted from 1, or -1 if there is none."""
    place = tl.where(side == 0, p - 1, length - p)
    return tl.load(targets + b * S + place, (p > 0) & (p <= length), other=-1)


@kernel
def fill_lattices(
    emissions,
    targets,
    frame_counts,
    lengths,
    lattices,
    canonical,
    T,
    S,
    V,
    blank,
    TOKENS: tl.constexpr,
):
    """Run the CTC forward pass of one side of one utterance."""
    b, side = tl.program_id(0).to(tl.int64), tl.program_id(1)
    frames, length = tl.load(frame_counts + b), tl.load(lengths + b)
    p = tl.arange(0, TOKENS)
    own = _token(targets, b, side, p, length, S)
    repeats = own == _token(targets, b, side, p + 1, length, S)

    in_blank = tl.full([TOKENS], LOG_ZERO, tl.float64)
    in_token = tl.where(p == 0, 0.0, in_blank)
    either = in_token
    t = frames * 0
    while t <= frames:
        for state in tl.static_range(3):
            values = (in_blank, in_token, either)[state]
            cells = lattices + _cell(b, side, state, t, p, T, S)
            tl.store(cells, values, p <= length)
        if t < frames:
            row = emissions + _frame(b, side, t, frames, T, V)
            offered = tl.where(repeats, in_blank, either)
            entering = tl.gather(offered, tl.maximum(p - 1, 0), 0)
            spoken = tl.load(row + own, own >= 0, other=LOG_ZERO)
            in_token = _add(in_token, entering) + spoken
            in_blank = either + tl.load(row + blank)
            either = _add(in_blank, in_token)
        t += 1
    tl.store(canonical + b + 0 * p, either, (p == length) & (side == 0))


@kernel
def lattices_backward(
    emissions,
    targets,
    frame_counts,
    lengths,
    lattices,
    canonical_grad,
    lattice_grads,
    emission_grads,
    T,
    S,
    V,
    blank,
    TOKENS: tl.constexpr,
):
    """Carry one side's `lattice_grads` back in time into `emission_grads`."""
    b, side = tl.program_id(0).to(tl.int64), tl.program_id(1)
    frames, length = tl.load(frame_counts + b), tl.load(lengths + b)
    p = tl.arange(0, TOKENS)
    own = _token(targets, b, side, p, length, S)
    repeats = own == _token(targets, b, side, p + 1, length, S)
    real = p <= length

    blank_grad = tl.zeros([TOKENS], tl.float64)
    token_grad = blank_grad
    is_last = (p == length) & (side == 0)
    either_grad = tl.where(is_last, tl.load(canonical_grad + b), blank_grad)
    t = frames
    while t > 0:
        blanks = _cell(b, side, BLANK, t, p, T, S)
        tokens = _cell(b, side, TOKEN, t, p, T, S)
        eithers = _cell(b, side, EITHER, t, p, T, S)
        in_token = tl.load(lattices + tokens, real, other=0.0)
        either = tl.load(lattices + eithers, real, other=0.0)
        either_grad += tl.load(lattice_grads + eithers, real, other=0.0)
        via_token = either_grad * _share(in_token, either)
        blank_grad += tl.load(lattice_grads + blanks, real, other=0.0)
        blank_grad += either_grad - via_token
        token_grad += tl.load(lattice_grads + tokens, real, other=0.0)
        token_grad += via_token

        row = _frame(b, side, t - 1, frames, T, V)
        grads = emission_grads + row
        tl.atomic_add(grads + blank, tl.sum(blank_grad), sem="relaxed")
        tl.atomic_add(grads + own, token_grad, own >= 0, sem="relaxed")

        spoken = tl.load(emissions + row + own, own >= 0, other=0.0)
        held = tl.load(lattices + tokens - (S + 1), real, other=0.0)
        held_grad = token_grad * _share(held + spoken, in_token)
        above = tl.minimum(p + 1, TOKENS - 1)
        offered_grad = tl.gather(token_grad - held_grad, above, 0)
        offered_grad = tl.where(p < length, offered_grad, 0.0)
        either_grad = blank_grad + tl.where(repeats, 0.0, offered_grad)
        blank_grad = tl.where(repeats, offered_grad, 0.0)
        token_grad = held_grad
        t -= 1


@kernel
def fill_gaps(
    emissions,
    targets,
    frame_counts,
    lengths,
    lattices,
    totals,
    total_grads,
    lattice_grads,
    emission_grads,
    T,
    S,
    V,
    blank,
    width,
    GAPS: tl.constexpr,
    LETTERS: tl.constexpr,
    BACKWARD: tl.constexpr,
):
    """Put each letter in some gaps, or with `BACKWARD` do so from either side.

    A letter holds a frame unless it ended before that from one side or the
    other. So each side takes half the gradient less what has ended, and neither
    needs the other's history, which would take T * S * V numbers.
    """
    b, side = tl.program_id(0).to(tl.int64), tl.program_id(2)
    frames, length = tl.load(frame_counts + b), tl.load(lengths + b)
    gap = tl.program_id(1) * GAPS + tl.arange(0, GAPS)
    is_gap = gap <= length - width
    p = tl.where(side == 0, gap, length - width - gap)
    q = length - width - p
    v = tl.arange(0, LETTERS)
    is_letter = (v < V) & (v != blank)
    real = is_gap[:, None] & is_letter
    repeats_before = _token(targets, b, side, p, length, S)[:, None] == v
    repeats_after = _token(targets, b, 1 - side, q, length, S)[:, None] == v
    before = tl.where(repeats_before, BLANK, EITHER)
    after = tl.where(repeats_after, BLANK, EITHER)
    results = (b * (S + 1 - width) + gap[:, None]) * V + v

    held = tl.full([GAPS, LETTERS], LOG_ZERO, tl.float64)
    total = held
    if BACKWARD:
        total = tl.load(totals + results, real, other=0.0)
        grad = tl.load(total_grads + results, real, other=0.0)
        holding_grad = grad / 2
    t = frames * 0
    while t < frames:
        rest = frames - 1 - t
        row = _frame(b, side, t, frames, T, V) + v
        entering = _cell(b, side, before, t, p[:, None], T, S)
        leaving = _cell(b, 1 - side, after, rest, q[:, None], T, S)
        held = _add(held, tl.load(lattices + entering, real, other=0.0))
        held += tl.load(emissions + row, is_letter, other=0.0)
        ending = held + tl.load(lattices + leaving, real, other=0.0)
        if BACKWARD:
            summed = tl.sum(holding_grad, 0)
            tl.atomic_add(emission_grads + row, summed, is_letter, "relaxed")
            ending_grad = grad * _share(ending, total)
            holding_grad -= ending_grad
            for state in tl.static_range(0, 3, 2):
                cells = lattice_grads + _cell(b, 1 - side, state, rest, q, T, S)
                own = tl.sum(tl.where(after == state, ending_grad, 0.0), 1)
                tl.atomic_add(cells, own, is_gap, sem="relaxed")
        else:
            total = _add(total, ending)
        t += 1
    if not BACKWARD:
        tl.store(totals + results, total, real)


@kernel
def empty_gaps(
    targets,
    frame_counts,
    lengths,
    lattices,
    totals,
    total_grads,
    lattice_grads,
    T,
    S,
    V,
    blank,
    width,
    FRAMES: tl.constexpr,
    BACKWARD: tl.constexpr,
):
    """Join the lattices across one gap, for the blank's column of `totals`."""
    b, p = tl.program_id(0).to(tl.int64), tl.program_id(1)
    frames, length = tl.load(frame_counts + b), tl.load(lengths + b)
    q = length - width - p
    if q >= 0:
        left = _token(targets, b, 0, p, length, S)
        repeats = (left >= 0) & (left == _token(targets, b, 1, q, length, S))
        t = tl.arange(0, FRAMES)
        real = t <= frames
        before = _cell(b, 0, tl.where(repeats, BLANK, EITHER), t, p, T, S)
        after = _cell(b, 1, TOKEN, frames - t, q, T, S)
        paths = tl.load(lattices + before, real, other=LOG_ZERO)
        paths += tl.load(lattices + after, real, other=LOG_ZERO)
        result = (b * (S + 1 - width) + p) * V + blank
        if BACKWARD:
            grad = _share(paths, tl.load(totals + result))
            grad *= tl.load(total_grads + result)
            tl.atomic_add(lattice_grads + before, grad, real, sem="relaxed")
            tl.atomic_add(lattice_grads + after, grad, real, sem="relaxed")
        else:
            top = tl.max(paths)
            tl.store(totals + result, top + tl.log(tl.sum(tl.exp(paths - top))))
