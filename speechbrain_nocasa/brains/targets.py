"""The prompts and labels that a multi-level scorer is shown for a sentence."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from ..corpus.rated_sentences import PHONE, WORD_KEYS, RatedSentence
from ..scale import SENTENCE_SCORES, WORD_SCORES
from ..text.english.arpabet import ARPABET, unstressed
from ..text.english.lexicon import look_up

# The experts' usual accuracy for a word with a wrong phone.
_PLANTED_WORD = 3.0
_SURE_PHONE = 1.1


class Target(NamedTuple):
    """One sentence's prompt and labels. NaN is a label that is not known.

    Attributes
    ----------
    prompt : list
        Each word's tokens.
    spoken : torch.Tensor
        [S] the tokens that were said, with -1 where that is in doubt.
    phones, words, sentence : torch.Tensor
        Laid out as in `Rated`.
    """

    prompt: list[list[int]]
    spoken: Tensor
    phones: Tensor
    words: Tensor
    sentence: Tensor


def make_target(
    sentence: RatedSentence,
    dictionary_prob: float = 0.0,
    expert_share: float = 0.0,
) -> Target:
    """Return a sentence's target, drawing from PyTorch's generator.

    Arguments
    ---------
    sentence : RatedSentence
        What was rated.
    dictionary_prob : float
        The chance that a word gets the dictionary's phones, which users'
        prompts will have, in place of the corpus's.
    expert_share : float
        How far a label moves from the rating to the mean of all experts.
    """
    prompt, marks, ratings = [], [], iter(sentence.ratings[PHONE])
    for text, phones in zip(
        sentence.text.split(), sentence.phones, strict=True
    ):
        own = [next(ratings) for _ in phones]
        if torch.rand(()) < dictionary_prob:
            phones, own = _in_dictionary(text, phones, own)
        prompt.append([ARPABET.units[phone] for phone in phones])
        marks += own
    labels = torch.tensor(marks, dtype=torch.float)
    spoken = torch.tensor([token for word in prompt for token in word])
    return Target(
        prompt,
        spoken.where(labels >= _SURE_PHONE, -1),
        labels,
        _labels(sentence, WORD_KEYS, expert_share),
        _labels(sentence, SENTENCE_SCORES, expert_share)[0],
    )


def plant_mistake(clean: Target) -> Target:
    """Change one phone of the prompt, with synthetic labels for the mistake."""
    target = deepcopy(clean)
    places = [
        (w, i) for w, word in enumerate(target.prompt) for i in range(len(word))
    ]
    place = int(torch.randint(len(places), ()))
    word, index = places[place]
    others = [t for t in ARPABET.names if t != target.prompt[word][index]]
    target.prompt[word][index] = others[int(torch.randint(len(others), ()))]
    target.phones[place] = 0.0
    target.words[word] = torch.nan
    target.words[word, WORD_SCORES.index("accuracy")] = _PLANTED_WORD
    target.sentence[:] = torch.nan
    return target


def _labels(
    sentence: RatedSentence, keys: tuple[str, ...], expert_share: float
) -> Tensor:
    columns = []
    for key in keys:
        rating = np.array(sentence.ratings[key], float)
        means = [*map(np.mean, sentence.experts.get(key, []))] or rating
        columns.append(rating + expert_share * (means - rating))
    return torch.tensor(np.stack(columns, 1), dtype=torch.float)


def _in_dictionary(
    text: str, phones: list[str], marks: list[float]
) -> tuple[list[str], list[float]]:
    """Return the dictionary's nearest phones, with the marks carried over."""
    variants = [*map(list, map(unstressed, look_up(text.lower())))] or [phones]
    nearest = min(variants, key=lambda v: Levenshtein.distance(v, phones))
    carried = [sum(marks) / len(marks)] * len(nearest)
    for edit in Levenshtein.opcodes(phones, nearest):
        if edit.tag in ("equal", "replace"):
            own = marks[edit.src_start : edit.src_end]
            carried[edit.dest_start : edit.dest_end] = own
    return nearest, carried
