"""How the recurrences write a probability of zero."""

# A finite stand-in for log 0, far below any real path, and small enough that
# sums of it are still exact in float64.
LOG_ZERO = -(2.0**36)

# An emission below this is a mask (-inf, -1e9, the lowest float), not a value.
LOWEST_EMISSION = -1e6
