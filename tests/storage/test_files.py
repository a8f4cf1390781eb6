import sys
from pathlib import Path

import pytest

from speechbrain_nocasa.storage import files
from speechbrain_nocasa.storage.files import clear_drafts, replacing


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").write_text("old")
    return tmp_path / "model"


def export(folder):
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / "weights").write_text("new")


def test_a_file_and_a_folder_never_replace_each_other(model):
    with pytest.raises(OSError) as raised, replacing(model) as draft:
        draft.write_text("a page")
    assert raised.value.filename == str(model)
    with pytest.raises(OSError):
        export(model / "weights")
    assert (model / "weights").read_text() == "old"
    assert [*model.parent.rglob("*")] == [model, model / "weights"]


def test_a_link_stays_a_link_and_a_private_file_private(model):
    link, file = model.with_name("link"), model / "weights"
    link.symlink_to(file)
    file.chmod(0o600)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and file.read_text() == "new"
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot swap names")
def test_there_is_a_whole_folder_at_every_line_of_a_replacement(model):
    seen = set()

    def look(frame, event, argument):
        weights = model / "weights"
        seen.add(weights.exists() and weights.read_text())
        return look

    tracer = sys.gettrace()
    sys.settrace(look)
    try:
        export(model)
    finally:
        sys.settrace(tracer)
    assert seen == {"old", "new"}
    assert [*model.parent.iterdir()] == [model]


def test_with_no_swap_an_interrupted_replacement_is_undone(model, monkeypatch):
    monkeypatch.setattr(files, "_exchange", lambda *paths: False)
    rename = Path.rename

    def interrupted(path, target):
        if path.suffix == ".part":
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", interrupted)
        export(model)
    assert (model / "weights").read_text() == "old"
    export(model)
    assert (model / "weights").read_text() == "new"
    assert [*model.parent.iterdir()] == [model]


def test_clearing_drafts_restores_a_folder_and_spares_the_users_files(model):
    tag, notes = "a" * 32, model.with_name("model.notes.part")
    model.rename(f"{model}.{tag}.old")
    model.with_name(f"model.{tag}.part").mkdir()
    model.with_name(f".model.{tag}").touch()
    notes.touch()
    clear_drafts(model)
    assert sorted(model.parent.iterdir()) == [model, notes]
    assert (model / "weights").read_text() == "old"
