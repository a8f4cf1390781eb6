import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from speechbrain.utils.edit_distance import accumulatable_wer_stats
from tiny import speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.fluency.measures import measure
from speechbrain_nocasa.fluency.reasons import doubts, explain
from speechbrain_nocasa.fluency.timing import Timing, measure_timing
from speechbrain_nocasa.results import Pause
from speechbrain_nocasa.text.phonemes import ipa_converter
from speechbrain_nocasa.text.spelling import spoken_words

TIMING = Timing(4.0, (Pause(1.0, 1.4), Pause(2.0, 2.6)))
WORDS = st.lists(
    st.sampled_from(["a", "bat", "cat", "do"]), min_size=1, max_size=8
)


def test_table_2_and_the_teachers_measures():
    m = measure(
        TIMING, "Saya saya suka baju itu", "Saya suka buku ini ya.", "msa-Latn"
    )
    assert (m.pause_duration, m.total_duration) == pytest.approx((1, 4))
    assert (m.num_pauses, m.pause_ratio) == pytest.approx((2, 0.25))
    assert (m.speed, m.articulation_rate) == pytest.approx((75, 100))
    assert (m.words_correct_per_minute, m.mean_length_of_run) == (30, 5 / 3)
    assert explain(
        m, {"words_correct_per_minute": 90, "pause_ratio": 0.05}
    ) == [
        "Read 2 of 5 words correctly in 4.0 s: 30 a minute (typical of a high "
        "rating: 90).",
        "Paused twice, for 25% of the time (typical of a high rating: 5%). The "
        "longest pause, at 2.0 s, lasts 0.6 s.",
        'Heard: "baju" for "buku", "itu" for "ini".',
        "Skipped: ya.",
        "Repeated: saya.",
    ]


def test_tamil_vowel_signs_count_and_unicode_forms_do_not():
    m = measure(TIMING, "புல்", "பால்", "tam-Taml")
    assert (m.wer, m.cer, m.per) == pytest.approx((1, 1 / 4, 1 / 3))
    nfd = unicodedata.normalize("NFD", "கோல்")
    assert nfd != "கோல்"
    for heard in nfd, "கோ\u200dல்":
        m = measure(TIMING, heard, "கோல்!", "tam-Taml")
        assert (m.wer, m.cer, m.per) == (0, 0, 0)


def test_per_is_over_sounds():
    assert ipa_converter("msa-Latn")("nyanyi") == ["ɲ", "a", "ɲ", "i"]
    m = measure(TIMING, "right too", "write two", "cmudict")
    assert (m.wer, m.per) == (1, 0)
    assert measure(TIMING, "a", "b", None).per is None
    with pytest.raises(InputError, match="Epitran has no language"):
        ipa_converter("xxx-Latn")


@given(WORDS, WORDS)
def test_every_word_is_accounted_for(text, heard):
    m = measure(TIMING, " ".join(heard), " ".join(text), None)
    assert 100 * m.wer == pytest.approx(
        accumulatable_wer_stats([text], [heard])["WER"]
    )
    assert m.words_correct + len(m.misread + m.skipped) == len(text)
    assert all(word != other for word, other in m.misread)


@pytest.mark.parametrize(
    "heard, expected",
    [
        ("the the cat cat sat", {"repeated": ("the", "cat")}),
        ("the cat the cat sat", {"repeated": ("the", "cat")}),
        ("the big cat", {"added": ("big",), "skipped": ("sat",)}),
        ("the cats sat", {"misread": (("cat", "cats"),)}),
        ("the cap sat", {"misread": (("cat", "cap"),)}),
        (
            "the catalogue",
            {"misread": (("cat", "catalogue"),), "skipped": ("sat",)},
        ),
    ],
)
def test_miscues(heard, expected):
    m = measure(TIMING, heard, "The cat sat.", "cmudict")
    names = "misread", "skipped", "repeated", "added"
    assert {n: getattr(m, n) for n in names if getattr(m, n)} == expected


