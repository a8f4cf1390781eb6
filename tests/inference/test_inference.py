import json
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from tiny import SAMPLE, SHAPES, random_model, speech

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.apps.cli import main

TAKE = str(SAMPLE / "audio/001.opus")


@pytest.fixture(scope="module")
def folder(scorer_folder):
    return scorer_folder


@pytest.fixture(scope="module")
def scorer(folder):
    return PronunciationScorer.from_pretrained(folder)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_result_ignores_its_batch(backbones, shape, device):
    scorer = PronunciationScorer(random_model(backbones[shape]), device)
    long = np.concatenate([speech(i) for i in range(9)])[: 8 * 16000]
    clips = [
        speech()[:9600],
        long,
        speech(1)[:10500],
        long,
        long,
        long,
        speech(2),
    ]
    prompts = ["we", "we saw three ships", "take it", "a", "b", "c", "takk"]
    recordings = [(clip, 16000) for clip in clips]
    together = scorer.score_batch(recordings, prompts)
    for result, recording, prompt in zip(
        together, recordings, prompts, strict=True
    ):
        alone = scorer.score(recording, prompt)
        assert result.status == "ok"
        assert result.probabilities == pytest.approx(
            alone.probabilities, abs=1e-4
        )


def test_two_frames_fit_ab_but_not_abc_or_aa(backbones):
    scorer = PronunciationScorer(random_model(backbones["english"], 0))
    two_frames = speech()[2000:2720], 16000
    results = scorer.score_batch([two_frames] * 3, ["ab", "abc", "aa"])
    assert [result.status for result in results] == [
        "ok",
        "too_short",
        "too_short",
    ]
    assert sum(results[0].probabilities.values()) == pytest.approx(1)


def test_a_faulty_recording_gets_no_score_and_fails_alone(scorer):
    recordings = [
        b"junk",
        TAKE,
        (np.zeros(48000), 16000),
        (np.zeros(0), 16000),
        TAKE,
    ]
    results = scorer.score_batch(recordings, ["we"] * 4 + ["5"])
    statuses = ["error", "ok", "no_speech", "too_short", "error"]
    assert [result.status for result in results] == statuses
    assert [r.status for r in results if "scores" in r.to_dict()] == ["ok"]
    assert results[1] == scorer.score(TAKE, "we")
    with pytest.raises(InputError, match="not audio"):
        scorer.score(b"junk", "we")


def test_the_command_prints_the_apis_result(folder, scorer, capsys):
    expected = scorer.score(TAKE, "We saw…")
    main(["score", TAKE, "We saw…", "--model", str(folder), "--json"])
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    main(["score", TAKE, "We saw…", "--model", str(folder)])
    assert capsys.readouterr().out.startswith(
        f"We saw…\nRating: {expected.scores['total']} "
    )
    with pytest.raises(SystemExit, match="error: cannot read gone.wav"):
        main(["score", "gone.wav", "we", "--model", str(folder)])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_plain_ctc_model_gives_feedback_and_no_rating(
    backbones, shape, capsys
):
    main(["score", TAKE, "Bear!", "--model", str(backbones[shape]), "--json"])
    result = json.loads(capsys.readouterr().out)
    assert "scores" not in result
    [word] = result["words"]
    assert "".join(unit["unit"] for unit in word["units"]).lower() == "bear"


def test_a_recording_past_three_minutes_is_rated_in_segments(scorer):
    samples = np.tile(np.pad(speech(), 16000), 62)
    assert len(samples) > 180 * 16000
    result = scorer.score((samples, 16000), "we saw three ships " * 62)
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert len(result.words) == 4 * 62


def test_help_imports_nothing_heavy():
    script = (
        "import sys, speechbrain_nocasa.apps.cli;"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    script = (
        "import speechbrain_nocasa.audio.activity as a, numpy;"
        "a.has_speech(numpy.arange(999.0))"
    )
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=home, check=True)
    assert not [*tmp_path.rglob("*")]


def test_a_hub_id_is_downloaded(folder, scorer, monkeypatch, tmp_path):
    def download(name, allow_patterns, tqdm_class):
        def unwanted(parent, names):
            paths = {n: Path(parent, n).relative_to(folder) for n in names}
            return [
                n
                for n, path in paths.items()
                if (folder / path).is_file()
                and not any(fnmatch(path, p) for p in allow_patterns)
            ]

        return shutil.copytree(folder, tmp_path / name, ignore=unwanted)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    downloaded = PronunciationScorer.from_pretrained("a/b")
    assert downloaded.score(TAKE, "we") == scorer.score(TAKE, "we")


def test_the_folder_is_data_alone_and_names_no_local_path(folder, backbones):
    for path in filter(lambda p: p.is_file(), folder.rglob("*")):
        assert path.suffix in (".json", ".safetensors", ".md")
        assert (
            str(backbones["english"].parent).encode() not in path.read_bytes()
        )


@pytest.mark.parametrize(
    "name, damage, message",
    [
        ("model.json", None, "not a model folder"),
        ("model.json", lambda b: b[:50], "damaged"),
        (
            "model.json",
            lambda b: b.replace(b'version": 2', b'version": 3'),
            "upgrade",
        ),
        (
            "model.json",
            lambda b: b.replace(b'"layers": 1', b'"layers": 2'),
            "not fit",
        ),
        ("head.safetensors", lambda b: b[:-9], "damaged"),
        ("backbone/model.safetensors", None, "missing"),
        (
            "backbone/model.safetensors",
            lambda b: b[:-9] + bytes(9),
            "not the file",
        ),
        (
            "backbone/vocab.json",
            lambda b: b.replace(b'"A"', b'"a"'),
            "vocab.json is not the file",
        ),
    ],
)
def test_a_damaged_folder_is_refused(folder, tmp_path, name, damage, message):
    path = shutil.copytree(folder, tmp_path / "model") / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        PronunciationScorer.from_pretrained(tmp_path / "model")
