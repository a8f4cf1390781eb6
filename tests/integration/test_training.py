"""What the Brain promises: schedules, selection and resuming."""

import json
from collections import defaultdict

import pytest
import torch
from running import (
    ROWS,
    train,
    weights,
    write_rows,
)
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.nn.utils import parameters_to_vector
from torch.optim.optimizer import register_optimizer_step_pre_hook

from speechbrain_nocasa.brains import experiment, scoring
from speechbrain_nocasa.brains.scoring import ScoringBrain


@pytest.fixture
def settings(tmp_path, backbones):
    return {
        "table": write_rows(tmp_path / "table.csv", ROWS),
        "backbone": backbones["english"],
        "output_folder": tmp_path / "out",
        "frozen_layers": 1,
    }


def history(output):
    return json.loads((output / "save/history.json").read_text())


def test_rates_warm_up_then_decay_with_the_backbone_slower(settings):
    rates = []
    with register_optimizer_step_pre_hook(
        lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"])
    ):
        train(
            "Custom",
            **settings,
            number_of_epochs=3,
            grad_accumulation_factor=2,
            lr=0.01,
            backbone_lr_factor=0.1,
        )
    del rates[0]  # The optimizer is tried out first.
    shares = [0.5, 1, 0.8, 0.6, 0.4, 0.2]
    assert rates[::2] == pytest.approx([0.01 * share for share in shares])
    assert rates[1::2] == pytest.approx([0.001 * share for share in shares])


def test_the_exported_epoch_is_the_best_by_dev_uar(settings, monkeypatch):
    uars, snapshots = iter([30, 50, 40]), []
    measure, end_epoch = scoring.rating_metrics, ScoringBrain._end_epoch

    def remember(brain, stats):
        snapshots.append(brain.network.classifier.weight.detach().cpu().clone())
        end_epoch(brain, stats)

    monkeypatch.setattr(ScoringBrain, "_end_epoch", remember)
    monkeypatch.setattr(
        scoring, "rating_metrics", lambda *a: measure(*a) | {"UAR": next(uars)}
    )
    exported = weights(train("Custom", **settings, number_of_epochs=3))[
        "head.safetensors", "classifier.weight"
    ]
    assert [torch.equal(exported, s) for s in snapshots] == [False, True, False]


def test_a_run_with_no_dev_set_resumes_to_the_same_model(
    settings, tmp_path, monkeypatch, capsys
):
    settings |= {"train_on_all": True, "device": "cpu"}
    whole = train("Custom", **settings | {"output_folder": tmp_path / "whole"})
    save, count = torch.save, iter(range(99))

    def die_part_way(state, path):
        if path.name == "head_optimizer.ckpt" and next(count):
            raise KeyboardInterrupt
        save(state, path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", die_part_way)
        train("Custom", **settings)
    capsys.readouterr()
    resumed = train("Custom", **settings)
    assert "Going into epoch 1" not in capsys.readouterr().out
    torch.testing.assert_close(weights(resumed), weights(whole), atol=0, rtol=0)
    assert history(resumed) == history(whole)


def test_the_cache_does_not_change_training(settings, tmp_path):
    cached = train("Custom", **settings)
    plain = train(
        "Custom",
        **settings | {"output_folder": tmp_path / "plain"},
        cache_folder="null",
    )
    assert any((cached / "cache").iterdir()) and not (plain / "cache").exists()
    for a, b in zip(history(cached), history(plain), strict=True):
        assert a["train_loss"] == pytest.approx(b["train_loss"], rel=1e-3)


@pytest.mark.parametrize(
    "precision", ["bf16", pytest.param("fp16", marks=pytest.mark.cuda)]
)
def test_mixed_precision_follows_full_precision(settings, tmp_path, precision):
    full = history(
        train("Custom", **settings | {"output_folder": tmp_path / "full"})
    )
    mixed = history(
        train(
            "Custom", **settings, precision=precision, eval_precision=precision
        )
    )
    assert mixed[-1]["train_loss"] != full[-1]["train_loss"]
    assert mixed[-1]["train_loss"] == pytest.approx(
        full[-1]["train_loss"], rel=0.1
    )


def test_an_overflow_in_one_part_steps_no_part(settings, monkeypatch):
    start, step, seen = (
        ScoringBrain.on_fit_start,
        ScoringBrain.optimizers_step,
        [],
    )

    def with_scaler(brain):
        start(brain)
        brain.scaler = torch.GradScaler(brain.device, init_scale=4.0)

    def overflowing(brain):
        before = parameters_to_vector(brain.network.parameters()).clone()
        if not seen:
            brain.network.classifier.weight.grad[0, 0] = torch.inf
        step(brain)
        after = parameters_to_vector(brain.network.parameters())
        seen.append((torch.equal(before, after), brain.scaler.get_scale()))

    monkeypatch.setattr(ScoringBrain, "on_fit_start", with_scaler)
    monkeypatch.setattr(ScoringBrain, "optimizers_step", overflowing)
    train("Custom", **settings, number_of_epochs=1)
    assert seen[:2] == [(True, 2.0), (False, 2.0)]


def test_only_trained_layers_use_tf32_and_mps_is_not_chosen(
    settings, monkeypatch
):
    allowed = defaultdict(set)

    def note(module, _):
        if isinstance(module, torch.nn.Linear | torch.nn.Conv1d):
            allowed[module.training].add(torch.backends.cuda.matmul.allow_tf32)

    monkeypatch.setattr(experiment, "infer_device", lambda: "mps")
    with register_module_forward_pre_hook(note):
        train("Custom", **settings, number_of_epochs=1, keep_layers="null")
    assert allowed[False] == {False}  # What is frozen, and all measuring.
    assert allowed[True] == {True, False}  # The CTC head is the exception.
