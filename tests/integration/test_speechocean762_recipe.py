import http.server
import io
import json
import shutil
import tarfile
import threading
from types import SimpleNamespace

import huggingface_hub.constants
import numpy as np
import pytest
import scipy.stats
from running import read_json, read_rows, train, write_rows
from tiny import ROOT, write_backbone

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import quality
from speechbrain_nocasa.feedback.frames import Frames
from speechbrain_nocasa.feedback.reading import Likeness, Reading, WordAttempt
from speechbrain_nocasa.inference import assessment

CORPUS = ROOT / "tests/samples/speechocean762"
TAKE = CORPUS / "WAVE/SPEAKER0004/000040001.WAV"
BACKBONE = ROOT / "tests/samples/backbone"


def run(folder, data_folder=CORPUS, **overrides):
    tiny = {"backbone": BACKBONE, "taps": [1, 3], "lora_layers": 1}
    tiny |= {"ctc_only_steps": 1, "batch_size": 2, "head_dim": 8}
    return train(
        "speechocean762",
        output_folder=folder,
        data_folder=data_folder,
        **tiny | overrides,
    )


@pytest.fixture(scope="module")
def server():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(CORPUS, "speechocean762")
    body, asked = packed.getvalue(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(
                body[: len(body) // 2] if self.path == "/half" else body
            )

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield SimpleNamespace(
            url=f"http://127.0.0.1:{running.server_port}", asked=asked
        )
        running.shutdown()


@pytest.fixture(scope="module")
def finished(server, tmp_path_factory):
    root = tmp_path_factory.mktemp("speechocean762")
    return run(root / "run", root / "data", data_url=f"{server.url}/whole")


def test_the_corpus_is_downloaded_once(finished, server):
    data = finished.parent / "data"
    assert (
        data / "speechocean762" / TAKE.relative_to(CORPUS)
    ).read_bytes() == TAKE.read_bytes()
    before = (finished / "predictions_test.csv").read_bytes()
    run(finished, data, data_url=f"{server.url}/whole")
    assert server.asked.count("/whole") == 1
    assert (finished / "predictions_test.csv").read_bytes() == before


@pytest.mark.parametrize("path", ["half", "gone"])
def test_a_failed_download_leaves_nothing(server, tmp_path, path):
    with pytest.raises(SystemExit, match="error: cannot download"):
        run(
            tmp_path / "run", tmp_path / "data", data_url=f"{server.url}/{path}"
        )
    assert [*(tmp_path / "data").iterdir()] == []


def test_the_figures_are_those_of_the_predictions(finished):
    rows = read_rows(finished / "predictions_test.csv")
    metrics = read_json(finished / "metrics.json")
    for key in "phone", "word_accuracy":
        rated, predicted = (
            np.array(" ".join(row[column] for row in rows).split(), float)
            for column in (key, f"predicted_{key}")
        )
        figures = metrics["test, adults"]
        assert figures[f"{key}_Pearson"]["value"] == pytest.approx(
            scipy.stats.pearsonr(rated, predicted)[0], abs=0.01
        )
        assert figures[f"{key}_MSE"]["value"] == pytest.approx(
            np.mean((rated - predicted) ** 2), abs=1e-3
        )
    # The three experts give the mark less one, the mark, and the mark plus one.
    assert metrics["test, one expert"]["total_MSE"]["value"] == pytest.approx(
        1.5
    )
    assert metrics["test, one expert"]["phone_Pearson"]["value"] > 0.8


def test_the_moved_model_gives_the_test_stages_scores(
    finished, tmp_path, monkeypatch
):
    def straight_through(frames, words, vocabulary, goes_on):
        said = [
            WordAttempt(i, w.variants[0], 0, 0) for i, w in enumerate(words)
        ]
        return Reading(
            said, [], Likeness(*[1.0] * len(Likeness._fields)), False
        )

    # A random head cannot follow a reader.
    monkeypatch.setattr(Frames, "follow", straight_through)
    monkeypatch.setattr(assessment, "is_skipped", lambda *_: False)
    monkeypatch.setattr(quality, "_MARGIN", 0)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    moved = shutil.copytree(finished / "model", tmp_path / "model")
    row = read_rows(finished / "predictions_test.csv")[1]
    result = PronunciationScorer.from_pretrained(moved).score(
        TAKE, row["text"], row["phones"].split("|")
    )
    scores = {name: [score] for name, score in result.scores.items()} | {
        "phone": [unit.score for word in result.words for unit in word.units],
        "word_accuracy": [word.score for word in result.words],
        "word_total": [word.scores["total"] for word in result.words],
    }
    for key, own in scores.items():
        expected = [*map(float, row[f"predicted_{key}"].split())]
        assert own == pytest.approx(expected, abs=1e-3)
    assert 0 < result.confidence < 1
    assert "CC BY 4.0" in (moved / "README.md").read_text()


def test_another_backbone_under_the_adapters_is_refused(finished, tmp_path):
    folder = shutil.copytree(finished / "model", tmp_path / "model")
    other = write_backbone(tmp_path / "other", "norwegian", seed=1)
    config = read_json(folder / "model.json") | {"backbone": str(other)}
    (folder / "model.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="is not what .* was trained on"):
        PronunciationScorer.from_pretrained(folder)


def test_a_final_run_borrows_the_calibration_and_takes_a_split(
    finished, tmp_path
):
    rows = [
        {"Speaker": n, "Split": s}
        for n, s in [(4, "Train"), (2, "dev"), (1, "test")]
    ]
    final = run(
        tmp_path / "run",
        speaker_table=write_rows(tmp_path / "split.csv", rows),
        train_on_all=True,
        calibration_from=finished / "model",
    )
    assert {
        r["speaker"] for r in read_rows(final / "predictions_test.csv")
    } == {"0001"}
    assert "speakers 0002, 0004\n" in (final / "model/README.md").read_text()
    first, second = (
        read_json(f / "model/model.json") for f in (finished, final)
    )
    assert first["calibration"] == second["calibration"]


def test_scores_at_the_root_are_read_and_their_faults_named(tmp_path):
    corpus = shutil.copytree(CORPUS, tmp_path / "corpus")
    for path in (corpus / "resource").iterdir():
        path.rename(corpus / path.name)
    scores = read_json(corpus / "scores.json")
    scores["000010000"]["words"][0]["phones"] = ["W", "IY0", "Q"]
    (corpus / "scores.json").write_text(json.dumps(scores))
    with pytest.raises(
        SystemExit, match="(?s)2 problems.*000010000: 'Q' is not"
    ):
        run(tmp_path / "run", corpus)
