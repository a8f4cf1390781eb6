"""The cheapest way through a prompt, for a reader who may skip and go back.

Junction j lies before word j. A path waits at a junction, says the word after
it, or jumps to another. Only a band of words around the reader is searched, so
time and memory are linear in the length of the recording.
"""

from typing import NamedTuple

import numpy as np

from ..lobes.gop.compiling import Kernel

WORDS_BEHIND, WORDS_AHEAD = 64, 192
# In nats: for a jump, and for each unit that it passes.
_SKIP, _SKIP_UNIT = 8.0, 1.0
_RETURN, _RETURN_UNIT = 3.0, 0.2
# For each frame inside a word, so that it does not reach into other speech.
_STRETCH = 0.02


class Graph(NamedTuple):
    """A prompt in flat arrays.

    Attributes
    ----------
    tokens : numpy.ndarray
        Every variant of every word, in a row.
    variant_starts, word_starts : numpy.ndarray
        Where each variant starts among the tokens, and each word among the
        variants. Both end with the total.
    """

    tokens: np.ndarray
    variant_starts: np.ndarray
    word_starts: np.ndarray


@Kernel
def cheapest_path(
    costs: np.ndarray,
    waiting: np.ndarray,
    graph: Graph,
    between: float,
    around: float,
    stopping: float,
) -> tuple[float, list[tuple[int, int, int, int]]]:
    """Return its cost, and its words as (word, variant, first frame, end).

    Arguments
    ---------
    costs : numpy.ndarray
        [T, V] the cost of taking a frame for a token.
    waiting : numpy.ndarray
        [T] the cost of taking it for none.
    graph : Graph
        The prompt.
    between, around : float
        The share of `waiting` that is paid between words, and before the first
        or after the last.
    stopping : float
        The most that it costs to stop early, however much is left.
    """
    tokens, variant_starts, word_starts = graph
    frames, words = len(costs), len(word_starts) - 1
    firsts = word_starts[:-1]
    sizes = variant_starts[firsts + 1] - variant_starts[firsts]
    band = min(words, WORDS_BEHIND + WORDS_AHEAD)

    shares = np.full(words + 1, between)
    shares[0] = shares[words] = around

    token_cost = np.full(len(tokens), np.inf)
    token_entry = np.zeros(len(tokens), np.int32)
    junction = np.full(words + 1, np.inf)
    junction[0] = 0.0
    # How each junction of the band was reached after each frame.
    lows = np.zeros(frames + 1, np.int64)
    source = np.zeros((frames + 1, band + 1), np.int16)
    entry = np.full((frames + 1, band + 1), -1, np.int32)
    variant = np.zeros((frames + 1, band + 1), np.int16)
    _jump(junction[: band + 1], sizes[:band], source[0])

    for t in range(frames):
        old = lows[t]
        reader = old + np.argmin(junction[old : old + band + 1])
        low = lows[t + 1] = min(max(reader - WORDS_BEHIND, 0), words - band)
        # Forget what the band has left behind, or has drawn back from.
        for w in range(min(old, low + band), max(low, old + band)):
            if w < low or w >= low + band:
                junction[w if w < low else w + 1] = np.inf
                first, stop = variant_starts[word_starts[w : w + 2]]
                token_cost[first:stop] = np.inf

        junction[low + band] += shares[low + band] * waiting[t]
        for w in range(low + band - 1, low - 1, -1):
            for v in range(word_starts[w], word_starts[w + 1]):
                first, last = variant_starts[v], variant_starts[v + 1] - 1
                for s in range(last, first - 1, -1):
                    cost = costs[t, tokens[s]]
                    enter = (
                        token_cost[s - 1] if s > first else junction[w]
                    ) + cost
                    stay = (
                        min(cost, waiting[t] + _STRETCH) if s < last else cost
                    )
                    # A word does not begin in the like end of the one before.
                    token_cost[s] += max(stay, waiting[t] * (s == first))
                    if enter < token_cost[s]:
                        token_cost[s] = enter
                        token_entry[s] = token_entry[s - 1] if s > first else t
                if token_cost[last] < junction[w + 1]:
                    junction[w + 1] = token_cost[last]
                    entry[t + 1, w + 1 - low] = token_entry[last]
                    variant[t + 1, w + 1 - low] = v - word_starts[w]
            junction[w] += shares[w] * waiting[t]
        _jump(junction[low : low + band + 1], sizes[low:], source[t + 1])

    path = []
    t, j = frames, lows[frames] + band
    total = junction[j]
    reader = lows[t] + int(np.argmin(junction[lows[t] : j + 1]))
    if junction[reader] + stopping < total:
        j, total = reader, junction[reader] + stopping
    while t > 0:
        place = source[t, j - lows[t]]
        j = lows[t] + place
        if entry[t, place] < 0:
            t -= 1
        else:
            j -= 1
            start = int(entry[t, place])
            path.append((int(j), int(variant[t, place]), start, t))
            t = start
    return total, path[::-1]


@Kernel
def _jump(junction: np.ndarray, sizes: np.ndarray, source: np.ndarray) -> None:
    """Lower each junction's cost by the best jump to it, noting from where."""
    before = junction.copy()
    source[:] = np.arange(len(junction))
    for step, opening, per_unit in (
        (1, _SKIP, _SKIP_UNIT),
        (-1, _RETURN, _RETURN_UNIT),
    ):
        cost, origin = np.inf, 0
        for i in range(1, len(junction)):
            j = i if step > 0 else len(junction) - 1 - i
            if before[j - step] + opening < cost:
                cost, origin = before[j - step] + opening, j - step
            cost += per_unit * sizes[min(j, j - step)]
            if cost < junction[j]:
                junction[j], source[j] = cost, origin
