#!/usr/bin/env python3
"""Train a pronunciation scorer on NOCASA 2025, and write a submission.

python train.py hparams/gop_ctc.yaml --data_folder /path/to/TeflonNorL2

hparams/prefix.yaml and hparams/e2e_r.yaml train the paper's other two models.
"""

import sys
from pathlib import Path

import speechbrain as sb
from nocasa_prepare import prepare_nocasa, write_submission
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.data import mark_unknown_prompts
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.evaluation.outcome import Outcome
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    save_model,
)
from speechbrain_nocasa.scale import Scale


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    output_folder = Path(hparams["output_folder"])
    save_folder = Path(hparams["save_folder"])
    backbone = Backbone(hparams["backbone"])
    intake = Intake(
        backbone, hparams["trim_silence"], hparams["speech_threshold"]
    )
    scale = Scale(hparams["scale"])

    train_on_all = hparams["train_on_all"]
    if not hparams["skip_prep"]:
        run_on_main(
            prepare_nocasa,
            args=[Path(hparams["data_folder"]), save_folder, intake, scale],
            kwargs={
                "restore_letters": hparams["restore_letters"],
                "dev_share": 0 if train_on_all else hparams["dev_share"],
                "find_speakers": hparams["pseudo_speakers"],
                "seed": hparams["seed"],
            },
        )
    splits = read_manifest(save_folder, train_on_all)

    sb.utils.seed_everything(hparams["seed"])
    encoder = hparams["model"]["encoder"](backbone, masking=hparams["masking"])
    prompts = [clip.text for clip in splits["train"] if clip.status == "ok"]
    scorer = hparams["model"]["scorer"](encoder, len(scale), prompts)
    splits = mark_unknown_prompts(splits, scorer)
    model = PronunciationModel(scorer, intake, scale)
    brain = hparams["brain"](model, hparams=hparams, run_opts=run_opts)
    brain.train_on(splits["train"], splits["dev"], hparams["number_of_epochs"])
    predictions = brain.predict(splits["dev"] + splits["test"])

    if if_main_process():
        outcome = Outcome(splits, predictions, scale)
        metrics = outcome.write(output_folder)
        write_submission(output_folder, outcome)
        model = model._replace(calibration=brain.calibrate(splits))
        save_model(model, output_folder / "model", metrics)


if __name__ == "__main__":
    with experiment(sys.argv) as (hparams, run_opts):
        main(hparams, run_opts)
