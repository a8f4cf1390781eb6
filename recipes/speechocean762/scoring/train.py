#!/usr/bin/env python3
"""Train a scorer of English phones, words and sentences on speechocean762.

python train.py hparams/gop_ctc.yaml    # downloads the corpus if it is absent
"""

import sys
from pathlib import Path

import speechbrain as sb
from speechbrain.utils.distributed import if_main_process, run_on_main
from speechocean762_prepare import CREDIT, LIMITS, prepare_speechocean762

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.evaluation.agreement import (
    agreement_tables,
    write_agreement,
)
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.cards import multi_aspect_card
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    load_calibration,
    save_multi_aspect,
)
from speechbrain_nocasa.text.english.reader import EnglishReader


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    output_folder = Path(hparams["output_folder"])
    save_folder = Path(hparams["save_folder"])
    backbone = Backbone(hparams["backbone"])
    intake = Intake(
        backbone, True, hparams["speech_threshold"], "English", EnglishReader()
    )
    borrowed = hparams["calibration_from"]
    calibration = borrowed and load_calibration(Path(borrowed))

    if not hparams["skip_prep"]:
        run_on_main(
            prepare_speechocean762,
            args=[Path(hparams["data_folder"]), save_folder, intake],
            kwargs={
                "url": hparams["data_url"],
                "speaker_table": hparams["speaker_table"],
                "dev_share": hparams["dev_share"],
                "seed": hparams["seed"],
            },
        )
    splits = read_manifest(save_folder, hparams["train_on_all"], RatedSentence)

    sb.utils.seed_everything(hparams["seed"])
    model = PronunciationModel(
        hparams["scorer"](hparams["encoder"](backbone)), intake
    )
    brain = hparams["brain"](model, hparams=hparams, run_opts=run_opts)
    brain.train_on(splits["train"], splits["dev"], hparams["number_of_epochs"])
    predictions = brain.predict(splits["dev"] + splits["test"])
    calibration = calibration or brain.calibrate(
        splits["dev"] or splits["train"]
    )

    if if_main_process():
        metrics = write_agreement(splits, predictions, output_folder)
        card = multi_aspect_card(
            model.scorer, splits, CREDIT, agreement_tables(metrics), LIMITS
        )
        save_multi_aspect(
            model._replace(calibration=calibration),
            output_folder / "model",
            card,
            hparams["copy_backbone"],
            hparams["compile_backbone"],
        )


if __name__ == "__main__":
    with experiment(sys.argv) as (hparams, run_opts):
        main(hparams, run_opts)
