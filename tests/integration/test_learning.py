"""Each pronunciation scorer learns a task that needs both sound and prompt."""

import json
import random
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
from running import read_json, train, write_rows
from tiny import write_backbone, write_recognizer

from speechbrain_nocasa.corpus.rated_sentences import SCORE_KEYS, RatedSentence

PITCHES = {"a": 300, "o": 1200, "i": 3000}
NO_DROPOUT = dict.fromkeys(
    ["hidden_dropout", "attention_dropout", "activation_dropout"], 0.0
)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    sizes = {"num_hidden_layers": 2, "conv_dim": [16] * 7, "hidden_size": 32}
    folder = tmp_path_factory.mktemp("backbone")
    return write_backbone(folder, "norwegian", **sizes, **NO_DROPOUT)


def sing(path, vowels, draw):
    """Write each vowel as a tone of whole frames, with some hiss."""
    steps = np.concatenate(
        [np.full(320 * draw.randint(7, 10), PITCHES[v]) for v in vowels]
    )
    tones = 0.3 * np.sin(2 * np.pi * np.cumsum(steps) / 16000)
    hiss = np.random.default_rng(draw.getrandbits(32)).normal(size=len(tones))
    soundfile.write(path, tones + 0.01 * hiss, 16000)
    return str(path)


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    """Each word is as often said for its own prompt as for the other's."""
    folder, draw = tmp_path_factory.mktemp("words"), random.Random(0)
    for split, size in ("train", 32), ("test", 40):
        (folder / split).mkdir()
        rows = []
        for number in range(size):
            prompt, said = "ai"[number % 2], "ai"[number // 2 % 2]
            name = f"{split}{number}.wav"
            sing(folder / split / name, said, draw)
            score = 2 if said == prompt else 1
            rows.append({"File Name": name, "Word": prompt, "Score": score})
        write_rows(folder / f"{split}.csv", rows)
    write_rows(folder / "test_labels.csv", rows)
    return folder


@pytest.mark.parametrize(
    "yaml, own",
    [
        ("gop_ctc", {"backbone_lr_factor": 1, "d_model": 32, "d_ffn": 32}),
        ("prefix", {"backbone_lr_factor": 1, "prefix_lr_factor": 30}),
        ("e2e_r", {"backbone_lr": 0.003, "decoder_lr": 0.01, "tower_dim": 32}),
    ],
)
def test_a_classifier_learns_whether_the_prompt_was_said(
    yaml, own, words, backbone, tmp_path
):
    if yaml == "e2e_r":
        backbone = write_recognizer(tmp_path / "asr", backbone, ["a i"])
    output = train(
        "NOCASA",
        yaml,
        data_folder=words,
        output_folder=tmp_path / "out",
        backbone=backbone,
        scale=[1, 2],
        train_on_all=True,
        speech_threshold=0,
        frozen_layers=1,
        number_of_epochs=15,
        grad_accumulation_factor=1,
        lr=0.005,
        time_mask_prob=0,
        feature_mask_prob=0,
        speeds=[100],
        **own,
    )
    # Sound alone, or the prompt alone, gives 50.
    assert read_json(output / "metrics.json")["test"]["UAR"]["value"] > 85


def test_the_multi_aspect_network_learns_which_phone_was_wrong(
    backbone, tmp_path
):
    draw, phones = random.Random(0), {"a": "AA", "o": "OW", "i": "IY"}
    names, sentences = {"a": "ah", "o": "oh", "i": "e"}, []
    for number in range(88):
        prompt = draw.sample([*phones], 3)
        said, wrong = prompt.copy(), draw.randrange(3)
        if number % 2:
            said[wrong] = draw.choice([v for v in phones if v != said[wrong]])
        right = [float(a == b) for a, b in zip(prompt, said, strict=True)]
        ratings = {key: [4 + 6 * min(right)] for key in SCORE_KEYS}
        ratings |= {k: [10 * r for r in right] for k in ratings if "word" in k}
        sentence = RatedSentence(
            *[str(number)] * 2,
            sing(tmp_path / f"{number}.wav", said, draw),
            " ".join(names[vowel] for vowel in prompt),
            "",
            str(number // 8),
            "train" if number < 48 else "test",
            phones=[[phones[vowel]] for vowel in prompt],
            ratings=ratings | {"phone": [2 * r for r in right]},
        )
        sentences.append(asdict(sentence))
    (tmp_path / "out/save").mkdir(parents=True)
    (tmp_path / "out/save/manifest.json").write_text(json.dumps(sentences))
    output = train(
        "speechocean762",
        output_folder=tmp_path / "out",
        skip_prep=True,
        backbone=backbone,
        taps=[1, 2],
        head_dim=32,
        raters=1,
        number_of_epochs=12,
        ctc_only_steps=24,
        lr=0.02,
        state_dropout=0,
        time_mask_prob=0,
        dictionary_prob=0,
    )
    metrics = read_json(output / "metrics.json")["test"]
    for key in "phone", "word_accuracy", "total":
        assert metrics[f"{key}_Pearson"]["value"] > 0.6, key
