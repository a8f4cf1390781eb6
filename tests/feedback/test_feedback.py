import random
import re
import string

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from tones import LETTERS, UNIT_SECONDS, say, tone_scorer
from torchaudio.functional import forced_align, merge_tokens

from speechbrain_nocasa import InputError
from speechbrain_nocasa.apps.terminal import print_pronunciation
from speechbrain_nocasa.lobes.alignment import align
from speechbrain_nocasa.models.calibration import Logistic, least_match
from speechbrain_nocasa.text.english.arpabet import ARPABET

SCORER, ENGLISH = tone_scorer(), tone_scorer(english=True)
SENTENCE = "the quick brown fox jumps over my lazy dog"


def mistakes(result):
    return [
        (word.text, unit.unit, unit.verdict, unit.heard)
        for word in result.words
        for unit in word.units
        if unit.verdict != "correct"
    ]


def passage(words, seed=0):
    draw = random.Random(seed)
    return [
        "".join(draw.sample(string.ascii_lowercase, draw.randint(3, 6)))
        for _ in range(words)
    ]


def aloud(words):
    return say(
        ". ".join(" ".join(words[i : i + 9]) for i in range(0, len(words), 9))
    )


def test_bat_for_cat_flags_the_first_unit_alone():
    result = SCORER.score(say("bat"), "cat")
    assert mistakes(result) == [("cat", "c", "substituted", "b")]
    [word] = result.words
    assert word.verdict == "mispronounced" and not word.added
    assert word.units[0].score < 1 < 1.9 < word.units[1].score <= 2
    assert result.scores is None


def test_bug_for_bugs_omits_the_s():
    result = SCORER.score(say("bug"), "bugs")
    assert mistakes(result) == [("bugs", "s", "omitted", None)]


@pytest.mark.parametrize(
    "said, unit, position",
    [("sipin", "i", 1), ("espin", "e", 0), ("spinu", "u", 4)],
)
@pytest.mark.parametrize("context", ["{}", "we {} it"])
def test_an_added_sound_is_listed_apart(context, said, unit, position):
    result = SCORER.score(say(context.format(said)), context.format("spin"))
    assert mistakes(result) == []
    [(text, sound)] = [(w.text, s) for w in result.words for s in w.added]
    assert (text, sound.unit, sound.position) == ("spin", unit, position)
    place = context.index("{") + position
    assert sound.start == pytest.approx(0.5 + place * UNIT_SECONDS, abs=0.03)


@pytest.mark.parametrize("said", ["IY DH ER", "AY DH ER", "AY DH AH"])
def test_either_passes_said_either_way(said):
    [word] = ENGLISH.score(say(said, ARPABET), "either").words
    assert word.verdict == "correct"
    assert [unit.unit for unit in word.units] == said.split()


def test_a_unit_has_its_ipa_and_its_likeliest_sounds_and_a_word_its_syllables():
    [word] = ENGLISH.score(say("S IH NG K IH NG", ARPABET), "thinking").words
    first, second = word.units[:2]
    assert (first.ipa, first.likeliest[0].ipa, second.likeliest[0].ipa) == (
        "θ",
        "s",
        "ɪ",
    )
    chances = [sound.probability for sound in first.likeliest]
    assert (
        chances == sorted(chances, reverse=True) and 0.9 < sum(chances) <= 1.001
    )
    assert [(s.ipa, s.position, s.score > 1) for s in word.syllables] == [
        ("θɪŋ", 0, False),
        ("kɪŋ", 3, True),
    ]


def test_speech_that_the_head_takes_for_none_is_not_called_skipped():
    # The tones' model hears no sound at a pitch that no letter has.
    mumble = 0.5 * np.sin(2 * np.pi * 7025 * np.arange(16000) / 16000)
    first, last = (
        say("the quick", after=0.1)[0],
        say("over my lazy dog", before=0.1)[0],
    )
    for gap, verdict in (mumble, "mispronounced"), (0 * mumble, "skipped"):
        result = SCORER.score((np.r_[first, gap, last], 16000), SENTENCE)
        assert [word.verdict for word in result.words[2:5]] == [verdict] * 3


