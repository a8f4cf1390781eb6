#!/usr/bin/env python3
"""Train a pronunciation scorer for any language and scale, from one table.

python train.py hparams/gop_ctc.yaml                    # the bundled sample
python train.py hparams/gop_ctc.yaml --table ratings.csv
"""

import sys
from pathlib import Path

import speechbrain as sb
from adapt import adapt
from custom_prepare import prepare_custom
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.cross_validation import fold_splits
from speechbrain_nocasa.brains.data import dataio_prep, mark_unknown_prompts
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.new_scorers import new_scorer
from speechbrain_nocasa.brains.scoring import ScoringBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.evaluation.outcome import OUTCOME_FILES, Outcome
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.folder import ADAPTABLE_KINDS, kind_of
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    save_model,
)
from speechbrain_nocasa.scale import Scale


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, modules = hparams["run_folder"], hparams["modules"]
    language = hparams["language"]
    backbone = Backbone(hparams["backbone"], language)
    intake = Intake(
        backbone, hparams["trim_silence"], hparams["speech_threshold"], language
    )
    scale = Scale(hparams["scale"])

    if not hparams["skip_prep"]:
        run_on_main(
            prepare_custom,
            args=[Path(hparams["table"]), run.manifest_folder, intake, scale],
            kwargs={
                "dev_share": hparams["dev_share"],
                "seed": hparams["seed"],
            },
        )
    splits = read_manifest(run.manifest_folder, hparams["train_on_all"])

    def train(splits: dict, fold: int | None = None) -> tuple:
        sb.utils.seed_everything(hparams["seed"])
        encoder, clips = modules["encoder"](backbone), splits["train"]
        scorer = new_scorer(modules["scorer"], encoder, len(scale), clips)
        splits = mark_unknown_prompts(splits, scorer)
        datasets = dataio_prep(splits, intake)
        model = PronunciationModel(scorer, intake, scale)
        brain = ScoringBrain(model, hparams, run_opts, fold)
        brain.fit(hparams["epoch_counter"], datasets["train"], datasets["dev"])
        brain.evaluate(datasets["held_out"])
        return Outcome(splits, brain.probabilities, scale), brain, model

    folds = [train(*fold)[0] for fold in fold_splits(splits, hparams)]
    outcome, brain, model = train(splits)

    if if_main_process():
        model = model._replace(calibration=brain.calibrate(outcome.splits))
        with run.results() as folder:
            metrics = outcome.write(folder, folds)
            save_model(model, folder / "model", metrics)


if __name__ == "__main__":
    with experiment(sys.argv, OUTCOME_FILES) as (hparams, run_opts):
        if kind_of(Path(hparams["backbone"])) in ADAPTABLE_KINDS:
            print("The backbone is a finished model, so it is only adapted.")
            adapt(hparams, run_opts)
        else:
            main(hparams, run_opts)
