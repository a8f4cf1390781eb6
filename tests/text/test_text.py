import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import write_backbone

from speechbrain_nocasa import InputError
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.scale import Scale
from speechbrain_nocasa.text.vocabulary import Vocabulary


def spell(units, prompt):
    """The tokens of a prompt, written out with | between words."""
    vocabulary = Vocabulary({u: i for i, u in enumerate(units, 2)}, 0, 1)
    return [["", "|", *units][token] for token in vocabulary.encode(prompt)]


@pytest.mark.parametrize(
    "units, prompt, expected",
    [
        ("ABCDINOST'", "  “Don’t,”  Bob\tsaid… 'no'!", "DON'T|BOB|SAID|NO"),
        ("dnot", "don't", "dont"),
        ("ab.-", "a-b.", "a|b"),
        ("blå", unicodedata.normalize("NFD", "BLÅ"), "blå"),
        ("AMS", "Maß", "MASS"),
        ("ab", "a\u00adb", "ab"),
        ("கலோ்", "கோல்", "கோல்"),
        ("ae\u0301", "é", "e\u0301"),
    ],
)
def test_prompts_are_spelt_in_the_models_letters(units, prompt, expected):
    assert "".join(spell(list(units), prompt)) == expected


def test_the_longest_phone_wins():
    assert spell(["t", "ʃ", "tʃ", "i", "i:"], "tʃi:t") == ["tʃ", "i:", "t"]


@pytest.mark.parametrize(
    "prompt, message",
    [
        ("a $5", r"'\$', '5'"),
        ("a & b", "'&'"),
        ("å", "'å'"),
        (" ?! ", "no letters"),
        ("a" * 15001, "limit is 15000"),
    ],
)
def test_what_cannot_be_spelt_is_named(prompt, message):
    with pytest.raises(InputError, match=message):
        spell(list("ab"), prompt)


@given(st.text(st.sampled_from("abAB -'’,") | st.characters(), max_size=12))
def test_no_letter_or_digit_is_dropped_in_silence(prompt):
    try:
        spelt = "".join(spell(list("ab"), prompt))
    except InputError:
        return
    assert (
        spelt.replace("|", "") == "".join(filter(str.isalnum, prompt)).lower()
    )
    assert all(spelt.split("|"))


def test_each_backbone_has_its_own_case_and_blank(backbones):
    english = Backbone(backbones["english"]).vocabulary
    assert (english.blank, english.alternatives) == (0, list(range(4, 32)))
    assert english.encode("a B") == [6, 4, 7]
    norwegian = Backbone(backbones["norwegian"]).vocabulary
    assert (norwegian.blank, norwegian.alternatives) == (31, list(range(30)))
    assert norwegian.encode("a Å") == [1, 0, 27]


def test_scales_of_numbers_and_of_names():
    assert [Scale([0, 0.5, 2]).rank(c) for c in ("0", "0,5", "2.0")] == [
        0,
        1,
        2,
    ]
    assert Scale([6, 4, 1]).values == [6, 4, 1]
    assert Scale(["poor", "Good"]).rank("GOOD") == 1
    with pytest.raises(InputError, match="'3' is not on the scale"):
        Scale([1, 2]).rank("3")


@pytest.mark.parametrize(
    "levels", [5, "abc", [1], [1, 1.0], [1, 3, 2], [1, "a"], [False, True]]
)
def test_bad_scales_are_refused(levels):
    with pytest.raises(InputError, match="scale"):
        Scale(levels)


def test_a_backbone_over_phones_needs_no_phonemizer(tmp_path):
    write_backbone(tmp_path)
    for name in "tokenizer_config.json", "added_tokens.json":
        (tmp_path / name).unlink(missing_ok=True)
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "t", "tʃ", "iː"]
    (tmp_path / "vocab.json").write_text(
        json.dumps({t: i for i, t in enumerate(tokens)})
    )
    config = {
        "tokenizer_class": "Wav2Vec2PhonemeCTCTokenizer",
        "do_phonemize": True,
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    assert Backbone(tmp_path).vocabulary.encode("tʃ iː t") == [5, 6, 4]