def test_the_callers_pronunciation_replaces_the_dictionarys():
    recording, phones = (
        say("W IY AY DH ER", ARPABET),
        [None, ["IY1", "dh", "ER0"]],
    )
    result = ENGLISH.score(recording, "we either", phones)
    assert mistakes(result) == [("either", "IY", "substituted", "AY")]


def test_words_are_shown_as_typed_and_numbers_are_spoken():
    said = "IH T K AA S T S F AY V D AA L ER Z K AH F EY"
    prompt = "“It costs $5, {cafe\u0301}!”"
    result = ENGLISH.score(say(said, ARPABET), prompt)
    assert result.prompt == prompt and mistakes(result) == []
    assert [w.text for w in result.words] == ["It", "costs", "$5", "cafe\u0301"]
    assert all(prompt.startswith(w.text, w.offset) for w in result.words)
    with pytest.raises(InputError, match=r"'\$', '5'"):
        SCORER.score(say("it"), prompt)


def test_times_count_from_the_start_of_the_untrimmed_recording():
    words = SCORER.score(say("we saw. three", before=3), "we saw three").words
    starts = [3, 3 + 3 * UNIT_SECONDS, 3.6 + 6 * UNIT_SECONDS]
    assert [word.start for word in words] == pytest.approx(starts, abs=0.03)
    assert words[1].end == pytest.approx(3.06 + 5 * UNIT_SECONDS, abs=0.03)


def test_another_sentence_is_off_prompt_but_a_weak_reading_is_not():
    other = SCORER.score(say("we will sail west with this wind"), SENTENCE)
    assert other.status == "off_prompt" and other.words is None
    weak = SCORER.score(say("ze kik blon fos jams ova mi lesi dok"), SENTENCE)
    assert weak.status == "ok" and weak.completeness == 1


def test_skipped_and_repeated_words_are_found():
    result = SCORER.score(
        say("the quick the quick fox jumps over over my lazy"), SENTENCE
    )
    assert [w.text for w in result.words if w.verdict == "skipped"] == [
        "brown",
        "dog",
    ]
    assert [w.text for w in result.words if w.repeats] == [
        "the",
        "quick",
        "over",
    ]
    assert {text for text, *_ in mistakes(result)} == {"brown", "dog"}
    assert not any(word.added for word in result.words)
    assert result.completeness == pytest.approx(7 / 9, abs=1e-3)
    assert "many words were not heard" in result.review_reasons


def test_another_word_in_a_words_place_is_misread_and_not_skipped():
    result = SCORER.score(say(SENTENCE.replace("brown", "sleek")), SENTENCE)
    assert [w.verdict for w in result.words[1:4]] == [
        "correct",
        "mispronounced",
        "correct",
    ]


def test_a_recording_that_is_cut_off_is_no_low_mark():
    stopped = "the quick brown fox"
    assert (
        SCORER.score(say(stopped, before=2, after=0), SENTENCE).status
        == "too_short"
    )
    words = passage(90)
    samples, rate = aloud(words[:60])
    result = SCORER.score((samples[:-8000], rate), " ".join(words[:70]))
    assert [w.verdict for w in result.words[59:]] == ["correct"] + [
        "unrecorded"
    ] * 10
    assert result.completeness == 1 and result.needs_review


def test_a_recording_that_is_cut_close_gets_silence_and_keeps_its_times():
    scorer = tone_scorer()
    samples, rate = say("cat", before=0, after=0)
    [word] = scorer.score((samples, rate), "cat").words
    assert scorer._network.encoder.longest == len(samples) + rate // 2
    assert word.start == pytest.approx(0, abs=0.02) and word.end <= 0.3


def test_noise_is_no_low_mark():
    def in_noise(said, level):
        samples, rate = say(said)
        noise = np.random.default_rng(0).normal(0, level, len(samples))
        return SCORER.score((samples + noise, rate), "the cat")

    assert in_noise("the bat", 0.003).words[1].verdict == "mispronounced"
    drowned, understood = in_noise("the bat", 0.1), in_noise("the cat", 0.1)
    assert drowned.status == "no_speech" and "noise" in drowned.message
    assert understood.review_reasons == ("the recording is noisy",)


