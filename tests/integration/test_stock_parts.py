"""SpeechBrain's own parts, pasted over one block of a recipe's YAML."""

import re
import shutil
import textwrap

import numpy as np
import pytest
import soundfile
import torch
from running import (
    ONE_FOR_EACH_BRAIN,
    ROWS,
    read_json,
    read_rows,
    run_row,
    run_script,
    weights,
    write_rows,
)
from speechbrain.nnet import schedulers
from tensorboard.backend.event_processing import event_accumulator
from tiny import ROOT
from torch.optim.optimizer import register_optimizer_step_pre_hook

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.brains.schedules import Schedule
from speechbrain_nocasa.brains.scoring import ScoringBrain
from speechbrain_nocasa.losses import ScoringLoss

SCHEDULERS = "!new:speechbrain.nnet.schedulers"
AUGMENTER = "!new:speechbrain.augment.augmenter.Augmenter"
TIME_DOMAIN = "!new:speechbrain.augment.time_domain"
COUNTERS = "!new:speechbrain.utils.epoch_loop"
CHECKPOINTER = "!new:speechbrain.utils.checkpoints.Checkpointer"
# Nine clips to train on, in three batches; three for dev and three for test.
FEW = [row for number, row in enumerate(ROWS) if number % 10 < 3]


@pytest.fixture
def run(tmp_path):
    """Runs a copy of the Custom recipe, with some blocks replaced."""
    recipe = shutil.copytree(
        ROOT / "recipes/Custom/scoring",
        tmp_path / "recipe",
        ignore=shutil.ignore_patterns("sample", "results"),
    )
    yaml = recipe / "hparams/gop_ctc.yaml"
    original = yaml.read_text()

    def run(out="out", flags=(), epochs=2, **blocks):
        text = original
        for key, block in blocks.items():
            text = re.sub(rf"(?m)^{key}:.*\n( .*\n)*", f"@{key}\n", text)
            pasted = f"{key}: {block}\n"
            is_new = f"@{key}\n" not in text
            text = (
                text + pasted if is_new else text.replace(f"@{key}\n", pasted)
            )
        yaml.write_text(text)
        run_script(
            recipe / "train.py",
            yaml,
            f"--table={write_rows(tmp_path / 'table.csv', FEW)}",
            f"--backbone={ROOT / 'tests/samples/backbone'}",
            f"--output_folder={tmp_path / out}",
            "--frozen_layers=1",
            "--batch_size=3",
            f"--number_of_epochs={epochs}",
            "--device=cpu",
            *flags,
        )
        return tmp_path / out

    return run


@pytest.fixture
def steps():
    """The optimizer and the rate of each step, but for the trial one."""
    seen = []

    def note(optimizer, *_):
        [group] = optimizer.param_groups
        if len(group["params"]) > 1:
            seen.append((type(optimizer).__name__, group["lr"]))

    with register_optimizer_step_pre_hook(note):
        yield seen


def test_a_stock_optimizer_and_scheduler_for_each_part(run, steps):
    noam = ROOT / "hparams/lr_annealing/noam.yaml"
    run(
        opt_class="!name:torch.optim.SGD {momentum: 0.9}",
        lr_annealing=f"!include:{noam} {{lr_initial: 0.1, n_warmup_steps: 4}}",
        lr_annealing_backbone=f"{SCHEDULERS}.LinearScheduler [0.02, 0.01, 2]",
    )
    names, rates = zip(*steps, strict=True)
    assert set(names) == {"SGD"}
    assert rates[::2] == pytest.approx(
        [0.1 * min(n / 4, (4 / n) ** 0.5) for n in range(1, 7)]
    )
    assert rates[1::2] == pytest.approx([0.02] * 3 + [0.01] * 3)


def test_an_optimizers_own_rate_is_the_one_that_is_scheduled(run, steps):
    run(
        flags=["--warmup_steps=1"],
        opt_class="!name:torch.optim.Adadelta {lr: 1.0, rho: 0.95}",
    )
    assert steps[:2] == [("Adadelta", 1.0), ("Adadelta", 0.1)]


