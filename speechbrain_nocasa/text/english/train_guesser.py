"""Train the model that guesses pronunciations, on the bundled dictionary.

python -m speechbrain_nocasa.text.english.train_guesser
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .arpabet import unstressed
from .graphemes import align
from .guesser import COST_STEP, EDGE, SHIPPED, NGrams
from .lexicon import dictionary

_ORDER = 6
# Rarer graphones are mostly faults of the dictionary, or of its alignment.
_LEAST_GRAPHONE_COUNT = 8
# Contexts that are rarer add more to the file than to its accuracy.
_LEAST_CONTEXT_COUNT = 2


def train(entries: Mapping[str, str]) -> NGrams:
    """Return the model of a dictionary, whose keys are like "read(2)"."""
    return count_ngrams([*aligned_words(entries)])


def aligned_words(entries: Mapping[str, str]) -> Iterator[list[str]]:
    """Give each pronunciation as graphones: a letter with its phones each."""
    for key, said in entries.items():
        word = key.partition("(")[0]
        if not re.fullmatch("[a-z']+", word):
            continue
        phones, graphones = iter(said.split()), [""]
        for letters, own in align(word, unstressed(said.split())):
            graphones += letters[:1]
            graphones[-1] += "".join(f" {next(phones)}" for _ in own)
            graphones += letters[1:]
        if graphones[1:] and not graphones[0]:
            yield graphones[1:]


def count_ngrams(words: Sequence[Sequence[str]]) -> NGrams:
    """Estimate the n-grams, with interpolated Kneser-Ney smoothing."""
    seen = Counter(graphone for word in words for graphone in word)
    common = sorted(g for g in seen if seen[g] >= _LEAST_GRAPHONE_COUNT)
    ids = {graphone: n for n, graphone in enumerate([EDGE, *common])}
    rows = [
        [0, *(ids[graphone] for graphone in reversed(word)), 0]
        for word in words
        if all(graphone in ids for graphone in word)
    ]
    text = np.concatenate(rows)
    depths = np.concatenate([np.arange(len(row)) for row in rows])

    # The node of the n-gram that ends at each place, one order after another.
    ending, size = np.zeros_like(text), 1
    levels = []
    for order in range(_ORDER):
        places = np.flatnonzero(depths >= order)
        keys, first, inverse, counts = np.unique(
            ending[places - 1] * len(ids) + text[places], True, True, True
        )
        opens_word = (depths[places[first]] == order) & (order > 0)
        is_raw = opens_word | (order == _ORDER - 1)
        levels.append((keys, ending[places[first]], counts, is_raw))
        ending[places] = size + inverse
        size += len(keys)
    keys, shorter, counts, is_raw = map(
        np.concatenate, zip(*levels, strict=True)
    )
    parents, tokens = np.divmod(keys, len(ids))
    # A shorter n-gram counts once for each token that was seen before it.
    kinds = np.where(is_raw, counts, np.bincount(shorter, minlength=size)[1:])
    totals = np.bincount(parents, kinds, size).clip(1)

    chances, backoffs = np.full(size, 1 / len(ids)), np.ones(size)
    edges = np.cumsum([len(level[0]) for level in levels])
    for own in np.split(np.arange(size - 1), edges[:-1]):
        above, discounts = parents[own], _discounts(kinds[own])
        backoffs[above] = np.bincount(above, discounts)[above] / totals[above]
        chances[own + 1] = (kinds[own] - discounts) / totals[above]
        chances[own + 1] += backoffs[above] * chances[shorter[own]]

    is_context = np.r_[True, counts >= _LEAST_CONTEXT_COUNT]
    kept = np.r_[True, is_context[parents]]
    children = np.bincount(parents, minlength=size) * is_context
    return NGrams(
        np.array([*ids]),
        children[kept].astype(np.uint16),
        _costs(np.where(is_context, backoffs, 1)[kept]),
        tokens[kept[1:]].astype(np.uint16),
        _costs(chances[kept][1:]),
        np.array(_ORDER),
    )


def _discounts(counts: np.ndarray) -> np.ndarray:
    """Return Chen and Goodman's discount for each count of one order."""
    often = np.bincount(counts, minlength=5)[1:5] + 1
    times = np.arange(1, 4)
    share = often[0] / (often[0] + 2 * often[1])
    discounts = times - (times + 1) * share * often[1:] / often[:-1]
    return discounts.clip(0.1)[counts.clip(max=3) - 1]


def _costs(chances: np.ndarray) -> np.ndarray:
    return (-np.log(chances) / COST_STEP).round().clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    np.savez_compressed(SHIPPED, **train(dictionary())._asdict())
