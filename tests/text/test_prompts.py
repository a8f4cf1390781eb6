import pytest
from hypothesis import given
from hypothesis import strategies as st
from tones import LETTERS

from speechbrain_nocasa import InputError
from speechbrain_nocasa.text.english.arpabet import ARPABET
from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.prompts import AlphabetReader, join_words


def english(prompt, pronunciations=None):
    return EnglishReader().read(prompt, pronunciations)


@pytest.mark.parametrize(
    "written, spoken",
    [
        ("7", "seven"),
        ("1,200", "one thousand two hundred"),
        ("105", "a hundred and five"),
        ("1995", "nineteen ninety five"),
        ("1905", "nineteen oh five"),
        ("2008", "two thousand and eight"),
        ("1980s", "nineteen eighties"),
        ("007", "oh oh seven"),
        ("21st", "twenty first"),
        ("3.14", "three point one four"),
        ("-.5", "minus point five"),
        ("3/4", "three quarters"),
        ("1/2", "a half"),
        ("2/3", "two thirds"),
        ("$1", "one dollar"),
        ("£2.50", "two pounds fifty"),
        ("$0.05", "five cents"),
        ("9:05", "nine oh five"),
        ("7:00", "seven o'clock"),
        ("50%", "fifty percent"),
        ("2+2=4", "two plus two equals four"),
        ("well-known", "well known"),
        ("don’t", "don't"),
        ("naïve", "naive"),
    ],
)
def test_a_written_form_may_be_read_as_its_words(written, spoken):
    [word] = english(written)
    expected = join_words((w.variants[0] for w in english(spoken)), ARPABET)
    assert tuple(expected) in word.variants
    assert word.text == written and not word.guessed


@pytest.mark.parametrize(
    "word, phones, is_accepted",
    [
        ("car", "K AA", True),
        ("here", "HH IH AH", True),
        ("carry", "K AE IY", False),
        ("bath", "B AA TH", True),
        ("hand", "HH AA N D", False),
        ("hot", "HH AO T", True),
        ("heart", "HH AO T", False),
        ("new", "N Y UW", True),
        ("and", "AH N", True),
        ("sand", "S AE N", False),
    ],
)
def test_an_accent_is_accepted_and_a_mistake_is_not(word, phones, is_accepted):
    forms = [ARPABET.decode(tokens) for tokens in english(word)[0].variants]
    assert (phones.split() in forms) == is_accepted


@pytest.mark.parametrize(
    "word, places", [("banana", {3}), ("insult", {0, 3}), ("Zorblax", set())]
)
def test_a_word_knows_where_its_stress_may_fall(word, places):
    [read] = english(word)
    assert read.stresses.get(read.variants[0], set()) == places


@pytest.mark.parametrize(
    "given",
    ["/tʃəˈnɛl/", "ʧ ə n ˈɛ l", ["t͡ʃ", "ə", "ˈn", "e", "l"], "ch ah0 n eh1 l"],
)
def test_a_pronunciation_may_be_in_the_ipa(given):
    [word] = english("Chanel", [given])
    assert ARPABET.decode(word.variants[0]) == ["CH", "AH", "N", "EH", "L"]
    assert word.stresses == {word.variants[0]: {3}}


@pytest.mark.parametrize(
    "prompt, pronunciations, message",
    [
        ("we 熊", None, "cannot say '熊'"),
        ("… !", None, "no letters"),
        ("we go", [["W", "IY"]], "each of the prompt's 2"),
        ("we", [["W", "XX"]], "no unit 'XX'"),
        ("we", [[]], "empty"),
        ("a" * 101, None, "limit is 100"),
        ("a" * 15001, None, "limit is 15000"),
    ],
)
def test_a_fault_is_named(prompt, pronunciations, message):
    with pytest.raises(InputError, match=message):
        english(prompt, pronunciations)


def test_a_pronunciation_rescues_a_word_that_cannot_be_read():
    assert ARPABET.decode(english("熊", ["SH UH NG"])[0].variants[0]) == [
        "SH",
        "UH",
        "NG",
    ]


def test_a_prompt_in_phones_has_a_word_between_bars():
    words = AlphabetReader(ARPABET).read(" W IY |B EH R")
    assert [(w.offset, w.text) for w in words] == [(1, "W IY"), (7, "B EH R")]


@given(st.text("abÅA'’ -—,.“\n\u030a\u200d", max_size=20))
def test_words_join_into_the_whole_prompts_tokens(prompt):
    try:
        expected = LETTERS.encode(prompt)
    except InputError:
        with pytest.raises(InputError):
            AlphabetReader(LETTERS).read(prompt)
    else:
        words = AlphabetReader(LETTERS).read(prompt)
        assert join_words((w.variants[0] for w in words), LETTERS) == expected


@given(
    st.text("0123456789$£%.,:/-'esthé\u0301 ½", max_size=25)
    | st.text(max_size=8)
)
def test_any_english_prompt_is_read_or_refused(prompt):
    try:
        words = english(prompt)
    except InputError:
        return
    for word in words:
        assert prompt.startswith(word.text, word.offset)
        assert word.variants and all(word.variants)