def test_newbob_and_early_stopping_follow_dev(run, steps, monkeypatch):
    errors = iter([1.0, 2.0, 3.0])
    monkeypatch.setattr(
        ScoringBrain, "dev_stats", lambda _: {"UAR": 1.0, "MAE": next(errors)}
    )
    newbob = ROOT / "hparams/lr_annealing/newbob.yaml"
    run(
        flags=[f"--lr_annealing=!include:{newbob} {{initial_value: 0.01}}"],
        epoch_counter=f"{COUNTERS}.EpochCounterWithStopper [9, 2, 0, min]",
    )
    rates = [rate for _, rate in steps[::2]]
    assert rates == pytest.approx([0.01] * 6 + [0.008] * 3)


@pytest.mark.parametrize(
    "scheduler, expected",
    [
        (None, [1, 1, 1]),
        (schedulers.StepScheduler(1.0, 0.5, 1), [0.5, 0.25, 0.125]),
        (schedulers.LinearWarmupScheduler(1.0, 2, 4), [0.5, 1, 0.5]),
        (schedulers.InverseSquareRootScheduler(1), [1, 2**-0.5, 3**-0.5]),
        (schedulers.CyclicLRScheduler(1.0, 3.0, 2), [2, 3, 2]),
        (schedulers.WarmCoolDecayLRSchedule(1.0, 4, 1, 9), [0.25, 0.5, 0.75]),
        (schedulers.ReduceLROnPlateau(0, 0.5, 0, 0), [1, 1, 0.5]),
    ],
)
def test_each_kind_of_scheduler_sets_the_rate(scheduler, expected):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    schedule, rates = Schedule("key", scheduler, optimizer, 3, 3), []
    for epoch in 1, 2, 3:
        for _ in range(2):  # As when gradients are accumulated.
            schedule.start_update(epoch, epoch)
        rates.append(optimizer.param_groups[0]["lr"])
        schedule.end_epoch(epoch, dev_error=epoch)
    assert rates == pytest.approx(expected)


def test_a_run_with_stock_parts_resumes_exactly_and_logs(run):
    blocks = {
        "wav_augment": f"!include:{ROOT}/hparams/wav_augment/time_domain.yaml"
        " {min_augmentations: 1, shuffle_augmentations: True}",
        "lr_annealing": f"{SCHEDULERS}.NoamScheduler [0.01, 2]",
        "lr_annealing_backbone": "!ref <lr_annealing>",
        "compute_cost": "!name:speechbrain.nnet.losses.nll_loss",
        "checkpointer": f"""{CHECKPOINTER}
    checkpoints_dir: !ref <save_folder>
    recoverables:
        model: !ref <modules[scorer]>
        scheduler: !ref <lr_annealing>
        counter: !ref <epoch_counter>""",
        "train_logger": """!new:speechbrain.utils.train_logger.TensorboardLogger
    save_dir: !ref <output_folder>/board""",
    }
    whole = run("whole", **blocks)
    run(epochs=1, **blocks)
    resumed = run(**blocks)
    torch.testing.assert_close(weights(resumed), weights(whole), atol=0, rtol=0)
    history = read_json(whole / "save/history.json")
    assert read_json(resumed / "save/history.json") == history
    board = event_accumulator.EventAccumulator(str(resumed / "board")).Reload()
    assert {e.step: e.value for e in board.Scalars("loss/train")} == {
        epoch["epoch"]: pytest.approx(epoch["train_loss"]) for epoch in history
    }


def test_every_copy_of_a_clip_keeps_its_label(run, tmp_path, monkeypatch):
    decay = np.exp(-np.arange(800) / 100)
    noise = np.random.default_rng(0).normal(size=800) / 9
    soundfile.write(tmp_path / "room.wav", noise * decay, 16000)
    row = {"ID": "a", "duration": 0.05, "wav": tmp_path / "room.wav"}
    sounds = write_rows(
        tmp_path / "sounds.csv", [row | {"wav_format": "wav", "wav_opts": ""}]
    )
    trained, forward, loss = (
        [],
        ScoringBrain.compute_forward,
        ScoringLoss.__call__,
    )

    def note_clips(brain, batch, stage):
        if brain.network.training:
            trained.append(batch.clip)
        return forward(brain, batch, stage)

    def check_labels(self, logits, prompt_loss, ranks, mismatched):
        if logits.requires_grad:
            assert len(logits) == 9
            assert ranks.tolist() == [
                clip.rank for clip in trained[-1] for _ in range(3)
            ]
        return loss(self, logits, prompt_loss, ranks, mismatched)

    monkeypatch.setattr(ScoringBrain, "compute_forward", note_clips)
    monkeypatch.setattr(ScoringLoss, "__call__", check_labels)
    output = run(
        wav_augment=f"""{AUGMENTER}
    concat_original: True
    repeat_augment: 2
    min_augmentations: 3
    augmentations:
        - {TIME_DOMAIN}.SpeedPerturb [16000]
        - {TIME_DOMAIN}.AddReverb [{sounds}]
        - {TIME_DOMAIN}.AddNoise {{csv_file: {sounds}, pad_noise: True}}"""
    )
    assert len(trained) == 6
    # What is random would never be read again.
    assert len([*(output / "cache").iterdir()]) == len(FEW)


