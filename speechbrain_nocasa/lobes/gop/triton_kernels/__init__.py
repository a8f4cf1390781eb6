"""The GOP recurrences and their gradients, in Triton, on float64 logs.

They follow `numba_kernels`. Side 0 reads frames and tokens forwards, and side 1
backwards. A lane never reads what another writes in the same launch, and every
gradient is added atomically, so there is no barrier to get wrong.

A PyTorch operation takes longer to launch than these take to run, so they also
do the checks and the masking that `masking` does for the other backends.

log_probs  [B, T, V]
counts     [B, 2], frames and tokens, both -1 in a clip that cannot be scored
lattices   [B, side, state, T + 1, S + 1]
totals     [B, S or 2S + 1, V], the gaps that replace a token and then those
           between two. The blank's column is the gap left empty.
"""

from .gaps import score_gaps
from .lattices import fill_lattices, lattices_backward
from .steps import LETTERS

__all__ = ["LETTERS", "fill_lattices", "lattices_backward", "score_gaps"]
