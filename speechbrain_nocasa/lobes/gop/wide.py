"""Probabilities of unlimited range for numba, as (mantissa, exponent) pairs.

A pair stands for ``mantissa * 2**exponent``, with a whole number held in a
float as the exponent. Unlike logs, pairs add without exp or log, so loops over
them compile to SIMD. Unlike rescaled floats, neighbours may differ by any
factor, which they do when emissions are peaked or the prompt is wrong.
"""

import math

import numpy as np
from numba import njit

from .limits import LOG_ZERO, LOWEST_EMISSION

Wide = tuple[float, float]

LOG_2 = math.log(2)
ZERO = (1.0, float(round(LOG_ZERO / LOG_2)))
ONE = (1.0, 0.0)

# The layout of a float64.
_MANTISSA_BITS = 52
_MANTISSA_MASK = (1 << _MANTISSA_BITS) - 1
_BITS_OF_ONE = 1023 << _MANTISSA_BITS
_BITS_OF_2_TO_52 = (1023 + 52) << _MANTISSA_BITS
# Adding this to a small whole number leaves its biased value in the low bits.
_BIAS = 2.0**52 + 1023
# Too small to change a sum, too large to lead to slow subnormal floats.
_NEGLIGIBLE = -200.0
_TAYLOR = tuple(math.sqrt(2) / math.factorial(n) for n in range(12, -1, -1))

inline = njit(fastmath=True, error_model="numpy", forceinline=True)


@inline
def _power_of_two(exponent: float) -> float:
    biased = np.float64(max(exponent, _NEGLIGIBLE) + _BIAS).view(np.int64)
    return np.int64(biased << _MANTISSA_BITS).view(np.float64)


@inline
def normalize(x: Wide) -> Wide:
    """Bring a mantissa, which sums and products only grow, back to [1, 2)."""
    bits = np.float64(x[0]).view(np.int64)
    mantissa = np.int64(bits & _MANTISSA_MASK | _BITS_OF_ONE).view(np.float64)
    biased = np.int64(bits >> _MANTISSA_BITS | _BITS_OF_2_TO_52)
    return mantissa, x[1] + (biased.view(np.float64) - _BIAS)


@inline
def add(x: Wide, y: Wide) -> Wide:
    """Return x + y."""
    top = max(x[1], y[1])
    total = x[0] * _power_of_two(x[1] - top) + y[0] * _power_of_two(y[1] - top)
    return total, top


@inline
def multiply(x: Wide, y: Wide) -> Wide:
    """Return x * y."""
    return x[0] * y[0], x[1] + y[1]


@inline
def share(part: Wide, whole: Wide) -> float:
    """Return part / whole as a plain float."""
    return part[0] * _power_of_two(part[1] - whole[1]) / whole[0]


@inline
def _exp(small: float) -> float:
    """Taylor's series about log(2) / 2, since a call to exp would stop SIMD."""
    total, step = 0.0, small - LOG_2 / 2
    for coefficient in _TAYLOR:
        total = total * step + coefficient
    return total


@njit(error_model="numpy")
def from_logs(log_probs: np.ndarray, pairs: np.ndarray) -> None:
    """Write exp(log_probs) [T, V] to `pairs` [T, pair, V]."""
    for t in range(len(log_probs)):
        for v in range(log_probs.shape[1]):
            log: float = np.float64(log_probs[t, v])
            log = log if log > LOWEST_EMISSION else ZERO[1] * LOG_2
            exponent = np.floor(log * (1 / LOG_2))
            pairs[t, 0, v] = _exp(log - exponent * LOG_2)
            pairs[t, 1, v] = exponent


def to_log(pairs: np.ndarray, axis: int) -> np.ndarray:
    """Return the logs of an array that holds its pairs along `axis`."""
    mantissa, exponent = np.moveaxis(pairs, axis, 0)
    return np.log(mantissa) + exponent * LOG_2
