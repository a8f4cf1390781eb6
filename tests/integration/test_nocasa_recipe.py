"""The NOCASA recipe on made-up files of the challenge's shape."""

import numpy as np
import pytest
import soundfile
import torch
from running import ROWS, read_json, read_rows, train, write_rows
from safetensors.torch import load_file
from sklearn.metrics import balanced_accuracy_score
from speaker_models import write_wespeaker_model
from tiny import write_recognizer

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.brains.scoring import ScoringBrain

WORDS = ["bjoern", "takk", "baat", "klaer", "høne", "å"]


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    tables = {"train": [], "test": [], "test_labels": [], "speakers": []}
    for index, row in enumerate(ROWS):
        name, split = f"{index:04d}.wav", row["split"]
        (folder / split).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / split / name, load_audio(row["audio"]), 16000)
        entry = {"File Name": name, "Word": WORDS[index % len(WORDS)]}
        rated = entry | {"Score": row["score"]}
        tables["train" if split == "train" else "test_labels"].append(rated)
        tables["test"] += [entry] * (split == "test")
        tables["speakers"].append(
            {"File Name": name, "Speaker": row["speaker"]}
        )
    for name, rows in tables.items():
        write_rows(folder / f"{name}.csv", rows)
    return folder


@pytest.fixture
def run(tmp_path, corpus, backbones):
    def run(name="out", shape="norwegian", yaml="gop_ctc", **overrides):
        return train(
            "NOCASA",
            yaml,
            data_folder=corpus,
            output_folder=tmp_path / name,
            **{"grad_accumulation_factor": 2, "backbone": backbones[shape]}
            | overrides,
        )

    return run


def test_a_run_writes_submission_metrics_and_plots(run, corpus):
    output = run(number_of_epochs=4, lr=0.02)
    submission = read_rows(output / "submission.csv")
    labels = read_rows(corpus / "test_labels.csv")
    assert (
        (output / "submission.csv")
        .read_bytes()
        .startswith(b"File Name,predicted\n")
    )
    assert [r["File Name"] for r in submission] == [
        r["File Name"] for r in labels
    ]

    metrics = read_json(output / "metrics.json")
    uar = balanced_accuracy_score(
        [row["Score"] for row in labels],
        [row["predicted"] for row in submission],
    )
    assert metrics["test"]["UAR"]["value"] == pytest.approx(100 * uar)
    for name in "confusion_dev", "confusion_test", "learning_curves":
        assert (output / f"{name}.png").read_bytes().startswith(b"\x89PNG")

    clips = read_json(output / "save/manifest.json")
    assert len({c["speaker"] for c in clips}) == len(
        {(c["speaker"], c["split"]) for c in clips}
    )
    assert metrics["dev"]["clips"] == 10
    assert {c["text"] for c in clips} == {
        "bjørn",
        "takk",
        "båt",
        "klær",
        "høne",
        "å",
    }


def test_the_challenges_own_files_suffice_and_every_row_gets_a_score(
    run, corpus, tmp_path
):
    (corpus / "speakers.csv").unlink()
    (corpus / "test_labels.csv").unlink()
    (corpus / "test/0041.wav").write_bytes(b"damaged")
    soundfile.write(corpus / "test/0042.wav", np.zeros(48000), 16000)
    output = run(
        speaker_model=write_wespeaker_model(tmp_path / "speakers.onnx"),
        min_speakers=5,
        max_speakers=5,
    )
    submitted = [
        row["predicted"] for row in read_rows(output / "submission.csv")
    ]
    assert len(submitted) == 10 and set(submitted) <= set("12345")
    assert submitted[1:3] == ["3", "3"]
    rows = read_rows(output / "predictions_test.csv")
    assert [(r["status"], r["predicted"]) for r in rows[1:3]] == [
        ("error", ""),
        ("no_speech", ""),
    ]
    assert list(read_json(output / "metrics.json")) == ["dev"]
    clips = read_json(output / "save/manifest.json")
    pairs = {(c["speaker"], c["split"]) for c in clips if c["split"] != "test"}
    assert len(dict(pairs)) == 5
    assert sorted(split for _, split in pairs) == ["dev"] + ["train"] * 4


def test_without_speakers_there_is_no_silent_split(run, corpus, tmp_path):
    (corpus / "speakers.csv").unlink()
    missing = {"speaker_model": tmp_path / "missing.onnx"}
    with pytest.raises(SystemExit, match="40 to 45 speakers in 40 recordings"):
        run(**missing)
    with pytest.raises(SystemExit, match="cannot load the speaker model"):
        run(**missing, min_speakers=3, max_speakers=5)
    final = run(**missing, train_on_all=True, number_of_epochs=1)
    assert list(read_json(final / "metrics.json")) == ["test"]


