#!/usr/bin/env python3
"""Train a phone head on fluent speech, over a frozen backbone.

python train.py hparams/english.yaml --data_folder /path/to/LibriSpeech
python train.py hparams/multilingual.yaml --data_folder /path/to/common_voice
"""

import sys

import speechbrain as sb
from fluent_prepare import prepare_fluent
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.data import make_dataset
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.phones import PhoneBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.fluent_speech import (
    FluentClip,
    write_fluent_table,
)
from speechbrain_nocasa.evaluation.transcripts import write_phone_errors
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.cards import phones_card
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    save_tapped,
)

# The dev clips, for a recipe that needs fluent speech which this has not heard.
HELD_OUT = "held_out.csv"


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, modules, phones = (
        hparams["run_folder"],
        hparams["modules"],
        hparams["phones"],
    )
    backbone = Backbone(hparams["backbone"], "English")
    threshold = hparams["speech_threshold"]
    intake = Intake(
        backbone, True, threshold, phones.language, phones.reader, True
    )

    if not hparams["skip_prep"]:
        run_on_main(
            lambda: prepare_fluent(
                hparams["corpora"](),
                run.manifest_folder,
                intake,
                phones.readers,
                hparams["selection"],
                hparams["copiers"],
            )
        )
    splits = read_manifest(run.manifest_folder, False, FluentClip)

    sb.utils.seed_everything(hparams["seed"])
    train, dev = (
        make_dataset(splits[split], intake, ["id", "clip", "sig"])
        for split in ("train", "dev")
    )
    encoder = modules["encoder"](backbone)
    network = modules["recognizer"](encoder, [*phones.reader.vocabulary.units])
    model = PronunciationModel(network, intake)
    brain = PhoneBrain(model, phones.readers, hparams, run_opts)
    brain.fit(hparams["epoch_counter"], train, dev)
    brain.evaluate(dev)

    if if_main_process():
        with run.results() as folder:
            metrics = write_phone_errors(brain.transcripts, folder)
            held_out = brain.with_phones(splits["dev"])
            write_fluent_table(folder / HELD_OUT, held_out, run.output_folder)
            names = [language.name for language in phones.offered]
            save_tapped(
                model._replace(calibration=brain.calibrate(splits["dev"])),
                folder / "model",
                phones_card(network, names, hparams["credit"], metrics),
                hparams["copy_backbone"],
                hparams["compile_backbone"],
                phones.offered,
            )


if __name__ == "__main__":
    with experiment(sys.argv, ["metrics.json", HELD_OUT]) as (
        hparams,
        run_opts,
    ):
        main(hparams, run_opts)
