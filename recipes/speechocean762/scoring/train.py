#!/usr/bin/env python3
"""Train a scorer of English phones, words and sentences on speechocean762.

python train.py hparams/gop_ctc.yaml    # downloads the corpus if it is absent
"""

import sys
from pathlib import Path

import speechbrain as sb
from speechbrain.utils.distributed import if_main_process, run_on_main
from speechocean762_prepare import CREDIT, LIMITS, prepare_speechocean762

from speechbrain_nocasa.brains.cross_validation import fold_splits
from speechbrain_nocasa.brains.data import dataio_prep
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.multi_aspect import MultiAspectBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.evaluation.agreement import (
    AGREEMENT_FILES,
    agreement_tables,
    write_agreement,
)
from speechbrain_nocasa.evaluation.folds import FOLD_FILES, write_folds
from speechbrain_nocasa.evaluation.predictions import (
    prediction_table,
    sentence_items,
)
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.cards import multi_aspect_card
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    load_calibration,
    save_tapped,
)
from speechbrain_nocasa.text.english.reader import EnglishReader


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, modules = hparams["run_folder"], hparams["modules"]
    backbone = Backbone(hparams["backbone"], "English")
    intake = Intake(
        backbone, True, hparams["speech_threshold"], "English", EnglishReader()
    )
    borrowed = hparams["calibration_from"]
    calibration = borrowed and load_calibration(Path(borrowed))

    if not hparams["skip_prep"]:
        run_on_main(prepare_speechocean762, [hparams, intake])
    splits = read_manifest(
        run.manifest_folder, hparams["train_on_all"], RatedSentence
    )

    def train(splits: dict, fold: int | None = None) -> MultiAspectBrain:
        sb.utils.seed_everything(hparams["seed"])
        datasets = dataio_prep(splits, intake)
        scorer = modules["scorer"](modules["encoder"](backbone))
        model = PronunciationModel(scorer, intake)
        brain = MultiAspectBrain(model, hparams, run_opts, fold)
        brain.fit(hparams["epoch_counter"], datasets["train"], datasets["dev"])
        brain.evaluate(datasets["held_out"])
        return brain

    folds = [
        prediction_table(sentence_items(own["test"], train(own, fold).scores))
        for own, fold in fold_splits(splits, hparams)
    ]
    brain = train(splits)
    scorer, predictions = brain.network, brain.scores
    calibration = calibration or brain.calibrate(
        splits["dev"] or splits["train"]
    )

    if if_main_process():
        with run.results() as folder:
            write_folds(folds, folder)
            metrics = write_agreement(splits, predictions, folder)
            tables = agreement_tables(metrics)
            save_tapped(
                PronunciationModel(scorer, intake, None, calibration),
                folder / "model",
                multi_aspect_card(scorer, splits, CREDIT, tables, LIMITS),
                hparams["copy_backbone"],
                hparams["compile_backbone"],
            )


if __name__ == "__main__":
    results = *AGREEMENT_FILES, *FOLD_FILES
    with experiment(sys.argv, results) as (hparams, run_opts):
        main(hparams, run_opts)
