"""Runs tests/recipes/*.csv as SpeechBrain's recipe tests do."""

import re
import shlex

import pytest
from running import read_rows, run_script
from tiny import ROOT

ROWS = [
    row
    for table in sorted(ROOT.glob("tests/recipes/*.csv"))
    for row in read_rows(table)
]


def test_every_yaml_has_a_row():
    yamls = ROOT.glob("recipes/*/*/hparams/*.yaml")
    assert sorted(ROOT / row["Hparam_file"] for row in ROWS) == sorted(yamls)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["Hparam_file"])
def test_a_row_runs_from_the_repository_root(row, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    run_script(
        row["Script_file"],
        row["Hparam_file"],
        f"--output_folder={tmp_path}",
        *shlex.split(row["test_debug_flags"]),
    )
    [names] = re.findall(r"file_exists=\[(.+?)\]", row["test_debug_checks"])
    assert [n for n in names.split(",") if not (tmp_path / n).is_file()] == []
    assert (ROOT / row["Data_prep_file"]).is_file()
    assert (ROOT / row["Readme_file"]).is_file()
