import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from speechbrain_nocasa.brains.arbitration import LabelledWord, fit_arbiter
from speechbrain_nocasa.brains.planting import near_misses, with_prompt
from speechbrain_nocasa.brains.targets import make_target
from speechbrain_nocasa.corpus.rated_sentences import SCORE_KEYS, RatedSentence
from speechbrain_nocasa.lobes.scorers.arbiter import (
    CLIP_CUES,
    WORD_PHONE_CUES,
    Arbiter,
    WordCases,
)
from speechbrain_nocasa.scale import SENTENCE_SCORES

SENTENCE = RatedSentence(
    *["", "", "", "NOT LITTLE", "", "", "train"],
    phones=[["N", "AH", "T"], ["L", "IH", "T", "L"]],
    ratings=dict.fromkeys(SCORE_KEYS, [10, 3])
    | dict.fromkeys(SENTENCE_SCORES, [6])
    | {"phone": [2, 1.6, 2, 2, 0, 2, 2]},
    experts={"total": [[6, 6, 9]]},
)


def test_marks_carry_over_to_the_dictionarys_phones():
    target = make_target(SENTENCE, expert_share=0.5)
    words = [word.respelt(word.nearest_accepted) for word in target.words]
    assert [" ".join(word.phones) for word in words] == [
        "N AA T",
        "L IH T AH L",
    ]
    assert [*words[0].marks, *words[1].marks] == pytest.approx(
        [2, 1.6, 2, 2, 0, 2, 1.5, 2]
    )
    assert [n for n, token in enumerate(target.spoken) if token == -1] == [4]
    assert target.sentence.tolist() == [6.5, 6, 6, 6]


def test_a_changed_prompt_is_labelled_by_how_much_of_it_was_not_said():
    target = make_target(SENTENCE)
    near, other = (
        with_prompt(target, {0: (*phones.split(),)})
        for phones in ("L AH T", "SH IY P")
    )
    assert near.words[0].marks[0] < 1 and near.words[0].marks[1:] == [1.6, 2]
    assert other.words[0].marks == [0, 0, 0]
    assert other.words[0].scores[0] < near.words[0].scores[0] < 7
    assert near.words[1] is target.words[1]
    assert other.sentence[0] < near.sentence[0] < 6
    assert np.isnan(near.sentence[SENTENCE_SCORES.index("fluency")])


@given(st.integers(0, 10**6))
def test_a_planted_mistake_is_in_a_well_said_word_and_is_no_accent(seed):
    target = make_target(SENTENCE)
    changes = near_misses(target, 1.0, [("N", "AO", "T")], random.Random(seed))
    assert changes.keys() <= {0}
    for phones in changes.values():
        assert phones not in [
            ("N", "AA", "T"),
            ("N", "AO", "T"),
            ("N", "AH", "T"),
        ]


def test_the_arbiter_learns_which_confusion_is_a_mistake():
    def case(heard):
        edits = torch.full((1, 40), -9.0).index_fill(
            1, torch.tensor(heard), 5.0
        )
        cues = torch.zeros(1, WORD_PHONE_CUES)
        return WordCases(torch.tensor([1]), cues, edits, torch.zeros(CLIP_CUES))

    words = [
        LabelledWord(case(2), torch.tensor([2.0]), 10.0, "accent"),
        LabelledWord(case(3), torch.tensor([0.0]), 3.0, "mistake"),
    ]
    torch.manual_seed(0)
    arbiter = Arbiter(40, 8, dropout=0.0)
    fit_arbiter(arbiter, words, {"accent": 1, "mistake": 1}, steps=120)
    both = WordCases(*map(torch.stack, zip(case(2), case(3), strict=True)))
    phones, scores = (odds.sigmoid().flatten() for odds in arbiter(both))
    assert phones.tolist() == pytest.approx([1, 0], abs=0.1)
    assert scores.tolist() == pytest.approx([1, 0.3], abs=0.1)