@pytest.mark.parametrize("recipe", ONE_FOR_EACH_BRAIN[1:])
def test_the_other_brains_take_copies_and_a_cost(recipe, tmp_path):
    small = {
        "NBTale/ctc_attention": {"dnn_dim": 8, "beam_size": 1, "dropout": 0},
        "speechocean762/gop_ctc": {"ctc_only_steps": 0},
        "MalayTamil/whisper": {"folds": 0},
    }[recipe] | {"number_of_epochs": 1, "batch_size": 2}
    twice = f"{AUGMENTER} {{concat_original: True, augmentations: [%s]}}"
    small["wav_augment"] = twice % f"{TIME_DOMAIN}.DropFreq []"
    other = (
        "l1_loss" if "ocean" in recipe else "nll_loss {label_smoothing: 0.9}"
    )
    costs = {}, {"compute_cost": f"!name:speechbrain.nnet.losses.{other}"}
    default, swapped = (
        read_json(
            run_row(recipe, tmp_path / str(len(cost)), **small, **cost)
            / "save/history.json"
        )[0]["train_loss"]
        for cost in costs
    )
    assert np.isfinite([default, swapped]).all() and default != swapped


@pytest.mark.parametrize(
    "key, block, message",
    [
        ("lr_annealing", f"{SCHEDULERS}.LinearScheduler [1, 0, 1]", "long"),
        ("lr_annealing", "!name:torch.optim.lr_scheduler.StepLR", "!new:"),
        ("lr_annealing_wav2vec", "null", "lr_annealing_backbone"),
        ("opt_class", "!name:torch.optim.LBFGS", "closure"),
        ("compute_cost", "!name:speechbrain.nnet.losses.mse_loss", "classes"),
        (
            "compute_cost",  # It would ignore the lowest score.
            "!name:speechbrain.nnet.losses.kldiv_loss {label_smoothing: 0.1}",
            "cost no more",
        ),
        (
            "wav_augment",
            "!new:speechbrain.augment.freq_domain.SpectrogramDrop",
            "of sound",
        ),
        ("wav_augment", f"{TIME_DOMAIN}.AddReverb [gone.csv]", "gone.csv"),
        ("wav_augment", f"{AUGMENTER} {{augment_end_index: 2}}", "one clip"),
        ("checkpointer", f"{CHECKPOINTER} [!ref <output_folder>]", "save_fo"),
        ("train_logger", "null", "SpeechBrain's"),
        ("epoch_counter", "3", "EpochCounter"),
        ("modules", "{scorer: !new:torch.nn.Identity []}", "!name:"),
        ("modules", "{scorer: !name:torch.nn.Identity []}", "no encoder"),
    ],
)
def test_a_part_that_cannot_work_is_one_error_before_training(
    run, steps, key, block, message
):
    with pytest.raises(SystemExit, match=f"error: {key}.*{message}"):
        run(**{key: block})
    assert not steps


def test_contributings_own_scorer_trains_and_loads(run, tmp_path):
    page = (ROOT / "CONTRIBUTING.md").read_text()
    section = page.partition("## Add a scorer")[2]
    code, block = (
        textwrap.dedent(re.search(f"```{kind}\n(.*?) *```", section, re.S)[1])
        for kind in ("python", "yaml")
    )
    (tmp_path / "recipe/mean_scorer.py").write_text(code)
    output = run(modules=block.removeprefix("modules:"))

    with pytest.raises(InputError, match="MeanClassifier"):
        PronunciationScorer.from_pretrained(output / "model")
    scorer = PronunciationScorer.from_pretrained(
        output / "model", network=__import__("mean_scorer").MeanClassifier
    )
    rows = read_rows(output / "predictions_test.csv")
    assert len(rows) == 3
    for row in rows:
        result = scorer.score(row["id"], row["text"])
        assert result.probabilities == pytest.approx(
            {level: float(row[f"p_{level}"]) for level in "12345"}, abs=1e-5
        )