@pytest.mark.parametrize(
    "prompt, heard, code",
    [
        ("Four pears, too", "for pairs two", "cmudict"),
        ("My favourite colour is grey", "my favorite color is gray", "cmudict"),
        (
            "Neighbours apologised, marvellously",
            "neighbors apologized marvelously",
            "cmudict",
        ),
        ("Doctor Lee met Mr. Tan", "Dr. Li met mister Tan", "cmudict"),
        ("Every day a football", "everyday a foot ball", "cmudict"),
        ("cat,hat,map", "cat hat map", "cmudict"),
        ("Dia ada di sini bersama", "dia ada disini ber sama", "msa-Latn"),
        ("அவன் பள்ளிக்குச் சென்றான்", "அவண் பல்லிக்கு செண்றான்", "tam-Taml"),
        ("Hän on kotona", "hän onkotona", None),
    ],
)
def test_spelling_is_not_held_against_a_reader(prompt, heard, code):
    m = measure(TIMING, heard, prompt, code)
    assert m.words_correct == len(prompt.replace(",", " ").split())
    assert not (m.misread or m.skipped or m.added or m.repeated or doubts(m))


def test_what_raters_read_still_goes_by_spelling():
    m = measure(TIMING, "dia disini", "Dia di sini", "msa-Latn")
    assert (m.words_correct, m.letters, m.speed) == (3, 5, 30)
    assert (m.wer, m.cer, m.per) == pytest.approx((2 / 3, 1 / 11, 0))


@pytest.mark.parametrize(
    "heard",
    [
        "in nineteen ninety-five for two dollars",
        "in one nine nine five for two dollars",
    ],
)
def test_english_numbers_are_read_in_any_usual_way(heard):
    m = measure(TIMING, heard, "In 1995, for $2", "cmudict")
    assert (m.words_correct, m.wer, m.cer) == (4, 0, 0)


def test_another_text_gets_no_lucky_word_and_is_flagged():
    m = measure(
        TIMING, "mereka bermain bola itu", "Ibu sedang memasak nasi", "msa-Latn"
    )
    assert m.words_correct == 0 and "another text" in doubts(m)[0]


def test_what_is_not_known_is_not_given():
    free = measure(TIMING, "ada ada kucing", None, "msa-Latn").to_dict()
    assert free["repeated"] == ("ada",) and not {"wer", "skipped"} & set(free)
    failed = measure(TIMING, None, "ada kucing", "msa-Latn").to_dict()
    assert failed["num_pauses"] == 2 and not {"wer", "speed"} & set(failed)


def test_digits_and_symbols_are_named():
    with pytest.raises(InputError, match="'\\$', '5'"):
        spoken_words("It costs $5, {name}!")


@pytest.mark.parametrize("index", [0, 40, 310])
@pytest.mark.parametrize("loudness", [1, 0.02])
def test_room_tone_is_a_pause_between_words_and_not_before(index, loudness):
    take = speech(index)
    # The quietest 20 ms near the middle.
    power = take[: len(take) // 320 * 320].reshape(-1, 320).var(1)
    first = len(power) // 3
    cut = 320 * (first + power[first : 2 * first - 3].argmin()) + 160

    def timing(samples):
        room = np.random.default_rng(0).normal(0, 0.002, len(samples))
        return measure_timing(np.float32(loudness * (samples + room)))

    plain = timing(take)
    between = timing(np.insert(take, cut, np.zeros(24000)))
    before = timing(np.pad(take, (24000, 0)))
    assert len(plain.pauses) == len(before.pauses) == 0
    [pause] = between.pauses
    assert pause.seconds == pytest.approx(1.5, abs=0.15)
    assert pause.start == pytest.approx(cut / 16000, abs=0.15)
    assert before.seconds == pytest.approx(plain.seconds, abs=0.15)
