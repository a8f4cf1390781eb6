import pytest

from speechbrain_nocasa import InputError
from speechbrain_nocasa.text.language_check import (
    check_english,
    check_not_english,
)

MALAY = [
    "Saya suka buku",
    "SAYA SUKA BUKU",
    "Saya Suka Buku",
    "Selamat pagi",
    "Ini bola Ali.",
    "Kucing hitam tidur",
    "Ibu pergi ke pasar di Kuala Lumpur",
    "Ali dan Abu main bola",
    "John Smith makan nasi",
    "Bas sekolah",
]
ENGLISH = [
    "We call it bear",
    "The cat sat on the mat",
    "Good morning",
    "I like books",
    "Sam has 2 dogs",
    "Muthu likes rambutan and cempedak",
    "Siti and Nurhaliza went to Terengganu",
]


@pytest.mark.parametrize("prompt", MALAY)
def test_malay_is_not_english(prompt):
    check_not_english(prompt, "Malay")
    check_english(prompt, is_assumed=False)
    with pytest.raises(InputError, match="not English.*--language"):
        check_english(prompt)


@pytest.mark.parametrize("prompt", ENGLISH[:5])
def test_english_is_not_malay(prompt):
    with pytest.raises(InputError, match="not Malay.*--language"):
        check_not_english(prompt, "Malay")


def test_names_and_a_made_up_word_pass_and_another_script_never_does():
    for prompt in (
        *ENGLISH,
        "blicket",
        "Dan and Ada",
        "DAN RUNS",
        "Nurul Aisyah",
        "A zib is a wug",
        "",
    ):
        check_english(prompt)
    for is_assumed in True, False:
        with pytest.raises(InputError, match="--language"):
            check_english("அம்மா", is_assumed)


def test_units_and_abbreviations_are_not_taken_for_another_language():
    check_english("2 tsp, 5 ml, 3 kg, 4 cm, 1 tbsp, approx. 9 km")
