"""Mistakes that are put into a training prompt, with synthetic labels."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from ..scale import SENTENCE_SCORES, WORD_SCORES
from ..text.english import confusions
from ..text.english.arpabet import IPA, Phones, is_vowel
from .targets import Target, WordTarget

# By the corpus's rubric, for a word with one wrong phone, and for another word.
_MISPRONOUNCED, _OTHER_WORD = 5.0, 1.0
# That one phone's mark.
_NEAR_MISS = 0.6
_WELL_SAID = 1.6
_CONSONANTS = "T", "D", "S", "Z", "L", "R", "K", "N", "P", "B", "HH"
_KINDS = {
    "near": 0.66,
    "any": 0.08,
    "longer": 0.1,
    "shorter": 0.06,
    "word": 0.1,
}


def with_prompt(target: Target, changes: dict[int, Phones]) -> Target:
    """Return a target with other phones for some words, which were not said."""
    words = [
        _against(word, changes[n]) if n in changes else word
        for n, word in enumerate(target.words)
    ]
    if not (wrong := [words[n].scores[0] for n in changes]):
        return target
    # As experts do, hold one wrong word against more than its share.
    share = (len(wrong) / len(words)) ** 0.7
    lowered = target.sentence - share * (target.sentence - np.mean(wrong)).clip(
        0
    )
    is_moved = np.isin(SENTENCE_SCORES, ("total", "accuracy"))
    return replace(
        target, words=words, sentence=np.where(is_moved, lowered, np.nan)
    )


def near_misses(
    target: Target, rate: float, others: Sequence[Phones], draw: random.Random
) -> dict[int, Phones]:
    """Draw other phones for a share of the well-said words, and at least one.

    Most differ by a sound that learners confuse. Some are one of `others`.
    """
    sound = [
        n
        for n, word in enumerate(target.words)
        if min(word.marks) >= _WELL_SAID and not word.is_weak
    ]
    chosen = [n for n in sound if draw.random() < rate]
    changes = {
        n: _changed(target.words[n].phones, others, draw)
        for n in chosen or draw.sample(sound, min(len(sound), 1))
    }
    return {
        n: p
        for n, p in changes.items()
        if p not in (target.words[n].phones, *target.words[n].accepted)
    }


def _changed(
    phones: Phones, others: Sequence[Phones], draw: random.Random
) -> Phones:
    [kind] = draw.choices([*_KINDS], [*_KINDS.values()])
    place = draw.randrange(len(phones))
    if kind == "word":
        return draw.choice(others)
    if kind == "longer":
        place = draw.choice([0, place, len(phones), len(phones)])
        return *phones[:place], draw.choice(_CONSONANTS), *phones[place:]
    if kind == "shorter" and len(phones) > 2:
        return *phones[:place], *phones[place + 1 :]
    # In a longer word AH is mostly the weak vowel, which fluent speakers vary.
    weak = "AH0" if sum(map(is_vowel, phones)) > 1 else "AH"
    near = confusions.substitutions([p.replace("AH", weak) for p in phones])
    if kind == "any" or not near:
        return *phones[:place], draw.choice([*IPA]), *phones[place + 1 :]
    return tuple(phone[:2] for phone in draw.choice(near))


def _against(word: WordTarget, phones: Phones) -> WordTarget:
    marks, kept = [0.0] * len(phones), 0
    for block in Levenshtein.opcodes(word.phones, phones).as_matching_blocks():
        marks[block.b : block.b + block.size] = word.marks[
            block.a : block.a + block.size
        ]
        kept += block.size
    is_other = 2 * kept < max(len(phones), len(word.phones))
    accuracy = _OTHER_WORD if is_other else _MISPRONOUNCED
    marks = marks if is_other else [mark or _NEAR_MISS for mark in marks]
    scores = np.where(np.array(WORD_SCORES) == "stress", np.nan, accuracy)
    return replace(word, phones=phones, marks=marks, scores=scores)
