"""The GOP recurrences of one utterance and their gradients, in numba.

Probabilities are `wide` pairs. A gradient is taken with respect to a log, so it
is a weighted share of paths, and a plain float holds it.

emissions  [T, pair, V]
lattice    [T + 1, S + 1, state, pair]: t frames spell exactly p tokens. The
           suffix lattice counts both from the end.
gap        where an edit goes: after `p` tokens and before the last `q`.
"""

import numpy as np
from numba import njit
from numpy import ndarray

from .wide import ONE, ZERO, Wide, add, inline, multiply, normalize, share

# What the latest frame of a lattice cell is.
BLANK, TOKEN, EITHER = range(3)

Gap = tuple[int, int]
kernel = njit(fastmath=True, error_model="numpy")


@inline
def _cell(lattice: ndarray, t: int, p: int, state: int) -> Wide:
    return lattice[t, p, state, 0], lattice[t, p, state, 1]


@inline
def _set_cell(
    lattice: ndarray, t: int, p: int, blank: Wide, token: Wide
) -> None:
    lattice[t, p, BLANK, 0], lattice[t, p, BLANK, 1] = blank
    lattice[t, p, TOKEN, 0], lattice[t, p, TOKEN, 1] = token
    lattice[t, p, EITHER, 0], lattice[t, p, EITHER, 1] = add(blank, token)


@inline
def _emission(emissions: ndarray, t: int, v: int) -> Wide:
    return emissions[t, 0, v], emissions[t, 1, v]


@inline
def _state_before(tokens: ndarray, p: int, following: int) -> int:
    """Where `following` may start after p tokens: a repeat needs a blank."""
    repeats = (
        p > 0 and following < len(tokens) and tokens[p - 1] == tokens[following]
    )
    return BLANK if repeats else EITHER


@inline
def _neighbours(tokens: ndarray, p: int, q: int) -> tuple[int, int]:
    left = tokens[p - 1] if p > 0 else -1
    right = tokens[len(tokens) - q] if q > 0 else -1
    return left, right


@kernel
def fill_lattice(
    emissions: ndarray, tokens: ndarray, blank: int, lattice: ndarray
) -> None:
    """Run the CTC forward pass, keeping every cell."""
    # Starting in TOKEN, as if after a boundary mark, lets the last token be
    # deleted like any other.
    for p in range(len(tokens) + 1):
        _set_cell(lattice, 0, p, ZERO, ZERO if p else ONE)
    for t in range(len(emissions)):
        silence = _emission(emissions, t, blank)
        for p in range(len(tokens) + 1):
            in_blank = multiply(_cell(lattice, t, p, EITHER), silence)
            in_token = ZERO
            if p:
                state = _state_before(tokens, p - 1, p - 1)
                arriving = add(
                    _cell(lattice, t, p, TOKEN), _cell(lattice, t, p - 1, state)
                )
                in_token = multiply(
                    arriving, _emission(emissions, t, tokens[p - 1])
                )
            _set_cell(
                lattice, t + 1, p, normalize(in_blank), normalize(in_token)
            )


@kernel
def lattice_backward(
    tokens: ndarray,
    blank: int,
    lattice: ndarray,
    lattice_grad: ndarray,
    emission_grad: ndarray,
) -> None:
    """Carry `lattice_grad` back through time into `emission_grad`."""
    for t in range(len(emission_grad), 0, -1):
        for p in range(len(tokens) + 1):
            either = lattice_grad[t, p, EITHER]
            via_token = either * share(
                _cell(lattice, t, p, TOKEN), _cell(lattice, t, p, EITHER)
            )
            blank_grad = lattice_grad[t, p, BLANK] + either - via_token
            emission_grad[t - 1, blank] += blank_grad
            lattice_grad[t - 1, p, EITHER] += blank_grad
            if p:
                token_grad = lattice_grad[t, p, TOKEN] + via_token
                state = _state_before(tokens, p - 1, p - 1)
                held = _cell(lattice, t - 1, p, TOKEN)
                arriving = add(held, _cell(lattice, t - 1, p - 1, state))
                held_grad = token_grad * share(held, arriving)
                emission_grad[t - 1, tokens[p - 1]] += token_grad
                lattice_grad[t - 1, p, TOKEN] += held_grad
                lattice_grad[t - 1, p - 1, state] += token_grad - held_grad


@inline
def _cells(lattice: ndarray, t: int, p: int) -> tuple[Wide, Wide]:
    return _cell(lattice, t, p, BLANK), _cell(lattice, t, p, EITHER)


