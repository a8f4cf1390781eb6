"""What SpeechBrain asks of a contribution."""

import ast
import re
from pathlib import Path

import pytest
from running import RECIPES, SOLVED, run_row
from tiny import ROOT

PACKAGE = ROOT / "speechbrain_nocasa"
COLUMNS = (
    "Task Dataset Script_file Hparam_file Data_prep_file Readme_file "
    "Result_url HF_repo test_debug_flags test_debug_checks performance"
)
# SpeechBrain's Brain reads these itself.
RUN_OPTIONS = {
    "ckpt_interval_minutes",
    "grad_accumulation_factor",
    "max_grad_norm",
    "precision",
}
BLOCKS = {
    "checkpointer",
    "compute_cost",
    "epoch_counter",
    "lr_annealing",
    "modules",
    "opt_class",
    "train_logger",
    "wav_augment",
}
every_recipe = pytest.mark.parametrize("recipe", RECIPES)


def test_every_yaml_has_a_row():
    listed = [ROOT / row["Hparam_file"] for row in RECIPES.values()]
    assert sorted(listed) == sorted(ROOT.glob("recipes/*/*/hparams/*.yaml"))
    assert {" ".join(row) for row in RECIPES.values()} == {COLUMNS}


@every_recipe
def test_a_row_runs_from_the_repository_root(recipe, tmp_path):
    run_row(recipe, tmp_path)
    checks = RECIPES[recipe]["test_debug_checks"]
    [names] = re.findall(r"file_exists=\[(.+?)\]", checks)
    assert [n for n in names.split(",") if not (tmp_path / n).is_file()] == []


@every_recipe
def test_a_recipe_has_its_parts(recipe):
    row = RECIPES[recipe]
    script = ROOT / row["Script_file"]
    assert script.parent.relative_to(ROOT).parts[1] == row["Dataset"]
    for name in row["Data_prep_file"], row["Readme_file"]:
        assert (ROOT / name).parent == script.parent and (ROOT / name).is_file()
    assert (script.parent / "extra_requirements.txt").is_file()
    assert len(script.read_text().splitlines()) <= 95
    if script.name == "train.py":
        assert re.search(
            r'if not hparams\["skip_prep"\]:\n( .*\n)*? +run_on_main\(',
            script.read_text(),
        )


@every_recipe
def test_every_key_of_a_yaml_is_used(recipe):
    script, preparation, yaml = (
        (ROOT / RECIPES[recipe][column]).read_text()
        for column in ("Script_file", "Data_prep_file", "Hparam_file")
    )
    keys = {*re.findall(r"^(\w+):", yaml, re.MULTILINE)}
    used = re.findall(r'hparams\["(\w+)"\]', script)
    assert {"data_folder", "output_folder", *used} <= keys | {"run_folder"}
    used += re.findall(r'hparams\["(\w+)"\]', preparation)
    referred = re.findall(r"<(\w+)[>\[]", yaml)
    brains = "".join(path.read_text() for path in PACKAGE.glob("brains/*.py"))
    read = re.findall(
        r'(?:(?:self|hparams).get\("|hparams(?:\.|\["|, "))(\w+)', brains
    )
    unused = keys - {*used, *referred, *read, *RUN_OPTIONS}
    assert {
        key for key in unused if not key.startswith("lr_annealing")
    } == set()
    assert recipe in SOLVED or keys >= BLOCKS


def test_no_file_that_would_go_upstream_is_large_or_a_link():
    patterns = "recipes/*/*/*.*", "recipes/*/*/[hs]*/**/*", "hparams/**/*"
    paths = [p for glob in (*patterns, "tests/**/*") for p in ROOT.glob(glob)]
    assert [
        p for p in paths if p.is_symlink() or p.stat().st_size > 2**20
    ] == []


@pytest.mark.parametrize(
    "name", ["lobes/gop/scores.py", "lobes/gop/features.py", "losses.py"]
)
def test_what_would_go_upstream_has_examples(name):
    for node in ast.parse((PACKAGE / name).read_text()).body:
        is_public = not getattr(node, "name", "_").startswith("_")
        if is_public and node.name != "EditScores":
            assert ">>>" in ast.get_docstring(node), node.name


def test_links_in_the_manual_lead_somewhere():
    def headings(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [
            re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles
        ]

    for glob in "*.md", "docs/*.md", "recipes/*/*/README.md":
        for page in ROOT.glob(glob):
            for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text()):
                name, _, anchor = link.partition("#")
                target = page.parent / Path(name or page.name)
                assert target.exists(), (page, link)
                assert not anchor or anchor in headings(target), (page, link)
