"""A run loses nothing of the user's, nor of an earlier run."""

import shutil

import pytest
from running import ROWS, read_json, run_row, run_script, write_rows
from tiny import ROOT, random_model

from speechbrain_nocasa import InputError
from speechbrain_nocasa.brains.scoring import ScoringBrain
from speechbrain_nocasa.models.pronunciation import save_model

RECIPE = "Custom/gop_ctc"
FEW = [row for number, row in enumerate(ROWS) if number % 10 < 3]


def contents(folder):
    """All but the log and the cache, which only ever grow."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
        and path.name != "log.txt"
        and path.parent.name != "cache"
    }


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    settings = {"table": write_rows(root / "t.csv", FEW), "number_of_epochs": 2}
    return run_row(RECIPE, root / "out", **settings), settings


@pytest.fixture
def rerun(first, tmp_path):
    """Runs in a copy of a finished run's folder."""
    folder = shutil.copytree(first[0], tmp_path / "out")
    return lambda *switches, **changes: run_row(
        RECIPE, folder, *switches, **first[1] | changes
    )


@pytest.mark.parametrize(
    "name",
    [
        "model/notes.txt",
        "model",
        "metrics.json",
        "metrics.json/notes.txt",
        "hyperparams.yaml",
        "train.py",
        "log.txt",
        "save/manifest.json",
        "save/run.json",
        "save/CKPT+mine/CKPT.yaml",
    ],
)
def test_a_users_file_is_refused_before_anything_is_written(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit, match=f"error: .*{name.split('/')[0]}"):
        run_row(RECIPE, tmp_path)
    assert [p for p in tmp_path.rglob("*") if p.is_file()] == [tmp_path / name]
    assert (tmp_path / name).read_text() == "mine"


def test_overwrite_replaces_only_what_is_in_the_way(first, tmp_path):
    for name in "metrics.json", "experiment.py", "predictions_old.csv":
        (tmp_path / name).write_text("mine")
    run_row(RECIPE, tmp_path, "--overwrite", **first[1])
    kept = {
        name for name, text in contents(tmp_path).items() if text == b"mine"
    }
    assert kept == {"experiment.py", "predictions_old.csv"}
    assert contents(tmp_path).keys() - kept >= contents(first[0]).keys() - {
        name for name in contents(first[0]) if "CKPT" in name
    }


@pytest.mark.parametrize(
    "name", ["predictions_test.csv", "model/README.md", "model/model.json"]
)
def test_an_edited_result_is_kept(rerun, tmp_path, name):
    with (tmp_path / "out" / name).open("a") as file:
        file.write("\n\n")
    before = contents(tmp_path / "out")
    with pytest.raises(SystemExit, match=f"{name}.*--overwrite"):
        rerun(number_of_epochs=3)
    assert contents(tmp_path / "out") == before


def test_a_note_made_during_training_is_kept(rerun, tmp_path, monkeypatch):
    note, calibrate = tmp_path / "out/model/notes.txt", ScoringBrain.calibrate
    with monkeypatch.context() as patch:
        patch.setattr(
            ScoringBrain, "calibrate", lambda *a: note.touch() or calibrate(*a)
        )
        with pytest.raises(SystemExit, match="notes.txt"):
            rerun()
    assert note.exists()
    rerun("--overwrite=True")
    assert not note.exists()


def test_a_refused_or_failed_rerun_changes_nothing(rerun, tmp_path):
    before = contents(tmp_path / "out")
    rescored = write_rows(tmp_path / "a.csv", [FEW[0] | {"score": 1}, *FEW[1:]])
    broken = write_rows(tmp_path / "b.csv", [FEW[0] | {"score": 9}, *FEW[1:]])
    for change, message in [
        ({"ordinal_loss": False}, "another run .*ordinal_loss"),
        ({"opt_class": "!name:torch.optim.SGD"}, "another run .*opt_class"),
        ({"table": rescored}, "another run .*data"),
        ({"table": broken}, "not on the scale"),
        ({"number_of_epochs": 1}, "from epoch 2, so number_of_epochs cannot"),
    ]:
        with pytest.raises(SystemExit, match=message):
            rerun(**change)
        assert contents(tmp_path / "out") == before, change


def test_a_run_resumes_from_its_own_saved_settings(first, tmp_path):
    folder = run_row(RECIPE, tmp_path, **first[1] | {"number_of_epochs": 1})
    model = contents(folder / "model")
    script = ROOT / "recipes/Custom/scoring/train.py"
    backbone = ROOT / "tests/samples/backbone"
    run_script(script, folder / "hyperparams.yaml", f"--backbone={backbone}")
    assert contents(folder / "model") == model
    run_row(RECIPE, folder, **first[1], gradient_checkpointing=True)
    assert len(read_json(folder / "save/history.json")) == 2


def test_a_run_of_the_first_release_resumes_as_it_did_then(tmp_path):
    runs = ROOT / "tests/runs"
    folder = shutil.copytree(runs / "release_1", tmp_path / "run")
    (folder / "submission.csv").write_text("mended by hand")
    run_row(
        "NOCASA/e2e_r",
        folder,
        number_of_epochs=4,
        tower_dim=8,
        comparison_dim=8,
        improvement_threshold=2,  # So that the schedules' state matters.
        device="cpu",
    )
    # What that release's own train.py went on to.
    expected = read_json(runs / "release_1_resumed.json")
    assert read_json(folder / "save/history.json") == [
        pytest.approx(epoch, rel=1e-4) for epoch in expected
    ]
    assert (folder / "train_log.txt").read_text().count("epoch:") == 4
    kept = folder / "save/before_upgrade/submission.csv"
    assert kept.read_text() == "mended by hand"


def test_saving_a_model_deletes_no_other_file(backbones, tmp_path):
    model = random_model(backbones["english"])
    for _ in range(2):
        save_model(model, tmp_path, {})
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="would delete .*notes.txt"):
        save_model(model, tmp_path, {})
    assert (tmp_path / "notes.txt").exists()
