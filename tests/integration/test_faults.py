"""Every Brain under kills, a full disk, bad numbers and a reused folder."""

import math
import random
import signal
from functools import partial

import pytest
import torch
from faults import fill_disk_at, kill_at, run_in_child
from running import ONE_FOR_EACH_BRAIN, read_json, run_row, weights
from tiny import write_backbone
from tiny_whisper import write_whisper

from speechbrain_nocasa.brains.base import TrainingBrain
from speechbrain_nocasa.brains.scoring import ScoringBrain
from speechbrain_nocasa.lobes.encoder import CTCEncoder

every_brain = pytest.mark.parametrize("recipe", ONE_FOR_EACH_BRAIN)
SMALL = {
    "NBTale/ctc_attention": {"dnn_dim": 16, "decoder_dim": 16, "beam_size": 1},
    "MalayTamil/whisper": {"folds": 0},
}


def settings(recipe, epochs, **more):
    each_clip = {"batch_size": 1, "grad_accumulation_factor": 1}
    run = {"number_of_epochs": epochs, "device": "cpu"}
    return each_clip | run | SMALL.get(recipe, {}) | more


def checkpoints(output):
    return sorted(output.glob("save/CKPT*"))


@every_brain
def test_ten_kills_end_in_the_unbroken_runs_model(recipe, tmp_path):
    options = settings(
        recipe,
        6,
        grad_accumulation_factor=2,
        ckpt_interval_minutes=0,
        ckpt_interval_steps=1,
    )
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert run_in_child(recipe, whole, **options) == 0
    draw = random.Random(recipe)
    kills = [("update", draw.randint(1, 3)) for _ in range(3)]
    kills += [("checkpoint", draw.randint(1, 12)) for _ in range(4)]
    draw.shuffle(kills)
    kills += [("export", draw.randint(2, 12)) for _ in range(3)]
    for kill in kills:
        code = run_in_child(recipe, broken, partial(kill_at, *kill), **options)
        assert code == -signal.SIGKILL, kill
    assert run_in_child(recipe, broken, **options) == 0
    assert weights(whole) and not [*broken.glob(".nocasa*")]
    torch.testing.assert_close(weights(broken), weights(whole), atol=0, rtol=0)
    for name in "save/history.json", "metrics.json", "model/model.json":
        assert (broken / name).read_text() == (whole / name).read_text()


@every_brain
def test_a_full_disk_leaves_the_last_good_state(recipe, tmp_path):
    run_row(recipe, tmp_path, **settings(recipe, 1))
    model, saved = weights(tmp_path), checkpoints(tmp_path)
    for place in "checkpoint", "export":
        assert checkpoints(tmp_path) == saved
        fault = partial(fill_disk_at, place)
        message = run_in_child(recipe, tmp_path, fault, **settings(recipe, 2))
        assert message.startswith(f"error: {tmp_path}") or "room" in message
        torch.testing.assert_close(weights(tmp_path), model, atol=0, rtol=0)
    assert len(read_json(tmp_path / "save/history.json")) == 2
    assert not [*tmp_path.glob(".nocasa*")]


def poison(monkeypatch, is_due):
    """Make the loss NaN in the training steps for which `is_due(brain)`."""
    start = TrainingBrain.on_fit_batch_start

    def on_start(brain, *arguments):
        start(brain, *arguments)
        factor = math.nan if is_due(brain) else 1
        own = partial(type(brain).compute_objectives, brain)
        brain.compute_objectives = lambda outputs, batch, stage: (
            own(outputs, batch, stage)
            * (factor if brain.network.training else 1)
        )

    monkeypatch.setattr(TrainingBrain, "on_fit_batch_start", on_start)


@every_brain
def test_a_nan_loss_reaches_no_weight_or_checkpoint(
    recipe, tmp_path, monkeypatch
):
    poison(monkeypatch, lambda b: b.step == 1 or b.epochs.current > 1)
    options = settings(recipe, 1, nonfinite_patience=1)
    model = weights(run_row(recipe, tmp_path, **options))
    assert model and all(w.isfinite().all() for w in model.values())
    saved = checkpoints(tmp_path)
    with pytest.raises(SystemExit, match="error: training diverged"):
        run_row(recipe, tmp_path, **options | {"number_of_epochs": 2})
    assert checkpoints(tmp_path) == saved


def test_nan_states_spoil_no_running_statistics(tmp_path, monkeypatch):
    forward, factors = CTCEncoder.forward, iter([math.nan])
    monkeypatch.setattr(
        CTCEncoder,
        "forward",
        lambda encoder, frozen, prefixes: forward(
            encoder, [f * next(factors, 1) for f in frozen], prefixes
        ),
    )
    run_row("NOCASA/prefix", tmp_path, **settings("NOCASA/prefix", 1))
    assert all(w.isfinite().all() for w in weights(tmp_path).values())


def test_a_nan_measure_does_not_displace_the_best(
    tmp_path, monkeypatch, capsys
):
    uars, stats = iter([50, math.nan, 40]), ScoringBrain.dev_stats
    monkeypatch.setattr(
        ScoringBrain, "dev_stats", lambda b: stats(b) | {"UAR": next(uars)}
    )
    run_row("NOCASA/gop_ctc", tmp_path, **settings("NOCASA/gop_ctc", 3))
    assert "Keeping epoch 1" in capsys.readouterr().out


@every_brain
def test_another_backbone_or_split_never_gets_the_checkpoints(recipe, tmp_path):
    output, other = tmp_path / "out", tmp_path / "other"
    model = weights(run_row(recipe, output, **settings(recipe, 1)))
    if "whisper" in recipe:
        backbone = {"whisper": write_whisper(other, seed=1)}
    else:
        backbone = {"backbone": write_backbone(other, "norwegian", seed=1)}
    for change in backbone, {"dev_share": 0}:
        with pytest.raises(SystemExit, match=f"another run .*{[*change][0]}"):
            run_row(recipe, output, **settings(recipe, 1, **change))
    torch.testing.assert_close(weights(output), model, atol=0, rtol=0)
