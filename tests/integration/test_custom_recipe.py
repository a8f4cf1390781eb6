import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from running import ROWS, read_rows, train, write_rows
from tiny import SAMPLE, speech

from speechbrain_nocasa import PronunciationScorer


@pytest.fixture
def run(tmp_path, backbones):
    def run(table, name="out", **overrides):
        if isinstance(table, list):
            table = write_rows(tmp_path / "table.csv", table)
        overrides.setdefault("backbone", backbones["english"])
        return train(
            "Custom", table=table, output_folder=tmp_path / name, **overrides
        )

    return run


def probabilities(row):
    return {key[2:]: float(row[key]) for key in row if key.startswith("p_")}


@pytest.mark.parametrize("shape", ["english", "norwegian"])
def test_a_moved_model_scores_offline_as_the_test_stage_did(
    run, tmp_path, backbones, shape
):
    backbone = shutil.copytree(backbones[shape], tmp_path / "backbone")
    output = run(ROWS, backbone=backbone)
    rows = read_rows(output / "predictions_test.csv")
    model = shutil.move(output / "model", tmp_path / "moved")
    shutil.rmtree(output)
    shutil.rmtree(backbone)

    nocasa = Path(sys.executable).with_name("nocasa")
    done = subprocess.run(
        [
            nocasa,
            "score",
            rows[0]["id"],
            rows[0]["text"],
            "--model",
            model,
            "--json",
        ],
        env=os.environ
        | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")},
        capture_output=True,
    )
    assert done.stderr == b""
    result = json.loads(done.stdout)
    assert result["probabilities"] == pytest.approx(
        probabilities(rows[0]), abs=1e-5
    )
    assert result["scores"] == {"total": int(rows[0]["predicted"])}

    scorer = PronunciationScorer.from_pretrained(model)
    for row in rows:
        result = scorer.score(row["id"], row["text"])
        assert result.probabilities == pytest.approx(
            probabilities(row), abs=1e-5
        )
    assert not any("jazz" in row["text"] for row in ROWS)
    assert scorer.score(rows[0]["id"], "jazz").scores["total"] in range(1, 6)


def test_a_spreadsheets_table_gives_the_clean_tables_result(run, tmp_path):
    rows = [row | {"score": int(row["score"]) / 2} for row in ROWS]
    lines = ["Class 3B;;", "", "AUDIO;Text;Score;Speaker;Split"]
    for row in rows:
        score = str(row["score"]).replace(".", ",")
        cells = (
            row["audio"],
            row["text"],
            score,
            row["speaker"],
            row["split"].title(),
        )
        lines += [";".join(cells), ";;;;"]
    saved = tmp_path / "saved.csv"
    saved.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    clean, messy = (
        read_rows(
            run(table, name, scale=[0.5, 1, 1.5, 2, 2.5])
            / "predictions_test.csv"
        )
        for table, name in [(rows, "clean"), (saved, "messy")]
    )
    assert len(clean) == 10
    assert messy == clean


def test_every_bad_row_is_reported_at_once_before_training(run, tmp_path):
    rows = [row | {"id": str(i)} for i, row in enumerate(ROWS)]
    faults = {
        3: ({"id": "0"}, "duplicate id '0', also in table.csv row 2"),
        4: ({"audio": "gone.wav"}, "no such file"),
        5: ({"score": "7"}, "score '7' is not on the scale"),
        6: ({"text": "It costs $5"}, "the model cannot spell '$', '5'"),
        7: (
            {"split": "test"},
            "speaker 'en-us+m1' is in test here and in train",
        ),
        8: ({"split": "tset"}, "split 'tset'"),
        9: ({"speaker": ""}, "no speaker"),
        10: ({"score": ""}, "score ''"),
        11: ({"audio": __file__}, "cannot read"),
        51: ({"audio": ROWS[0]["audio"]}, "the recording is in another split"),
    }
    for number, (change, _) in faults.items():
        rows[number - 2] |= change
    with pytest.raises(SystemExit) as stop:
        run(rows)
    assert f"{len(faults)} problems" in stop.value.code
    for number, (_, message) in faults.items():
        assert f"table.csv row {number}: {message}" in stop.value.code
    assert not (tmp_path / "out/train_log.txt").exists()


def test_unusable_clips_are_listed_and_training_goes_on(run, tmp_path, capsys):
    clips = {
        "10ms.wav": speech()[2000:2160],
        "25ms.wav": speech()[2000:2400],
        "150ms.wav": speech()[2000:4400],
    }
    for name, samples in clips.items():
        soundfile.write(tmp_path / name, samples, 16000)
    (tmp_path / "corrupt.wav").write_bytes(b"RIFF" + bytes(99))
    extra = [
        ROWS[0] | {"audio": name, "text": "a"}
        for name in [*clips, "corrupt.wav"]
    ]
    # The shortest usable clip, sped up, is too short for the convolutions.
    output = run(
        extra + ROWS,
        speech_threshold=0,
        speeds=[110],
        time_mask_width=10,
        dev_share=0,
    )
    listed = capsys.readouterr().out.partition("Going into epoch 1")[0]
    assert "2 recording(s) cannot be used" in listed
    assert (
        "row 2: " in listed and "10ms.wav: the recording is too short" in listed
    )
    assert "row 5: cannot read" in listed
    history = json.loads((output / "save/history.json").read_text())
    assert np.isfinite([epoch["train_loss"] for epoch in history]).all()


def test_named_levels_and_no_speakers(run, capsys):
    rows = [
        {
            "audio": r["audio"],
            "text": r["text"],
            "score": "Good" if r["score"] > "3" else "weak",
        }
        for r in ROWS
    ]
    output = run(rows, scale="[weak, good]")
    assert "There is no dev set" in capsys.readouterr().out
    result = PronunciationScorer.from_pretrained(output / "model").score(
        rows[0]["audio"], rows[0]["text"]
    )
    assert list(result.probabilities) == ["weak", "good"]
    assert result.scores["total"] == max(
        result.probabilities, key=result.probabilities.get
    )


@pytest.mark.parametrize(
    "override, message",
    [
        ({"batchsize": 3}, "batchsize"),
        ({"batch_size": "many"}, "batch_size must be a number"),
        ({"ordinal_loss": "no"}, "ordinal_loss must be True or False"),
        ({"lr": "null"}, "lr must be a number"),
        ({"scale": "1,2,3"}, "scale must be a list"),
        ({"backbone": "/no/such/folder"}, "does not exist"),
    ],
)
def test_a_bad_setting_is_one_message(run, override, message):
    with pytest.raises(SystemExit, match=f"error: .*{message}"):
        run(ROWS, **override)


def test_the_sample_is_small_and_scored_as_its_readme_says():
    files = [path for path in SAMPLE.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 2_000_000
    for row in read_rows(SAMPLE / "table.csv"):
        words = zip(row["text"].split(), row["said"].split(), strict=True)
        assert int(row["score"]) == 5 - sum(a != b for a, b in words)
        assert SAMPLE / row["audio"] in files
