"""Readings that are not one clean sentence, spoken in tones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tones import UNIT_SECONDS, say, tone_scorer

from speechbrain_nocasa import FluencyScorer
from speechbrain_nocasa.audio import activity
from speechbrain_nocasa.feedback.times import sound_edges
from speechbrain_nocasa.text.english.arpabet import ARPABET

SCORER, ENGLISH = tone_scorer(), tone_scorer(english=True)
PROMPT = "we planted green beans behind the old house"
STORY = " ".join(
    f"{who} {does} {what} by {where}."
    for who, where in [("mum", "night"), ("dad", "day"), ("joe", "chance")] * 4
    for does, what in [("picks", "plums"), ("sold", "warm bread")]
)


def faults(result):
    return [(w.text, w.verdict) for w in result.words if w.verdict != "correct"]


def in_phones(said, prompt):
    return ENGLISH.score(say(said, ARPABET), prompt)


@pytest.mark.parametrize(
    "before, after",
    [
        ("", "thank you"),
        ("", "is that the house you want me to read about"),
        ("can we start now or do we wait", ""),
        ("is it on", "now i am done with it"),
    ],
)
def test_talk_around_a_reading_is_set_aside(before, after):
    result = SCORER.score(say(f"{before}. {PROMPT}. {after}"), PROMPT)
    alone = SCORER.score(say(PROMPT), PROMPT)
    assert faults(result) == [] and result.insertions == ()
    assert not any(word.repeats or word.added for word in result.words)
    places = [-1] * bool(before) + [7] * bool(after)
    assert [talk.after for talk in result.other_speech] == places
    assert result.measures.speed == pytest.approx(alone.measures.speed, 0.05)
    start = 0.5 + bool(before) * (len(before) * UNIT_SECONDS + 0.6)
    assert result.words[0].start == pytest.approx(start, abs=0.03)


def test_a_misread_last_word_does_not_take_in_the_remark_after_it():
    said = PROMPT.replace("house", "flit") + ". may i go and play at last"
    result = SCORER.score(say(said), PROMPT)
    assert faults(result) == [("house", "mispronounced")]
    assert result.words[-1].end < result.other_speech[0].start


@pytest.mark.parametrize("index", range(8))
def test_an_added_word_is_placed_and_timed_and_harms_no_other(index):
    words = PROMPT.split()
    added = words.pop(index)
    result = SCORER.score(say(PROMPT), " ".join(words))
    [insertion] = result.insertions
    assert (insertion.after, insertion.heard) == (index - 1, added)
    start = 0.5 + PROMPT.index(added) * UNIT_SECONDS
    edges = start, start + len(added) * UNIT_SECONDS
    assert (insertion.start, insertion.end) == pytest.approx(edges, abs=0.07)
    assert faults(result) == [] and not any(w.added for w in result.words)
    assert result.measures.added == (f"/{added}/",)


def test_a_filler_is_told_from_a_word_and_an_ending_from_both():
    filler = in_phones("W IY. AH AH M. W AO K HH OW M", "we walk home")
    assert [(i.after, i.kind) for i in filler.insertions] == [(0, "filler")]
    assert filler.measures.added == ()
    ending = in_phones("W IY W AO K IH NG HH OW M", "we walk home")
    assert ending.insertions == () and ending.words[1].added


def test_a_longer_word_is_no_insertion_beside_a_lone_prompt():
    result = in_phones("P EH N S AH L", "pen")
    assert result.insertions == () and result.words[0].added


@pytest.mark.parametrize(
    "said, verdict, is_corrected",
    [
        ("we saw the bed. the bad dog", "correct", True),
        ("we saw the bed. tha bad dog", "correct", True),
        ("we saw the bed. bad dog", "correct", True),
        ("we saw the ba. bad dog", "correct", True),
        ("we saw the bad. bad dog", "correct", False),
        ("we saw the bad. bed dog", "mispronounced", False),
    ],
)
def test_the_last_try_counts(said, verdict, is_corrected):
    result = SCORER.score(say(said), "we saw the bad dog")
    word = result.words[3]
    assert (word.verdict, word.self_corrected) == (verdict, is_corrected)
    assert word.repeats == 1 and result.insertions == ()


@pytest.mark.parametrize("index", range(6))
def test_a_word_left_out_is_skipped_however_short(index):
    sounds = ["AY", "HH AE D", "AH", "K AH P", "AH V", "T IY"]
    del sounds[index]
    prompt = "I had a cup of tea"
    result = in_phones(" ".join(sounds), prompt)
    assert faults(result) == [(prompt.split()[index], "skipped")]


def test_a_short_word_put_for_another_is_misread_and_not_skipped():
    result = in_phones("W IY S AO K AE T R AH N", "we saw dog run")
    assert faults(result) == [("dog", "mispronounced")]


def test_a_long_pause_is_marked_only_inside_a_phrase(monkeypatch):
    # The voice detector takes no tone for speech.
    monkeypatch.setattr(activity, "_frame_probabilities", lambda _: np.ones(1))
    recording = say("we planted. green beans. they grew. fast")
    prompt = "We planted green beans. They grew, fast."
    result = SCORER.score(recording, prompt)
    pauses = result.measures.pauses
    assert [(p.after, p.is_hesitation) for p in pauses] == [
        (1, True),
        (3, False),
        (5, False),
    ]
    fluency = FluencyScorer.from_pronunciation(SCORER).score(recording, prompt)
    assert fluency.measures == result.measures


@pytest.mark.parametrize("seconds", [6, 15, 21.3])
def test_a_timed_reading_is_scored_as_far_as_it_got(seconds):
    samples, rate = say(STORY)
    prompt = " ".join([STORY] * 3)
    result = SCORER.score((samples[: round(seconds * rate)], rate), prompt)
    read = [word for word in result.words if word.verdict == "correct"]
    assert {verdict for _, verdict in faults(result)} == {"unrecorded"}
    assert read == [*result.words[: len(read)]] and result.completeness == 1
    assert read[-1].end == pytest.approx(seconds, abs=1)


def test_a_reader_who_gives_up_has_skipped_unless_the_user_says_otherwise():
    recording = say(STORY[:95], after=2)
    assert SCORER.score(recording, STORY).words[-1].verdict == "skipped"
    timed = SCORER.score(recording, STORY, timed=True)
    assert timed.words[-1].verdict == "unrecorded"
    assert not any("cuts off" in reason for reason in timed.review_reasons)


@given(st.integers(0, 10**6))
def test_sounds_are_in_order_and_hold_their_spikes(seed):
    draw = np.random.default_rng(seed)
    firsts = np.sort(draw.choice(80, 12, replace=False))
    spikes = [(first, first + 1) for first in firsts.tolist()]
    words = [spikes[:1], spikes[1:5], spikes[5:]]
    edges = np.array(sound_edges(draw.uniform(-70, 0, 80), words))
    assert (np.diff(edges.ravel()) >= 0).all()
    assert (edges[:, 0] <= firsts).all() and (firsts < edges[:, 1]).all()
