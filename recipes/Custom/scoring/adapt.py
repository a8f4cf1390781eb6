#!/usr/bin/env python3
"""Teach a shipped model your own scale. It keeps its feedback on words.

python adapt.py hparams/adapt.yaml --table ratings.csv --scale "[1, 2, 3]"
python adapt.py hparams/adapt.yaml --table ratings.csv --language Tamil
"""

import sys
from pathlib import Path

import speechbrain as sb
from custom_prepare import prepare_custom
from speechbrain.utils.distributed import if_main_process

from speechbrain_nocasa.brains.adaptation import Adaptation
from speechbrain_nocasa.brains.cross_validation import fold_splits
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.evaluation.outcome import OUTCOME_FILES, Outcome
from speechbrain_nocasa.models.adapted import (
    base_folder,
    open_adaptable,
    save_adapted,
)
from speechbrain_nocasa.scale import Scale


def adapt(hparams: dict, run_opts: sb.RunOptions) -> None:
    if not if_main_process():  # The head is solved for, in one process.
        return
    run, language = hparams["run_folder"], hparams["language"]
    scale, device = Scale(hparams["scale"]), str(run_opts.device)
    base = base_folder(hparams["backbone"], language)
    model = open_adaptable(base, language, scale, device)

    if not hparams["skip_prep"]:
        table, folder = Path(hparams["table"]), run.manifest_folder
        share, seed = hparams["dev_share"], hparams["seed"]
        prepare_custom(table, folder, model.intake, scale, share, seed)
    splits = read_manifest(run.manifest_folder, hparams["train_on_all"])

    adaptation = Adaptation(model, splits, hparams, device)
    folds = [
        Outcome(
            own, adaptation.predict(adaptation.fit(own["train"]), own), scale
        )
        for own, _ in fold_splits(splits, hparams, or_fewer=True)
    ]
    model = adaptation.fit(splits["train"])
    outcome = Outcome(splits, adaptation.predict(model, splits), scale)

    with run.results() as folder:
        metrics = outcome.write(folder, folds)
        save_adapted(model, base, folder / "model", metrics)


if __name__ == "__main__":
    with experiment(sys.argv, OUTCOME_FILES) as (hparams, run_opts):
        adapt(hparams, run_opts)
