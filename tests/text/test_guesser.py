from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechbrain_nocasa.text.english import lexicon
from speechbrain_nocasa.text.english.arpabet import ARPABET, IPA
from speechbrain_nocasa.text.english.guesser import COST_STEP, Guesser
from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.english.train_guesser import train
from speechbrain_nocasa.text.phonemes import ipa_converter

# A language in which C is soft before I, and an E at the end lengthens an A.
VOWELS = {"a": "AE1", "i": "IH1", "a_e": "EY1", "i_e": "AY1"}
TOY = {
    f"{onset}{vowel[0]}{coda}{vowel[2:]}": " ".join(
        [
            onset.upper().replace("C", "S" if vowel[0] == "i" else "K"),
            VOWELS[vowel],
            coda.upper(),
        ]
    )
    for onset, vowel, coda in product("bcdflmnpt", VOWELS, "bdflmnpt")
}


@pytest.mark.parametrize(
    "word, phones",
    [
        ("xylem", "Z AY L AH M"),
        ("phloem", "F L OW AH M"),
        ("Gruffalo", "G R AH F AH L OW"),
        ("Quidditch", "K W IH D IH CH"),
        ("Priyanka", "P R IY Y AA NG K AH"),
        ("vapourised", "V EY P ER AY Z D"),
        ("zorp", "Z AO P"),
    ],
)
def test_a_word_that_the_dictionary_lacks_may_be_said_rightly(word, phones):
    [read] = EnglishReader().read(word)
    assert read.guessed and not read.stresses
    assert phones.split() in map(ARPABET.decode, read.variants)


def test_a_guess_does_not_excuse_a_dropped_ending():
    variants = map(ARPABET.decode, EnglishReader().read("blimt")[0].variants)
    assert {(phones[0], phones[-1]) for phones in variants} == {("B", "T")}


def test_training_learns_spelling_rules_for_new_words():
    hidden = "cit", "cate", "cime", "cap", "bafe"
    model = Guesser(train({w: p for w, p in TOY.items() if w not in hidden}))
    for word in hidden:
        chances = model.guess(word)
        assert max(chances, key=chances.get) == TOY[word]


def test_what_may_follow_a_context_sums_to_one():
    ngrams = train(TOY)
    model, tokens = Guesser(ngrams), np.arange(len(ngrams.graphones))
    states = np.full((1, ngrams.order), len(ngrams.children))
    states[0, :2] = 0, 1
    for graphone in "e", "t T", "a EY1", "c K":
        nodes, costs = model._follow(states, tokens)
        assert np.exp(-costs).sum() == pytest.approx(1, abs=COST_STEP)
        states[0, 1:] = nodes[0, :-1, ngrams.graphones.tolist().index(graphone)]


@settings(derandomize=True, deadline=None)
@given(st.from_regex(r"[a-z][a-z']{0,15}", fullmatch=True))
def test_any_spelling_has_phones(word):
    variants = lexicon.pronounce(word)
    assert variants and all(variants)
    assert {phone[:2] for phones in variants for phone in phones} <= {*IPA}


def test_what_cannot_be_guessed_stands_for_itself_in_an_error_rate():
    assert ipa_converter("cmudict")("熊") == ["熊"]
    assert ipa_converter("cmudict")("café") == ipa_converter("cmudict")("cafe")