def test_the_prefix_model_leaves_out_a_test_word_it_never_saw(
    run, corpus, capsys
):
    rows = read_rows(corpus / "test.csv")
    rows[0]["Word"] = "ukjent"
    write_rows(corpus / "test.csv", rows)
    output = run(yaml="prefix", frozen_layers=1)
    assert "does not know 'ukjent'" in capsys.readouterr().out
    assert read_json(output / "metrics.json")["test"]["unusable_clips"] == 1
    assert len(read_rows(output / "submission.csv")) == 10
    unknown, row, *_ = read_rows(output / "predictions_test.csv")
    assert (unknown["status"], unknown["predicted"]) == ("error", "")
    scorer = PronunciationScorer.from_pretrained(output / "model")
    result = scorer.score(corpus / "test" / row["id"], row["text"])
    assert result.probabilities == pytest.approx(
        {level: float(row[f"p_{level}"]) for level in "12345"}, abs=1e-5
    )


def test_e2e_r_anneals_three_rates_by_mae_and_keeps_the_best_uar(
    run, backbones, tmp_path, monkeypatch, capsys
):
    stats, rates = iter([(30, 0.9), (50, 1.0), (40, 0.5)]), []

    def dev_stats(brain):
        optimizers = brain.optimizers_dict.items()
        rates.append({n: o.param_groups[0]["lr"] for n, o in optimizers})
        return dict(zip(("UAR", "MAE"), next(stats), strict=True))

    monkeypatch.setattr(ScoringBrain, "dev_stats", dev_stats)
    letters = ["bjørn takk båt klær høne"]
    asr = write_recognizer(tmp_path / "asr", backbones["norwegian"], letters)
    run(yaml="e2e_r", backbone=asr, number_of_epochs=3, decoder_lr=0.001)
    assert rates[1] == {"head": 2e-4, "decoder": 1e-3, "backbone": 3e-6}
    assert rates[2] == pytest.approx(
        {"head": 1.6e-4, "decoder": 8e-4, "backbone": 2.7e-6}
    )
    assert "Keeping epoch 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    "shape, restore", [("english", True), ("norwegian", False)]
)
def test_ascii_spelling_can_stay(run, corpus, shape, restore):
    for table in corpus.glob("*.csv"):
        table.write_text(
            table.read_text().replace("ø", "oe").replace("å", "aa")
        )
    output = run(shape=shape, restore_letters=restore, number_of_epochs=1)
    assert read_json(output / "save/manifest.json")[0]["text"] == "bjoern"


def test_the_final_run_trains_on_dev_too(run):
    output = run(train_on_all=True)
    assert list(read_json(output / "metrics.json")) == ["test"]
    [checkpoint] = output.glob("save/CKPT*")
    # 40 clips make 5 batches, so 2 updates an epoch; 30 would make 4 batches.
    assert (checkpoint / "dataloader.ckpt").read_text() == "5"


def test_each_ablation_changes_what_it_names(run, backbones):
    def weights(name, **overrides):
        model = run(name, **overrides) / "model"
        return [
            load_file(model / f)
            for f in ("head.safetensors", "backbone/model.safetensors")
        ]

    def parts(head):
        return {name.split(".")[0] for name in head}

    original = load_file(backbones["norwegian"] / "model.safetensors")
    head, backbone = weights("full")
    assert parts(head) == {
        "embedding",
        "projection",
        "transformer",
        "classifier",
    }
    for name, before in original.items():
        fixed = "feature_extractor" in name or "masked_spec_embed" in name
        assert (
            torch.equal(backbone[name], before) == fixed
            or "k_proj.bias" in name
        ), name

    torch.testing.assert_close(
        weights("frozen", freeze_backbone=True)[1], original, atol=0, rtol=0
    )
    assert parts(head) - parts(weights("flat", transformer_layers=0)[0]) == {
        "transformer"
    }
    assert parts(head) - parts(weights("bare", embedding_dim=0)[0]) == {
        "embedding"
    }
    plain = weights("plain", ordinal_loss=False, class_weights=False)[0]
    assert not torch.allclose(
        plain["classifier.weight"], head["classifier.weight"]
    )


def test_a_missing_corpus_says_where_to_get_it(tmp_path):
    with pytest.raises(SystemExit, match="teflon.aalto.fi/nocasa-2025"):
        train("NOCASA", data_folder=tmp_path / "none", output_folder=tmp_path)