def test_a_passage_is_scored_whole_in_pieces():
    words = passage(700)
    read = words[:100] + words[130:400] + words[396:650] + ["oio"] + words[651:]
    scorer = tone_scorer()
    samples, rate = aloud(read)
    result = scorer.score((samples, rate), " ".join(words))

    def where(test):
        return [index for index, word in enumerate(result.words) if test(word)]

    assert where(lambda w: w.verdict == "skipped") == [*range(100, 130)]
    assert where(lambda w: w.repeats) == [*range(396, 400)]
    assert where(lambda w: w.verdict == "mispronounced") == [650]
    assert (
        400
        < len(samples) / rate
        == pytest.approx(result.words[-1].end + 0.5, abs=0.1)
    )
    assert scorer._network.encoder.longest <= 15 * rate


def test_past_ten_minutes_is_refused():
    with pytest.raises(InputError, match="limit of 600 s"):
        SCORER.score((np.zeros(601 * 4000), 4000), "we")


def test_strictness_moves_verdicts_and_no_score():
    unsure = tone_scorer(unit=Logistic(1, -4), word=Logistic(1, -4))
    lenient, usual = (
        unsure.score(say("bat"), "cat", strictness=s) for s in (0, 0.5)
    )
    assert mistakes(lenient) == [] != mistakes(usual)
    first, second = (result.words[0].units[0] for result in (lenient, usual))
    assert first.score == second.score
    assert first.confidence + second.confidence == pytest.approx(1, abs=2e-3)
    with pytest.raises(InputError, match="strictness"):
        SCORER.score(say("bat"), "cat", strictness=float("nan"))


words = st.lists(
    st.text("abcå", min_size=1, max_size=4), min_size=1, max_size=6
)


@given(words, words)
def test_any_speech_gives_every_word_in_order_or_a_refusal(said, prompt):
    result = SCORER.score(say(" ".join(said)), " ".join(prompt))
    if said == prompt:
        assert mistakes(result) == []
    if result.status == "ok":
        assert [
            "".join(u.unit for u in w.units) for w in result.words
        ] == prompt
        units = [
            u for w in result.words for u in w.units if u.start is not None
        ]
        assert all(0 <= u.score <= 2 and u.start <= u.end for u in units)
        assert [u.start for u in units] == sorted(u.start for u in units)
    else:
        assert result.status in ("off_prompt", "too_short")
        assert Levenshtein.distance(said, prompt) > 0


@given(
    st.integers(0, 10**6), st.lists(st.integers(1, 3), min_size=1, max_size=6)
)
def test_alignment_equals_torchaudios(seed, tokens):
    generator = torch.Generator().manual_seed(seed)
    log_probs = torch.randn(1, 20, 4, generator=generator).log_softmax(2)
    path, scores = forced_align(log_probs[:, :15], torch.tensor([tokens]))
    expected = [(s.start, s.end) for s in merge_tokens(path[0], scores[0])]
    counts = torch.tensor([15]), torch.tensor([len(tokens)])
    spans = torch.stack(
        align(log_probs, torch.tensor([tokens + [1]]), *counts, 0), 2
    )
    assert [*map(tuple, spans[0].tolist())] == [*expected, (0, 0)]


def test_a_logistic_fit_recovers_the_truth_and_survives_one_outcome():
    generator = np.random.default_rng(0)
    raw = generator.normal(size=20000)
    outcomes = generator.random(20000) < 1 / (1 + np.exp(1 - 2 * raw))
    assert Logistic.fit(raw, outcomes) == pytest.approx((2, -1), abs=0.08)
    assert Logistic.fit([1, 2], [True, True])(1.5) == pytest.approx(
        0.75, abs=0.01
    )


def test_a_head_that_no_longer_spells_calls_nothing_off_prompt():
    assert least_match(np.linspace(0, 0.5, 50)) == 0
    assert 0.2 < least_match(np.linspace(0.2, 1, 50)) < 0.22


def test_the_terminal_colours_words_and_also_says_it_in_text(
    capsys, monkeypatch
):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    print_pronunciation(
        SCORER.score(say("bold a bat", LETTERS), "[bold] a cat")
    )
    prompt, _, note = capsys.readouterr().out.splitlines()[:3]
    assert re.sub("\x1b.*?m", "", prompt) == "[bold] a cat"
    assert "32mbold" in prompt and "31mcat" in prompt
    assert (
        note.startswith("- cat at 1.2 s")
        and "'c' in cat sounded like 'b'" in note
    )
