import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tones import LETTERS

from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.phonemic.reader import EpitranReader, Orthography
from speechbrain_nocasa.text.prompts import AlphabetReader
from speechbrain_nocasa.text.sounds import sound_out
from speechbrain_nocasa.text.words import typed_words


def texts(prompt):
    return [text for _, text in typed_words(prompt)]


@pytest.mark.parametrize(
    "prompt, words",
    [
        ('IT ENDED."NOW, GO', "IT ENDED NOW GO"),
        ("dog,log;fog/bog", "dog log fog bog"),
        ("Wait...what?No--stop(now)", "Wait what No stop now"),
        ("he said:'Run!'and ran", "he said Run and ran"),
        ("Mr.Tan,No.7", "Mr Tan No 7"),
        ("1.red 2.blue", "1 red 2 blue"),
        ("1,2,3,10,20", "1 2 3 10 20"),
        ("J.R.R.Tolkien", "J.R.R Tolkien"),
        ("it's.I'm", "it's I'm"),
        ("பால்,புல்.கல்", "பால் புல் கல்"),
        ("¿Qué?¡Sí!«ya»", "Qué Sí ya"),
        ("(-3),2.5,U.K.", "-3 2.5 U.K"),
    ],
)
def test_punctuation_separates_words_without_a_space(prompt, words):
    assert texts(prompt) == words.split()


@pytest.mark.parametrize(
    "word",
    [
        *("3.5", "1,000", "12,50,000", "$1,250.75", ".5", "10:30", "3/4"),
        *("U.S", "e.g", "Ph.D", "km/h", "25.12.2024", "kanak-kanak", "col·le"),
        *("www.example.co.uk/news", "jo.lee@example.org", "o’clock"),
    ],
)
def test_punctuation_that_is_part_of_a_word_stays(word):
    assert texts(f"Say {word}, please.") == ["Say", word, "please"]


def test_every_reader_separates_words():
    malay = EpitranReader(Orthography("Malay", "ms", "msa-Latn"))
    for reader in malay, EnglishReader(), AlphabetReader(LETTERS):
        spaced, unspaced = reader.read("aba ab ba"), reader.read("aba,ab.ba")
        assert unspaced == spaced
    assert sound_out("aba,ab.ba", None) == sound_out("aba ab ba", None)


@pytest.mark.parametrize("mark", "’‘‛´`ʼ′＇")
def test_any_apostrophe_is_the_plain_one(mark):
    prompt = "'We'll see Ann's dogs' bowls,' I'd say"
    plain, typed = map(
        EnglishReader().read, [prompt, prompt.replace("'", mark)]
    )
    assert [(w.offset, w.variants, w.guessed) for w in typed] == [
        (w.offset, w.variants, False) for w in plain
    ]


@settings(derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["cat", "Don't", "WELL", "x-ray", "கல்", "Åse"]),
            st.text(',.;:!?"“”()[]/…— \n', min_size=1, max_size=3),
        )
    )
)
def test_words_are_found_whatever_stands_between_them(pairs):
    prompt, expected = "", []
    for word, marks in pairs:
        expected.append((len(prompt), word))
        prompt += word + marks
    assert [*typed_words(prompt)] == expected
