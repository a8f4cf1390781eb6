"""Guesses a word's phones by an n-gram model of letters with their phones.

This is the joint-sequence model of Bisani and Ney (2008), read from the end of
the word, since in English the ending decides the stress and so the vowels.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

SHIPPED = Path(__file__).with_name("cmudict.ngrams.npz")
# The token at both edges of a word.
EDGE = "#"
# Costs are negative log probabilities, stored in steps of this size.
COST_STEP = 0.125
_BEAM, _BEAM_COST = 40, 10.0
# For each main stress more or less than one.
_STRESS_COST = 3.0


class NGrams(NamedTuple):
    """A tree of n-grams, with its nodes in breadth-first order.

    Attributes
    ----------
    graphones : numpy.ndarray
        Each token as a letter and its phones, such as "x K S". `EDGE` is first.
    children, backoffs : numpy.ndarray
        For each node, how many tokens follow it, and the cost of any other.
    tokens, costs : numpy.ndarray
        For each node but the root, its last token and the cost of that.
    order : numpy.ndarray
        The length of the longest n-grams.
    """

    graphones: np.ndarray
    children: np.ndarray
    backoffs: np.ndarray
    tokens: np.ndarray
    costs: np.ndarray
    order: np.ndarray


class Guesser:
    """Finds the likeliest pronunciations of a spelling.

    Example
    -------
    >>> next(iter(shipped_guesser().guess("phlump")))
    'F L AH1 M P'
    """

    def __init__(self, ngrams: NGrams) -> None:
        graphones = [graphone.split() for graphone in ngrams.graphones.tolist()]
        letters = np.array([letter for letter, *_ in graphones])
        self._tokens = {c: np.flatnonzero(letters == c) for c in letters}
        self._phones = [phones for _, *phones in graphones]
        self._stresses = np.strings.count(ngrams.graphones, "1")
        self._order = int(ngrams.order)
        parents = np.arange(len(ngrams.children)).repeat(ngrams.children)
        # The extra last node stands for all n-grams that were never seen.
        keys = parents * len(graphones) + ngrams.tokens
        self._keys = np.r_[-1, keys, np.iinfo(keys.dtype).max]
        self._costs = np.r_[0, ngrams.costs * COST_STEP, np.inf]
        self._backoffs = np.r_[ngrams.backoffs * COST_STEP, 0]

    def guess(self, word: str) -> dict[str, float]:
        """Return a lower-case word's pronunciations and their probabilities."""
        # A row for each hypothesis: the nodes of its last 0, 1, 2... tokens.
        states = np.full((1, self._order), len(self._keys) - 1)
        states[0, :2] = 0, 1
        costs, stresses = np.zeros(1), np.zeros(1, int)
        paths = np.zeros((1, 0), int)
        for letter in *reversed(word), EDGE:
            tokens = self._tokens[letter]
            nodes, steps = self._follow(states, tokens)
            counts = stresses[:, None] + self._stresses[tokens]
            costs = costs[:, None] + steps
            least = 0 if letter != EDGE else -1
            ranks = costs + _STRESS_COST * abs((counts - 1).clip(least))
            best = ranks.argsort(None)[:_BEAM]
            best = best[ranks.flat[best] < ranks.min() + _BEAM_COST]
            rows, columns = kept = np.divmod(best, len(tokens))
            states = np.zeros((len(best), self._order), int)
            states[:, 1:] = nodes[rows, :-1, columns]
            costs, stresses = costs[kept], counts[kept]
            paths = np.column_stack([tokens[columns], paths[rows]])
        weights = np.exp(ranks.min() - ranks[kept])
        found: dict[str, float] = {}
        for path, chance in zip(paths, weights / weights.sum(), strict=True):
            said = " ".join(p for token in path for p in self._phones[token])
            found[said] = found.get(said, 0) + float(chance)
        return found

    def _follow(
        self, states: np.ndarray, tokens: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the nodes that each token leads to, and what it costs."""
        keys = states[:, :, None] * len(self._phones) + tokens
        nodes = self._keys.searchsorted(keys)
        nodes[self._keys[nodes] != keys] = len(self._keys) - 1
        own = self._backoffs[states]
        longer = own.sum(1, keepdims=True) - own.cumsum(1)
        # The model is interpolated, so the longest n-gram seen is the cheapest.
        return nodes, (self._costs[nodes] + longer[:, :, None]).min(1)


@cache
def shipped_guesser() -> Guesser:
    """Return the model that `train_guesser` made from the whole dictionary."""
    with np.load(SHIPPED) as arrays:
        return Guesser(NGrams(**arrays))
