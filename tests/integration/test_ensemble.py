"""ensemble.py and `nocasa table`, on runs with made-up predictions."""

from itertools import product

import numpy as np
import pytest
from running import read_json, read_rows, run_script
from sklearn.metrics import balanced_accuracy_score
from tiny import ROOT

from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.corpus import Clip
from speechbrain_nocasa.evaluation.outcome import Outcome
from speechbrain_nocasa.scale import Scale

RANKS = np.arange(120) % 3
SPLITS = ["train"] * 3 + ["dev"] * 57 + ["test"] * 60
DEV, TEST = slice(3, 60), slice(60, None)


def guesses(seed):
    logits = np.eye(3)[RANKS] + np.random.default_rng(seed).normal(
        size=(120, 3)
    )
    return np.exp(logits) / np.exp(logits).sum(1, keepdims=True)


def write_run(folder, probabilities, splits=SPLITS, without=(), rated=True):
    clips = {"train": [], "dev": [], "test": []}
    for index, split in enumerate(splits):
        rank = int(RANKS[index]) if rated or split != "test" else None
        clip = Clip("", f"-{index}", "", "a", "", f"s{index // 6}", split, rank)
        clips[split].append(clip)
    known = {
        f"-{i}": p for i, p in enumerate(probabilities) if i not in without
    }
    Outcome(clips, known, Scale([1, 2, 3])).write(folder)
    return folder


def ensemble(*arguments):
    run_script(ROOT / "recipes/NOCASA/scoring/ensemble.py", *arguments)


def uar(probabilities, part):
    return 100 * balanced_accuracy_score(
        RANKS[part], probabilities[part].argmax(1)
    )


def submitted(folder):
    return [
        int(r["predicted"]) - 1 for r in read_rows(folder / "submission.csv")
    ]


def cells(line):
    return [cell.strip() for cell in line.strip("|").split("|")]


def test_weights_are_the_best_on_dev_and_gains_stand_side_by_side(
    tmp_path, capsys
):
    members = np.stack([guesses(seed) for seed in range(3)])
    runs = [write_run(tmp_path / f"run{i}", p) for i, p in enumerate(members)]
    ensemble(*runs, "--out", tmp_path / "mix")

    weights = list(read_json(tmp_path / "mix/weights.json").values())
    mixed = np.tensordot(weights, members, 1)
    grid = [w for w in product(range(11), repeat=3) if sum(w) == 10]
    assert uar(mixed, DEV) == max(
        uar(np.tensordot(w, members, 1), DEV) for w in grid
    )
    assert submitted(tmp_path / "mix") == mixed[TEST].argmax(1).tolist()

    best = int(np.argmax([uar(member, DEV) for member in members]))
    lines = capsys.readouterr().out.splitlines()
    gain = dict(zip(cells(lines[0]), cells(lines[-1]), strict=True))
    assert gain["Run"] == f"Gain over run{best}"
    for column, part in ("Dev UAR", DEV), ("Test UAR", TEST):
        assert (
            gain[column]
            == f"{uar(mixed, part) - uar(members[best], part):+.1f}"
        )


def test_final_runs_give_the_test_side_and_cover_each_others_gaps(
    tmp_path, capsys
):
    a = write_run(tmp_path / "a", guesses(0), without=[60, 61], rated=False)
    b = write_run(tmp_path / "b", guesses(1), rated=False)
    on_all = ["train"] * 60 + ["test"] * 60
    final = write_run(tmp_path / "final", guesses(2), on_all, [61], rated=False)
    out = tmp_path / "mix"
    ensemble(a, b, "--final", a, final, "--weights", 1, 0, "--out", out)
    expected = guesses(0)[TEST].argmax(1).tolist()
    expected[:2] = guesses(2)[60].argmax(), 1  # Then the training median.
    assert submitted(out) == expected
    assert "Test is not rated" in capsys.readouterr().out


def test_runs_that_cannot_be_mixed_are_refused(tmp_path):
    a = write_run(tmp_path / "a", guesses(0))
    b = write_run(tmp_path / "b", guesses(1), ["train"] * 60 + ["test"] * 60)
    for arguments, message in [
        ([a, b], "different dev clips"),
        ([b], "no dev set"),
        ([a, a], "twice"),
        ([a, tmp_path], "not the output folder"),
        ([a, "--weights", -1], "--weights"),
        ([a, "--final", a, b], "one folder for each"),
        ([a, "--out", a], "holds a run"),
    ]:
        with pytest.raises(SystemExit, match=message):
            ensemble("--out", tmp_path / "mix", *arguments)
    assert not (tmp_path / "mix").exists()
    for _ in range(2):
        ensemble(a, "--out", tmp_path / "mix")
    (tmp_path / "mix/submission.csv").write_text("mended by hand")
    with pytest.raises(SystemExit, match="submission.csv.*--overwrite"):
        ensemble(a, "--out", tmp_path / "mix")


def test_the_table_has_a_row_for_each_run_with_its_interval(tmp_path, capsys):
    write_run(tmp_path / "gop/1", guesses(0))
    write_run(tmp_path / "prefix/1", guesses(1), rated=False)
    main(["table", str(tmp_path)])
    dev, test, _ = (
        t.splitlines() for t in capsys.readouterr().out.split("\n\n")
    )
    assert [cells(line)[0] for line in dev[2:]] == ["gop/1", "prefix/1"]
    [row] = (dict(zip(cells(test[0]), cells(x), strict=True)) for x in test[2:])
    interval = read_json(tmp_path / "gop/1/metrics.json")["test"]["UAR"]
    expected = "{:.1f} ({low:.1f} to {high:.1f})"
    assert row["UAR"] == expected.format(uar(guesses(0), TEST), **interval)
    assert (row["Test"], row["Clips"]) == ("gop/1", "60")
    with pytest.raises(SystemExit, match="no finished run"):
        main(["table", str(tmp_path / "none")])