@inline
def _step(
    held: Wide,
    emission: Wide,
    before: tuple[Wide, Wide],
    after: tuple[Wide, Wide],
    repeats_left: bool,
    repeats_right: bool,
) -> tuple[Wide, Wide, Wide]:
    """Give a new token one more frame: paths that arrive, hold, and end."""
    arriving = add(held, before[0] if repeats_left else before[1])
    holding = normalize(multiply(arriving, emission))
    ending = multiply(holding, after[0] if repeats_right else after[1])
    return arriving, holding, ending


@inline
def _zeros(size: int) -> tuple[ndarray, ndarray]:
    return np.full(size, ZERO[0]), np.full(size, ZERO[1])


@inline
def _joined(lattices: ndarray, t: int, rest: int, gap: Gap, state: int) -> Wide:
    """Paths that skip the gap, and start the token after it at frame t + 1."""
    before = _cell(lattices[0], t, gap[0], state)
    return multiply(before, _cell(lattices[1], rest, gap[1], TOKEN))


@kernel
def fill_gap(
    emissions: ndarray,
    tokens: ndarray,
    blank: int,
    gap: Gap,
    lattices: ndarray,
    totals: ndarray,
) -> None:
    """Write the likelihood with each token in the gap to `totals` [pair, V].

    The blank's column gets the likelihood with the gap left empty.
    """
    p, q = gap
    frames, _, size = emissions.shape
    prefix, suffix = lattices[0], lattices[1]
    left, right = _neighbours(tokens, p, q)
    held, held_exp = _zeros(size)
    total, total_exp = _zeros(size)
    for t in range(p, frames - q):
        before, after = _cells(prefix, t, p), _cells(suffix, frames - t - 1, q)
        for v in range(size):
            _, holding, ending = _step(
                (held[v], held_exp[v]),
                _emission(emissions, t, v),
                before,
                after,
                v == left,
                v == right,
            )
            held[v], held_exp[v] = holding
            total[v], total_exp[v] = add((total[v], total_exp[v]), ending)
    for v in range(size):
        totals[0, v], totals[1, v] = total[v], total_exp[v]

    state = _state_before(tokens, p, len(tokens) - q)
    empty = ZERO
    for t in range(p, frames - q + 1):
        empty = add(empty, _joined(lattices, t, frames - t, gap, state))
    totals[0, blank], totals[1, blank] = empty


@kernel
def gap_backward(
    emissions: ndarray,
    tokens: ndarray,
    blank: int,
    gap: Gap,
    lattices: ndarray,
    totals: ndarray,
    totals_grad: ndarray,
    lattice_grads: ndarray,
    emission_grad: ndarray,
) -> None:
    """Add the gradient of `fill_gap` to the lattices' and the emissions'."""
    p, q = gap
    frames, _, size = emissions.shape
    prefix, suffix = lattices[0], lattices[1]
    left, right = _neighbours(tokens, p, q)

    state = _state_before(tokens, p, len(tokens) - q)
    empty = totals[0, blank], totals[1, blank]
    for t in range(p, frames - q + 1):
        paths = _joined(lattices, t, frames - t, gap, state)
        grad = totals_grad[blank] * share(paths, empty)
        lattice_grads[0, t, p, state] += grad
        lattice_grads[1, frames - t, q, TOKEN] += grad

    # Recomputing one gap at a time keeps memory free of a T * S * V term.
    held, held_exp = _zeros(size)
    held_share = np.empty((frames, size))
    ending_grad = np.empty((frames, size))
    weights, total_exp = totals_grad / totals[0], totals[1].copy()
    weights[blank] = 0.0
    for t in range(p, frames - q):
        before, after = _cells(prefix, t, p), _cells(suffix, frames - t - 1, q)
        for v in range(size):
            previous = held[v], held_exp[v]
            arriving, holding, ending = _step(
                previous,
                _emission(emissions, t, v),
                before,
                after,
                v == left,
                v == right,
            )
            held[v], held_exp[v] = holding
            held_share[t, v] = share(previous, arriving)
            ending_grad[t, v] = weights[v] * share(ending, (1.0, total_exp[v]))

    held_grad = np.zeros(size)
    for t in range(frames - q - 1, p - 1, -1):
        entering = entering_repeat = leaving = leaving_repeat = 0.0
        for v in range(size):
            grad = held_grad[v] + ending_grad[t, v]
            emission_grad[t, v] += grad
            held_grad[v] = grad * held_share[t, v]
            entered = grad - held_grad[v]
            entering += entered
            entering_repeat += entered if v == left else 0.0
            leaving += ending_grad[t, v]
        if q:
            leaving_repeat = ending_grad[t, right]
        rest = frames - t - 1
        lattice_grads[0, t, p, BLANK] += entering_repeat
        lattice_grads[0, t, p, EITHER] += entering - entering_repeat
        lattice_grads[1, rest, q, BLANK] += leaving_repeat
        lattice_grads[1, rest, q, EITHER] += leaving - leaving_repeat
