"""The shipped models, on synthetic speech. They download their backbone."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from tiny import ROOT, SAMPLE, SAMPLE_ROWS, speech

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.models.languages import (
    ENGLISH_MODEL,
    MULTILINGUAL_MODEL,
)
from speechbrain_nocasa.text.english.lexicon import look_up

PROMPT = "Open the small box"
CLEAN = [i for i, row in enumerate(SAMPLE_ROWS) if row["score"] == "5"]


def said(text):
    """Return a clip in which that was said, and what its prompt was."""
    index = [row["said"] for row in SAMPLE_ROWS].index(text)
    return (speech(index), 16000), SAMPLE_ROWS[index]["text"]


def marked(result):
    return [word.text for word in result.words if word.verdict != "correct"]


@pytest.fixture(scope="module")
def scorer():
    return load_or_skip()


def load_or_skip(language=None, **options):
    try:
        return PronunciationScorer.from_pretrained(language=language, **options)
    except InputError as error:
        if "CI" in os.environ or "cannot load the backbone" not in str(error):
            raise
        pytest.skip(f"the backbone cannot be downloaded: {error}")


@pytest.mark.parametrize(
    "folder, licence",
    [(ENGLISH_MODEL, "CC BY 4.0"), (MULTILINGUAL_MODEL, "CC0")],
)
def test_they_are_small_and_credit_their_data(folder, licence):
    assert sum(f.stat().st_size for f in folder.iterdir()) < 15e6
    assert licence in (folder / "README.md").read_text()


def test_the_first_use_needs_no_model_or_slow_import_and_prints_json_alone(
    scorer, tmp_path
):
    take, prompt = SAMPLE / "audio/016.opus", "“Open the small box!”"
    absent = ["transformers", "speechbrain", "onnx", "onnxscript", "numba"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from speechbrain_nocasa.apps.cli import main; main()"
    )
    caches = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    done = subprocess.run(
        [sys.executable, "-c", script, "score", take, prompt, "--json"],
        capture_output=True,
        text=True,
        env=os.environ | caches,
    )
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert result["scores"] == pytest.approx(
        scorer.score(take, PROMPT).scores, abs=0.01
    )
    assert [word["verdict"] for word in result["words"]] == ["correct"] * 4


def test_the_compiled_backbone_stays_near_the_exact_one(scorer):
    takes = [(speech(index), 16000) for index in CLEAN[:10]]
    prompts = [SAMPLE_ROWS[index]["text"] for index in CLEAN[:10]]
    exact = PronunciationScorer.from_pretrained(exact=True)
    ours, theirs = (
        np.array([r.scores["total"] for r in results])
        for results in (s.score_batch(takes, prompts) for s in (scorer, exact))
    )
    assert 0 < np.abs(ours - theirs).mean() < 0.15


@pytest.mark.cuda
@pytest.mark.parametrize("language", ["English", "Malay"])
def test_a_gpu_scores_and_streams_as_an_exact_cpu_does(language):
    cpu = load_or_skip(language, exact=True)
    gpu = load_or_skip(language, device="cuda")
    for index in range(10):
        samples, prompt = speech(index), SAMPLE_ROWS[index]["text"]
        expected = cpu.score((samples, 16000), prompt)
        reading = gpu.stream(prompt)
        for piece in np.array_split(samples, 4):
            reading.feed(piece, 16000)
        for got in gpu.score((samples, 16000), prompt), reading.finish():
            assert got.status == expected.status
            assert [w.score for w in got.words or ()] == pytest.approx(
                [w.score for w in expected.words or ()], abs=0.05
            )


def test_a_changed_sound_is_mostly_the_lowest_and_named(scorer):
    lowest = named = 0
    for index in CLEAN[:10]:
        prompt = SAMPLE_ROWS[index]["text"]
        phones = [[*look_up(word.lower())[0]] for word in prompt.split()]
        spoken, phones[1][0] = phones[1][0][:2], "CH"
        words = scorer.score((speech(index), 16000), prompt, phones).words
        units = [unit for word in words for unit in word.units]
        lowest += min(units, key=lambda unit: unit.score).unit == "CH"
        named += spoken in [s.unit for s in words[1].units[0].likeliest]
    assert lowest >= 8 and named >= 5


def test_another_sentence_silence_and_room_noise_get_no_score(scorer):
    room = np.random.default_rng(0).normal(0, 0.003, 48000)
    results = scorer.score_batch(
        [(samples, 16000) for samples in (speech(15), np.zeros(48000), room)],
        ["Three fish are in my tea", PROMPT, PROMPT],
    )
    assert [r.status for r in results] == [
        "off_prompt",
        "no_speech",
        "no_speech",
    ]


def test_the_microphone_hardly_matters(scorer):
    takes = [
        (speech(15), 16000),
        (speech(15) / 100, 16000),
        (np.pad(speech(15), (32000, 0)), 16000),
        encode_audio(speech(15), "ipod", "aac", 44100),
    ]
    first, *others = scorer.score_batch(takes, [PROMPT] * 4)
    for other in others:
        assert other.scores["total"] == pytest.approx(
            first.scores["total"], abs=0.4
        )


def test_a_long_passage_is_scored_to_its_end(scorer):
    clean = CLEAN[:60]
    samples = np.concatenate([np.pad(speech(i), (0, 3200)) for i in clean])
    prompt = ". ".join(SAMPLE_ROWS[i]["text"] for i in clean)
    assert len(samples) > 75 * 16000 and len(prompt) > 900
    result = scorer.score((samples, 16000), prompt)
    assert (
        len(result.words) == len(prompt.split()) and result.completeness > 0.97
    )
    assert result.words[-1].end == pytest.approx(len(samples) / 16000, abs=0.5)


def test_slips_in_a_robotic_voice_are_marked_far_more_than_right_words(scorer):
    found, false = [], []
    for index, row in enumerate(SAMPLE_ROWS[:120]):
        if row["score"] == "4":
            result = scorer.score((speech(index), 16000), row["text"])
            for word, spoken in zip(
                result.words, row["said"].split(), strict=True
            ):
                is_marked = word.verdict != "correct"
                assert is_marked == (word.score < 7)
                (false if spoken == word.text else found).append(is_marked)
    assert np.mean(found) > max(0.15, 3 * np.mean(false))


def test_a_drill_tells_a_pair_apart_and_hears_neither_in_other_speech(scorer):
    texts = ["they play with sand", "they pray with sand"]
    for text in texts:
        assert scorer.choose(said(text)[0], texts).choice == text
    assert scorer.choose((speech(15), 16000), texts).choice is None


def test_a_word_of_another_sound_gets_a_low_total(scorer):
    box = scorer.score((speech(15), 16000), PROMPT).words[-1]
    take = speech(15)[round((box.start - 0.05) * 16000) :], 16000
    right, wrong = (scorer.score(take, text) for text in ("box", "elephant"))
    assert marked(right) == [] and marked(wrong) == ["elephant"]
    assert wrong.scores["total"] < 5 < right.scores["total"]


def test_stress_is_heard_where_it_is_and_not_where_it_is_asked_for(scorer):
    def first_word(phones):
        given = [phones, None, None, None]
        return scorer.score((speech(15), 16000), PROMPT, given).words[0]

    right, moved = first_word("ˈoʊpən"), first_word("oʊˈpʌn")
    assert right.verdict == "correct" and moved.verdict == "mispronounced"
    assert moved.scores["stress"] < 7 < right.scores["stress"]
    assert [(s.stressed, s.heard_stressed) for s in moved.syllables] == [
        (False, True),
        (True, False),
    ]


def test_a_malay_reader_is_followed_over_the_same_backbone(scorer):
    malay = load_or_skip("Malay")
    assert malay._network.encoder is scorer._network.encoder
    take = ROOT / "tests/samples/school/m1-2.opus"
    assert marked(malay.score(take, "Saya suka buku")) == []
    assert marked(malay.score(take, "Saya makan buku")) == ["makan"]
    assert marked(malay.score(take, "Saya suka membaca buku")) == ["membaca"]


def test_a_passage_scores_as_its_sentences_and_pauses_never_help(scorer):
    takes = [speech(i) for i in CLEAN[:8]]
    prompts = [SAMPLE_ROWS[i]["text"] for i in CLEAN[:8]]
    alone = scorer.score_batch([(take, 16000) for take in takes], prompts)
    passages = [
        scorer.score(
            (np.concatenate([np.pad(t, (0, pause)) for t in takes]), 16000),
            ". ".join(prompts),
        )
        for pause in (8000, 24000, 64000)
    ]
    mean = np.mean([result.scores["total"] for result in alone])
    totals = [passage.scores["total"] for passage in passages]
    assert totals == pytest.approx([mean] * 3, abs=0.35)
    assert passages[2].scores["fluency"] < passages[0].scores["fluency"]


def test_other_talk_leaves_the_result_as_it_was(scorer):
    alone = scorer.score((speech(15), 16000), PROMPT)
    talk = np.pad(speech(CLEAN[20]), 8000)
    result = scorer.score((np.r_[talk, speech(15), talk], 16000), PROMPT)
    assert marked(result) == [] and len(result.other_speech) == 2
    assert result.scores == pytest.approx(alone.scores, abs=0.3)


def test_a_free_answer_is_transcribed_and_rated(scorer):
    free = PronunciationScorer(scorer.model, asr="openai/whisper-tiny")
    take, silence = (speech(15), 16000), (np.zeros(32000), 16000)
    answer, read, silent = free.score_batch(
        [take, take, silence], [None, PROMPT, None]
    )
    assert "box" in answer.transcript.lower() and answer.prompt is None
    assert all(
        answer.transcript.startswith(word.text, word.offset)
        for word in answer.words
    )
    assert answer.scores == pytest.approx(read.scores, abs=1.5)
    assert (read.transcript, silent.status) == (None, "no_speech")
    with pytest.raises(InputError, match="only the English model"):
        load_or_skip("Malay").score(take)
