"""Teaching a finished model another scale."""

import shutil

import numpy as np
import pytest
import soundfile
from make_models import MODELS
from running import ROWS, read_json, read_rows, train, write_rows
from tiny import ROOT

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.models.backbone import Backbone

ENGLISH, PHONES = MODELS / "format_2/two_head", MODELS / "format_2/phones"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """The bad readings are slow, which even a random model can hear."""
    folder, rows = tmp_path_factory.mktemp("school"), []
    for number, row in enumerate(ROWS[::2]):
        is_bad, path = number % 2, folder / f"{number}.wav"
        samples = load_audio(row["audio"])
        soundfile.write(path, np.repeat(samples, 1 + is_bad), 16000)
        score = ["good", "bad"][is_bad]
        rows.append(row | {"audio": path, "text": "we go", "score": score})
    return write_rows(folder / "table.csv", rows)


def adapt(table, folder, yaml="adapt", **overrides):
    options = {"table": table, "scale": ["bad", "good"], "backbone": ENGLISH}
    return train("Custom", yaml, output_folder=folder, **options | overrides)


def test_it_learns_the_scale_and_keeps_the_feedback(table, tmp_path):
    base = shutil.copytree(ENGLISH, tmp_path / "base")
    output = adapt(table, tmp_path / "run", backbone=base, folds=9)
    shutil.rmtree(base)
    folds = read_json(output / "metrics_folds.json")
    assert len(folds["folds"]) == 4 and folds["pooled"]["UAR"]["value"] > 85
    adapted, original = map(
        PronunciationScorer.from_pretrained, (output / "model", ENGLISH)
    )
    for row in read_rows(output / "predictions_test.csv"):
        result, before = (
            s.score(row["id"], "we go") for s in (adapted, original)
        )
        assert result.words == before.words and result.words
        if result.completeness == 1 and not any(
            w.repeats for w in result.words
        ):
            assert result.scores == {"total": row["predicted"]}
    assert "speechocean762" in (output / "model/base.md").read_text()


def test_a_model_of_several_languages_keeps_the_one(tmp_path):
    table = ROOT / "tests/samples/school/table.csv"
    options = {"backbone": PHONES, "scale": [2, 3, 4], "folds": 0}
    with pytest.raises(SystemExit, match="choose one with --language"):
        adapt(table, tmp_path / "none", **options)
    first = adapt(table, tmp_path / "a", language="ms", **options) / "model"
    again = adapt(table, tmp_path / "b", **options | {"backbone": first})
    results = [
        PronunciationScorer.from_pretrained(folder).score(
            table.with_name("m1-2.opus"), "Saya suka buku"
        )
        for folder in (first, again / "model")
    ]
    assert results[0] == results[1]
    assert results[0].probabilities["3"] < 1e-6  # No clip had it.
    with pytest.raises(InputError, match="scores Malay, not Tamil"):
        PronunciationScorer.from_pretrained(first, language="Tamil")


def test_a_finished_model_as_a_backbone_is_adapted_or_explained(
    table, tmp_path
):
    output = adapt(table, tmp_path / "run", "gop_ctc")
    assert read_json(output / "model/model.json")["kind"] == "adapted"
    with pytest.raises(InputError, match="run adapt.py"):
        Backbone(ENGLISH).frames(16000)
    with pytest.raises(SystemExit, match="no phone head to adapt"):
        adapt(table, tmp_path / "b", backbone=ROOT / "tests/samples/backbone")
