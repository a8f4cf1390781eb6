"""Model folders as earlier code wrote them."""

import json
import shutil

import pytest
from make_models import KINDS, MODELS, outputs
from running import read_json

from speechbrain_nocasa import InputError
from speechbrain_nocasa.models.folder import FORMAT_VERSION, PURPOSES

every_kind = pytest.mark.parametrize("kind", KINDS)
NEWEST = MODELS / f"format_{FORMAT_VERSION}"


def test_each_kind_is_kept():
    assert len([*MODELS.glob("format_*")]) == FORMAT_VERSION
    assert {path.name for path in NEWEST.glob("*/")} == {*PURPOSES} - {"custom"}


@pytest.mark.parametrize(
    "folder",
    sorted(MODELS.glob("format_*/*/")),
    ids=lambda f: "/".join(f.parts[-2:]),
)
def test_a_folder_still_says_what_it_said(folder):
    expected = read_json(folder.parent / "outputs.json")[folder.name]
    assert outputs(folder) == pytest.approx(expected, abs=2e-3)


@every_kind
def test_any_changed_or_missing_file_is_refused_by_name(kind, tmp_path):
    folder = shutil.copytree(NEWEST / kind, tmp_path / kind)
    for path in [*folder.rglob("*.safetensors"), *folder.rglob("*.json")]:
        whole = path.read_bytes()
        for damaged in whole[:-4] + b"\1\2\3\4", None:
            path.write_bytes(damaged) if damaged else path.unlink()
            with pytest.raises(InputError, match=str(folder)):
                outputs(folder)
        path.write_bytes(whole)


@every_kind
def test_a_newer_format_asks_for_an_upgrade(kind, tmp_path):
    path = shutil.copytree(NEWEST / kind, tmp_path / kind) / "model.json"
    newer = read_json(path) | {"format_version": FORMAT_VERSION + 1}
    path.write_text(json.dumps(newer))
    with pytest.raises(InputError, match=f"{path.parent} .* upgrade"):
        outputs(path.parent)
