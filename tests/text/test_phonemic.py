import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from speechbrain_nocasa import InputError
from speechbrain_nocasa.models.languages import (
    MULTILINGUAL_MODEL,
    orthographies,
)
from speechbrain_nocasa.storage.files import read_json
from speechbrain_nocasa.text.english.arpabet import syllables
from speechbrain_nocasa.text.phonemic.reader import EpitranReader

OFFERED = orthographies(read_json(MULTILINGUAL_MODEL / "model.json"))
READERS = {own.name: EpitranReader(own) for own in OFFERED}


def forms(language, text, given=None):
    reader = READERS[language]
    [word] = reader.read(text, [given])
    return [reader.vocabulary.decode(tokens) for tokens in word.variants]


@pytest.mark.parametrize(
    "language, text, phones",
    [
        ("Malay", "Bunga", "b u ŋ a"),
        ("Malay", "saya", "s a j e"),
        ("Malay", "besar", "b e s a"),
        ("Malay", "putih", "p u t e"),
        ("Indonesian", "cuci", "tʃ u tʃ i"),
        ("Tamil", "அம்மா", "a m a"),
        ("Tamil", "கோல்", "k o l"),
        ("Tamil", "மலை", "m a l e"),
    ],
)
def test_a_usual_way_to_say_a_word_is_accepted(language, text, phones):
    assert phones.split() in forms(language, text)


def test_a_pronunciation_may_be_given_in_the_ipa():
    assert forms("Malay", "KL", "/keːɛl tʃ/") == [["k", "e", "l", "tʃ"]]


@pytest.mark.parametrize(
    "language, text, letters",
    [
        ("Malay", "nyanyi", ["ny", "a", "ny", "i"]),
        ("Tamil", "கோல்", ["கோ", "கோ", "ல்"]),
        ("Tamil", "பழம்", ["ப", "ப", "ழ", "ழ", "ம்"]),
    ],
)
def test_a_sound_points_at_its_letters(language, text, letters):
    spans = READERS[language].letters(text, forms(language, text)[0])
    assert [text[span.start : span.stop] for span in spans] == letters


@given(st.text("கசடபமலரஅஎஒஃாிுெோை்\u200c-", min_size=1, max_size=12))
def test_a_tamil_letter_is_never_split_from_its_sign(text):
    try:
        words = READERS["Tamil"].read(text)
    except InputError:
        return
    for word in words:
        edges = {
            0,
            *(letter.end() for letter in regex.finditer(r"\X", word.text)),
        }
        for units in map(READERS["Tamil"].vocabulary.decode, word.variants):
            spans = READERS["Tamil"].letters(word.text, units)
            assert len(spans) == len(units) > 0
            assert all(
                span and {span.start, span.stop} <= edges for span in spans
            )


@pytest.mark.parametrize(
    "language, text", [("Tamil", "buku"), ("Malay", "பால்"), ("Malay", "2")]
)
def test_another_script_or_a_digit_is_named(language, text):
    with pytest.raises(InputError, match=f"{language} has no .*--language"):
        READERS[language].read(text)


@pytest.mark.parametrize(
    "word",
    [
        "B AH . N AE . N AH",
        "S IH NG . ER",
        "AH . P L AY",
        "AE T . L AH S",
        "HH M",
    ],
)
def test_english_syllables_start_as_early_as_they_can(word):
    phones = word.replace(". ", "").split()
    assert (
        " . ".join(" ".join(phones[p] for p in s) for s in syllables(phones))
        == word
    )
