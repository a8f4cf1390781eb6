"""The CTC lattice of each side of a clip, and its gradient."""

# Triton reads annotations as its own types, so not even a tuple can have one.
# mypy: allow-untyped-defs, disable-error-code=assignment

import triton
import triton.language as tl

from .steps import (
    BLANK,
    BLOCK,
    CHUNK,
    EITHER,
    INF,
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


@triton.jit
def _has_diverged(log_probs, size):
    found = tl.zeros([8 * BLOCK], tl.int1)
    for start in range(0, size, 8 * BLOCK):
        places = start + tl.arange(0, 8 * BLOCK)
        found |= ~(tl.load(log_probs + places, places < size, other=0.0) < INF)
    return tl.max(found.to(tl.int32)) > 0


@kernel
def fill_lattices(
    log_probs,
    targets,
    counts,
    lattices,
    input_lengths,
    target_lengths,
    canonical,
    T,
    S,
    V,
    blank,
    TOKENS: tl.constexpr,
):
    """Check a clip, and run the CTC forward pass of one side of it."""
    dtype: tl.constexpr = log_probs.dtype.element_ty
    b, side = tl.program_id(0).to(tl.int64), tl.program_id(1)
    frames, length = tl.load(input_lengths + b), tl.load(target_lengths + b)
    fits = (frames >= 0) & (frames <= T) & (length >= 0) & (length <= S)
    frames = tl.where(fits, frames, -1).to(tl.int32)
    length = tl.where(fits, length, -1).to(tl.int32)
    p = tl.arange(0, TOKENS)
    is_token = (p > 0) & (p <= length)
    own = nth_token(targets, b, side, p, length, S)
    is_bad = is_token & ((own < 0) | (own >= V) | (own == blank))
    broken = tl.max(is_bad.to(tl.int32)) > 0
    broken |= _has_diverged(log_probs + b * T * V, frames * V)
    frames, length = tl.where(broken, -1, frames), tl.where(broken, -1, length)
    tl.store(counts + 2 * b, frames, side == 0)
    tl.store(counts + 2 * b + 1, length, side == 0)

    repeats = own == nth_token(targets, b, side, p + 1, length, S)
    real = p <= length
    first, step = frame_steps(b, side, frames, T, V)
    spoken_cells = log_probs + first + own
    blank_cells = log_probs + first + blank + 0 * p
    blanks = lattices + cell(b, side, BLANK, 0, p, T, S)
    tokens = lattices + cell(b, side, TOKEN, 0, p, T, S)
    eithers = lattices + cell(b, side, EITHER, 0, p, T, S)
    in_blank = tl.full([TOKENS], LOG_ZERO, tl.float64)
    in_token = tl.where(p == 0, 0.0, in_blank)
    either = in_token
    tl.store(blanks, in_blank, real)
    tl.store(tokens, in_token, real)
    tl.store(eithers, either, real)
    for start in range(0, frames, CHUNK):
        emissions = ()
        for i in tl.static_range(CHUNK):
            frame, live = (start + i) * step, start + i < frames
            spoken = emission(spoken_cells + frame, live & is_token)
            silent = emission(blank_cells + frame, live & real)
            emissions += ((spoken, silent),)
        for i in tl.static_range(CHUNK):
            row, live = (start + i + 1) * (S + 1), start + i < frames
            spoken, silent = emissions[i]
            offered = tl.where(repeats, in_blank, either)
            entering = tl.gather(offered, tl.maximum(p - 1, 0), 0)
            in_token = add_logs(in_token, entering, dtype) + spoken
            in_blank = either + silent
            either = tl.where(live, add_logs(in_blank, in_token, dtype), either)
            tl.store(blanks + row, in_blank, live & real)
            tl.store(tokens + row, in_token, live & real)
            tl.store(eithers + row, either, live & real)
    is_last = (p == tl.maximum(length, 0)) & (side == 0)
    tl.store(canonical + b + 0 * p, masked_score(either, True, frames), is_last)


@kernel
def lattices_backward(
    log_probs,
    targets,
    counts,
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
    dtype: tl.constexpr = log_probs.dtype.element_ty
    b, side = tl.program_id(0).to(tl.int64), tl.program_id(1)
    frames, length = tl.load(counts + 2 * b), tl.load(counts + 2 * b + 1)
    p = tl.arange(0, TOKENS)
    own = nth_token(targets, b, side, p, length, S)
    repeats = own == nth_token(targets, b, side, p + 1, length, S)
    real = p <= length
    first, step = frame_steps(b, side, frames, T, V)
    blanks = cell(b, side, BLANK, frames, p, T, S)
    tokens = cell(b, side, TOKEN, frames, p, T, S)
    eithers = cell(b, side, EITHER, frames, p, T, S)
    last = first + (frames - 1) * step

    blank_grad = tl.zeros([TOKENS], dtype)
    token_grad = blank_grad
    is_last = (p == length) & (side == 0)
    canonical = tl.load(lattices + eithers, is_last, other=LOG_ZERO)
    either_grad = tl.load(canonical_grad + b)
    either_grad = tl.where(canonical > LOG_ZERO / 2, either_grad, blank_grad)
    in_token = tl.load(lattices + tokens, real, other=0.0)
    for start in range(0, frames, CHUNK):
        given, shares = (), ()
        for i in tl.static_range(CHUNK):
            row, frame = -(start + i) * (S + 1), last - (start + i) * step
            live = real & (start + i < frames)
            values, grads = lattices + row, lattice_grads + row
            either = tl.load(values + eithers, live, other=0.0)
            held = tl.load(values + tokens - (S + 1), live, other=0.0)
            spoken = emission(log_probs + frame + own, live & (p > 0))
            to_either = tl.load(grads + eithers, live, other=0.0)
            to_blank = tl.load(grads + blanks, live, other=0.0)
            to_token = tl.load(grads + tokens, live, other=0.0)
            token_share = share(in_token, either, dtype)
            held_share = share(held + spoken, in_token, dtype)
            given += ((to_either, to_blank, to_token),)
            shares += ((token_share, held_share),)
            in_token = held
        for i in tl.static_range(CHUNK):
            to_either, to_blank, to_token = given[i]
            token_share, held_share = shares[i]
            live = real & (start + i < frames)
            either_grad += to_either
            via_token = either_grad * token_share
            blank_grad += to_blank + either_grad - via_token
            token_grad += to_token + via_token
            cells = emission_grads + last - (start + i) * step
            add_to(cells + blank + 0 * p, blank_grad, live & (blank_grad != 0))
            add_to(cells + own, token_grad, live & (p > 0))

            held_grad = token_grad * held_share
            above = tl.minimum(p + 1, TOKENS - 1)
            offered_grad = tl.gather(token_grad - held_grad, above, 0)
            offered_grad = tl.where(p < length, offered_grad, 0.0)
            either_grad = blank_grad + tl.where(repeats, 0.0, offered_grad)
            blank_grad = tl.where(repeats, offered_grad, 0.0)
            token_grad = held_grad
