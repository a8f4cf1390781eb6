"""A reading that is fed in pieces, against `score` on all of it."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import speech
from tones import say, tone_scorer

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.audio.decoding import LiveAudio
from speechbrain_nocasa.inference import stream as streaming
from speechbrain_nocasa.lobes.gop.compiling import without_numba

SCORER = tone_scorer()
PASSAGE = (
    "We planted green beans. The old house has a red door. My dog likes fish. "
    "Birds sing in June. A quick fox jumps. Nobody knows why. Ships go by. "
    "It was cold and dark. Then we went home."
)
TENTH = 1600


@pytest.fixture(autouse=True)
def on_a_fast_machine(monkeypatch):
    monkeypatch.setattr(streaming, "_BUSIEST", np.inf)


def read(samples, prompt, size=TENTH, scorer=SCORER, **options):
    """Return the stream, and each settled word with the second it came."""
    reading, settled = scorer.stream(prompt, **options), []
    for stop in range(size, len(samples) + size, size):
        words = reading.feed(samples[stop - size : stop], 16000)
        assert [*words[: len(settled)]] == [word for word, _ in settled]
        settled += [(word, stop / 16000) for word in words[len(settled) :]]
    return reading, settled


@pytest.mark.parametrize("prompt", [PASSAGE, PASSAGE.replace(".", "")])
def test_words_are_settled_soon_and_the_result_is_that_of_score(prompt):
    said = PASSAGE.replace("fish", "dish").replace("Nobody knows why.", "")
    samples, _ = say(said, after=1.5)
    reading, settled = read(samples, prompt)
    whole = SCORER.score((samples, 16000), prompt)
    assert reading.finish() == whole == reading.finish()
    assert [(w.offset, w.verdict) for w, _ in settled] == [
        (w.offset, w.verdict) for w in whole.words
    ]
    faults = [w.text for w, _ in settled if w.verdict != "correct"]
    assert faults == ["fish", "Nobody", "knows", "why"]
    delays = [second - w.end for w, second in settled if w.end]
    assert min(delays) > 0 and np.median(delays) < 1 and max(delays) < 2.5


def test_a_slow_machine_does_not_wait_for_a_second_look(monkeypatch):
    clock = iter(np.arange(0, 1000, 0.7))  # So each pass takes 0.7 s.
    monkeypatch.setattr(
        streaming, "time", SimpleNamespace(perf_counter=clock.__next__)
    )
    monkeypatch.setattr(streaming, "_BUSIEST", 0.75)
    samples, _ = say(PASSAGE.replace("fish", "dish"), after=3)
    _, settled = read(samples, PASSAGE)
    assert [w.text for w, _ in settled if w.verdict != "correct"] == ["fish"]
    assert max(second + 0.7 - w.end for w, second in settled) < 2.5


def test_a_long_piece_is_judged_from_its_start():
    samples, _ = say(PASSAGE, after=1.5)
    _, settled = read(samples, PASSAGE, len(samples))
    assert [w.verdict for w, _ in settled] == ["correct"] * len(PASSAGE.split())


def test_the_end_encodes_nothing_that_was_heard_before(monkeypatch):
    reading, _ = read(say(PASSAGE, after=1)[0], PASSAGE)
    monkeypatch.delattr(type(SCORER.model.scorer.encoder), "frozen_part")
    assert reading.finish().completeness == 1


def test_a_reader_who_stops_to_think_has_skipped_nothing():
    samples, _ = say("we planted", after=4)
    _, settled = read(samples, "we planted green beans", timed=True)
    assert [w.text for w, _ in settled] == ["we", "planted"]


@pytest.mark.parametrize("said", ["", "quick foxy jump zigzag qx"])
def test_silence_and_another_text_settle_nothing(said):
    samples, _ = say(said, after=2)
    scorer, prompt = tone_scorer(least_match=0.5), "we bent the old reeds"
    scorer.model.intake.speech_threshold = 0 if said else 0.5
    reading, settled = read(samples, prompt, scorer=scorer)
    assert reading.finish().status == ("off_prompt" if said else "no_speech")
    assert not settled


def test_a_model_that_rates_whole_clips_ends_as_score_does(scorer_folder):
    scorer = PronunciationScorer.from_pretrained(scorer_folder)
    reading, _ = read(speech(), "we saw", 8000, scorer)
    assert reading.finish() == scorer.score((speech(), 16000), "we saw")


@pytest.mark.parametrize(
    "samples, rate, message",
    [
        ([np.nan], 16000, "NaN"),
        (b"\0\0", 16000, "array"),
        (np.zeros(9), 8000, "rate went from 16000 to 8000"),
        (np.zeros(9), None, "not a sample rate"),
        (np.zeros(600 * 16000, np.int16), 16000, "limit of 600 s"),
    ],
    ids=range(5),
)
def test_a_bad_piece_is_refused_and_loses_nothing(samples, rate, message):
    good, reading = say("we saw a cat")[0], SCORER.stream("we saw a cat")
    reading.feed(good[:9000], 16000)
    with pytest.raises(InputError, match=message):
        reading.feed(samples, rate)
    result = reading.finish(good[9000:], 16000)
    assert result == SCORER.score((good, 16000), "we saw a cat")
    with pytest.raises(InputError, match="finished"):
        reading.feed(good, 16000)


def test_a_bad_prompt_is_refused_before_anyone_reads_it():
    for arguments in ["$5"], [None], ["we", None, 7]:
        with pytest.raises(InputError):
            SCORER.stream(*arguments)
    assert SCORER.stream("we").finish().status == "too_short"


@settings(max_examples=25)
@given(
    st.sampled_from([8000, 16000, 44100, 48000]),
    st.lists(st.integers(0, 9000), max_size=6),
)
def test_pieces_are_resampled_as_the_whole_is(rate, cuts):
    samples = np.random.default_rng(0).integers(-9999, 9999, 9000, np.int16)
    audio = LiveAudio()
    for piece in np.split(samples, sorted(cuts)):
        audio.add(piece, rate)
    whole = load_audio((samples, rate))
    np.testing.assert_allclose(audio.end(), whole, atol=1e-6)


def test_the_result_is_the_same_without_numba():
    # So many sounds in a sentence overflow a byte.
    prompt = (
        "the old house has a red door and seven broken windows facing north"
    )
    take = say(prompt.replace("red", "a bed"))
    with without_numba():
        interpreted = SCORER.score(take, prompt).to_dict()
    assert interpreted == SCORER.score(take, prompt).to_dict()
