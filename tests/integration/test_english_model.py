"""The model in the package, on synthetic speech. It downloads its backbone."""

import json
import subprocess
import sys

import numpy as np
import pytest
from tiny import SAMPLE, SAMPLE_ROWS, speech

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.models.languages import ENGLISH_MODEL
from speechbrain_nocasa.text.english.lexicon import look_up

PROMPT = "Open the small box"
CLEAN = [i for i, row in enumerate(SAMPLE_ROWS) if row["score"] == "5"]


@pytest.fixture(scope="module")
def scorer():
    try:
        return PronunciationScorer.from_pretrained()
    except InputError as error:
        if "cannot load the backbone" not in str(error):
            raise
        pytest.skip(f"the backbone cannot be downloaded: {error}")


def test_it_is_small_and_credits_its_data():
    assert sum(f.stat().st_size for f in ENGLISH_MODEL.iterdir()) < 15e6
    assert "CC BY 4.0" in (ENGLISH_MODEL / "README.md").read_text()


def test_the_command_needs_no_model_or_slow_import_and_prints_json_alone(
    scorer,
):
    take, prompt = SAMPLE / "audio/016.opus", "“Open the small box!”"
    script = (
        "import sys; sys.modules.update(transformers=None, speechbrain=None);"
        "from speechbrain_nocasa.apps.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "score", take, prompt, "--json"],
        capture_output=True,
        text=True,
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


def test_a_changed_sound_is_mostly_the_lowest_and_marked(scorer):
    lowest = marked = 0
    for index in CLEAN[:10]:
        prompt = SAMPLE_ROWS[index]["text"]
        phones = [[*look_up(word.lower())[0]] for word in prompt.split()]
        phones[1][0] = "CH"
        words = scorer.score((speech(index), 16000), prompt, phones).words
        units = [unit for word in words for unit in word.units]
        lowest += min(units, key=lambda unit: unit.score).unit == "CH"
        marked += words[1].units[0].verdict != "correct"
    assert lowest >= 8 and marked >= 6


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
