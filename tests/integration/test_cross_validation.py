"""The key `folds` of the scoring recipes."""

import numpy as np
import pandas as pd
import pytest
import torch
from running import read_json, run_row, weights
from sklearn.metrics import accuracy_score

from speechbrain_nocasa.brains.base import TrainingBrain
from speechbrain_nocasa.brains.data import clips_of
from speechbrain_nocasa.evaluation.table import results_table


def run(recipe, folder, **overrides):
    quick = {"number_of_epochs": 1, "grad_accumulation_factor": 1}
    return run_row(recipe, folder, **quick | overrides)


@pytest.mark.parametrize("recipe", ["NOCASA/gop_ctc", "speechocean762/gop_ctc"])
def test_each_speaker_is_scored_by_a_model_that_never_heard_them(
    recipe, tmp_path, monkeypatch
):
    heard, fit = {}, TrainingBrain.fit

    def noting_fit(brain, counter, train, dev):
        clips = clips_of(train) + clips_of(dev)
        heard[brain.fold] = {clip.speaker for clip in clips}
        fit(brain, counter, train, dev)

    monkeypatch.setattr(TrainingBrain, "fit", noting_fit)
    run(recipe, tmp_path, folds=2, train_on_all=True)
    rows = pd.read_csv(
        tmp_path / "predictions_folds.csv", dtype={"speaker": str}
    )
    for fold, own in rows.groupby("fold"):
        assert {*own["speaker"]} == heard[None] - heard[fold] != set()
    assert {*rows["speaker"]} == heard[None]
    assert not rows.duplicated(["id", "aspect", "position"]).any()


def test_folds_leave_the_model_as_it_was_and_are_summed_up(tmp_path):
    plain = weights(run("NOCASA/gop_ctc", tmp_path / "plain"))
    output = run("NOCASA/gop_ctc", tmp_path / "folds", folds=2)
    torch.testing.assert_close(weights(output), plain, rtol=0, atol=0)
    by_fold = pd.read_csv(output / "predictions_folds.csv").groupby("fold")
    each = [100 * accuracy_score(f.rated, f.predicted) for _, f in by_fold]
    saved, expected = (
        read_json(output / "metrics_folds.json"),
        (np.mean(each), np.std(each, ddof=1)),
    )
    assert (
        saved["mean"]["accuracy"],
        saved["std"]["accuracy"],
    ) == pytest.approx(expected)
    assert "{:.1f} ± {:.1f}".format(*expected) in results_table([tmp_path])
    with pytest.raises(SystemExit, match="from 2 to the 2 training speakers"):
        run("NOCASA/gop_ctc", tmp_path / "many", folds=9)
