"""The score of each edit, from the two lattices, and its gradient."""

# Triton reads annotations as its own types, so not even a tuple can have one.
# mypy: allow-untyped-defs, disable-error-code=assignment

import triton
import triton.language as tl

from .steps import (
    BLANK,
    BLOCK,
    CHUNK,
    EITHER,
    LETTERS,
    LOG_ZERO,
    TOKEN,
    add_logs,
    add_to,
    cell,
    emission,
    frame_steps,
    kernel,
    masked_score,
    nth_token,
    share,
)


@kernel
def score_gaps(
    log_probs,
    targets,
    counts,
    lattices,
    totals,
    substitution,
    deletion,
    insertion,
    lattice_grads,
    emission_grads,
    T,
    S,
    V,
    blank,
    gaps,
    BACKWARD: tl.constexpr,
):
    """Score one gap with some letters in it or, as its last program, with none.

    With `BACKWARD`, the three scores are given as their gradients.
    """
    index = tl.program_id(0).to(tl.int64)
    b, row = index // gaps, (index % gaps).to(tl.int32)
    frames, length = tl.load(counts + 2 * b), tl.load(counts + 2 * b + 1)
    if row < S:
        gap, width, scores = row, 1, substitution + (b * S + row) * V
    else:
        gap, width, scores = row - S, 0, insertion + (b * (S + 1) + row - S) * V
    clip = log_probs, targets, lattices, b, frames, length, T, S, V
    totals += index * V
    if tl.program_id(1) * LETTERS < V:
        _fill_gap(
            *clip,
            gap,
            length - width - gap,
            blank,
            totals,
            scores,
            lattice_grads,
            emission_grads,
            BACKWARD,
        )
    elif (row < S) & (tl.program_id(2) == 0):
        _close_gap(
            *clip,
            gap,
            totals + blank,
            deletion + b * S + gap,
            lattice_grads,
            BACKWARD,
        )


@triton.jit
def _fill_gap(
    log_probs,
    targets,
    lattices,
    b,
    frames,
    length,
    T,
    S,
    V,
    ahead,
    behind,
    blank,
    totals,
    scores,
    lattice_grads,
    emission_grads,
    BACKWARD: tl.constexpr,
):
    """Put letters between the first `ahead` tokens and the last `behind`.

    A letter holds a frame unless it ended before that from one side or the
    other. So each side takes half the gradient less what has ended, and neither
    needs the other's history, which would take T * S * V numbers.
    """
    dtype: tl.constexpr = log_probs.dtype.element_ty
    side = tl.program_id(2)
    is_gap = behind >= 0
    p = tl.where(is_gap, tl.where(side == 0, ahead, behind), 0)
    q = tl.where(is_gap, tl.where(side == 0, behind, ahead), 0)
    v = tl.program_id(1) * LETTERS + tl.arange(0, LETTERS)
    real = is_gap & (v < V) & (v != blank)
    repeats_before = nth_token(targets, b, side, p, length, S) == v
    repeats_after = nth_token(targets, b, 1 - side, q, length, S) == v
    before = tl.where(repeats_before, BLANK, EITHER)
    after = tl.where(repeats_after, BLANK, EITHER)
    entering = cell(b, side, before, 0, p, T, S)
    leaving = cell(b, 1 - side, after, frames - 1, q, T, S)
    first, step = frame_steps(b, side, frames, T, V)

    held = tl.full([LETTERS], LOG_ZERO, tl.float64)
    total = held
    if BACKWARD:
        total = tl.load(totals + v, real, other=LOG_ZERO)
        grad = tl.load(scores + v, total > LOG_ZERO / 2, other=0.0)
        holding_grad = grad / 2
        eithers = cell(b, 1 - side, EITHER, frames - 1, q, T, S)
    for start in range(0, tl.where(is_gap, frames, 0), CHUNK):
        endings = ()
        for i in tl.static_range(CHUNK):
            t = start + i
            row, live = t * (S + 1), real & (t < frames)
            entered = tl.load(lattices + entering + row, live, other=0.0)
            left = tl.load(lattices + leaving - row, live, other=0.0)
            held = add_logs(held, entered, dtype)
            held += emission(log_probs + first + v + t * step, live)
            endings += (held + left,)
        if BACKWARD:
            ending_grads, sums = (), ()
            for i in tl.static_range(CHUNK):
                ending_grads += (grad * share(endings[i], total, dtype),)
                sums += (tl.sum(tl.where(repeats_after, 0.0, ending_grads[i])),)
            for i in tl.static_range(CHUNK):
                t = start + i
                live = real & (t < frames)
                cells = emission_grads + first + v + t * step
                add_to(cells, holding_grad, live)
                holding_grad -= ending_grads[i]
                grads = lattice_grads - t * (S + 1)
                add_to(grads + leaving, ending_grads[i], live & repeats_after)
                add_to(grads + eithers, sums[i], t < frames)
        else:
            for i in tl.static_range(CHUNK):
                total = add_logs(total, endings[i], dtype)
    if not BACKWARD:
        tl.store(totals + v, total, real)
        tl.store(scores + v, masked_score(total, real, frames), v < V)


@triton.jit
def _close_gap(
    log_probs,
    targets,
    lattices,
    b,
    frames,
    length,
    T,
    S,
    V,
    p,
    total_cell,
    score_cell,
    lattice_grads,
    BACKWARD: tl.constexpr,
):
    """Join the lattices with nothing in place of the token after the pth."""
    dtype: tl.constexpr = log_probs.dtype.element_ty
    is_gap, q = p < length, length - 1 - p
    left = nth_token(targets, b, 0, p, length, S)
    repeats = (left >= 0) & (left == nth_token(targets, b, 1, q, length, S))
    sums = tl.full([BLOCK], LOG_ZERO, tl.float64)
    if BACKWARD:
        total = tl.load(total_cell)
        grad = tl.where(total > LOG_ZERO / 2, tl.load(score_cell), 0.0)
    for start in range(0, tl.where(is_gap, frames + 1, 0), BLOCK):
        t = start + tl.arange(0, BLOCK)
        real = t <= frames
        before = cell(b, 0, tl.where(repeats, BLANK, EITHER), t, p, T, S)
        after = cell(b, 1, TOKEN, frames - t, q, T, S)
        paths = tl.load(lattices + before, real, other=LOG_ZERO)
        paths += tl.load(lattices + after, real, other=LOG_ZERO)
        if BACKWARD:
            grads = grad * share(paths, total, dtype)
            add_to(lattice_grads + before, grads, real)
            add_to(lattice_grads + after, grads, real)
        else:
            sums = add_logs(sums, paths, dtype)
    if not BACKWARD:
        top = tl.max(sums)
        total = top + tl.log(tl.sum(share(sums, top, dtype)))
        tl.store(total_cell, total)
        tl.store(score_cell, masked_score(total, is_gap, frames))
