import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechbrain_nocasa.text.english.arpabet import ARPABET, IPA
from speechbrain_nocasa.text.english.reader import EnglishReader

READER = EnglishReader()


def letters(text, phones=None):
    [word] = READER.read(text, [phones])
    spans = READER.letters(text, ARPABET.decode(word.variants[0]))
    return " ".join(text[span.start : span.stop] for span in spans)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Think", "Th i n k"),
        ("night", "n igh t"),
        ("MAKE", "M A K"),
        ("box", "b o x x"),
        ("station", "s t a ti o n"),
        ("jumped", "j u m p ed"),
        ("rabbit", "r a bb i t"),
        ("daughter", "d augh t er"),
        ("school", "s ch oo l"),
        ("don’t", "d o n t"),
        ("well-known", "w e ll kn ow n"),
        ("cafe\u0301", "c a f e\u0301"),
        ("BBC", "B B B B C C"),
    ],
)
def test_a_phone_points_at_its_letters(text, expected):
    assert letters(text) == expected


def test_letters_follow_the_accent():
    assert letters("car", "K AA R") == "c a r"
    assert letters("car", "K AA") == "c ar"


@pytest.mark.parametrize(
    "text, phones",
    [
        ("21st", None),
        ("R&B", None),
        ("Mr", None),
        ("Dr", "D AA K T ER"),
        ("Jan", "JH AE N Y UW EH R IY"),
        ("IV", "F AO R"),
        ("熊", "SH UH NG"),
    ],
)
def test_what_is_not_spelled_out_has_no_letters(text, phones):
    assert letters(text, phones) == ""


@given(
    st.text("aeghtxİé\u0301'-", max_size=8),
    st.lists(st.sampled_from([*IPA]), max_size=6),
)
def test_letters_are_in_order_and_inside_the_word(text, phones):
    spans = READER.letters(text, phones)
    assert len(spans) in (0, len(phones))
    assert all(span and span.stop <= len(text) for span in spans)
    assert spans == sorted(spans, key=min)
