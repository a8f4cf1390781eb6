#!/usr/bin/env python3
"""Train a recogniser of letters or phones, on NB Tale or on your own table.

python train.py hparams/ctc_attention.yaml --data_folder /path/to/NBTale
python train.py hparams/ctc_attention.yaml --table speech.csv --backbone ...
"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import speechbrain as sb
from nbtale_prepare import read_nbtale
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.corpus import (
    Clip,
    read_clips,
    read_manifest,
    write_manifest,
)
from speechbrain_nocasa.evaluation.transcripts import write_transcripts
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.new_alphabet import NewAlphabetBackbone
from speechbrain_nocasa.models.pronunciation import save_recognizer
from speechbrain_nocasa.text.alphabet import Alphabet


def make_intake(hparams: dict, clips: Iterable[Clip]) -> Intake:
    alphabet = Alphabet([clip.text for clip in clips], hparams["units"])
    backbone = NewAlphabetBackbone(hparams["backbone"], alphabet)
    return Intake(
        backbone, hparams["trim_silence"], hparams["speech_threshold"]
    )


def prepare(hparams: dict) -> None:
    if hparams["table"]:
        clips = read_clips(Path(hparams["table"]), rated=False)
    else:
        clips = read_nbtale(
            Path(hparams["data_folder"]),
            hparams["microphone"],
            hparams["corpus_modules"],
        )
    write_manifest(
        clips,
        Path(hparams["save_folder"]),
        make_intake(hparams, clips),
        scale=None,
        dev_share=hparams["dev_share"],
        seed=hparams["seed"],
    )


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    if not hparams["skip_prep"]:
        run_on_main(prepare, args=[hparams])
    splits = read_manifest(
        Path(hparams["save_folder"]), hparams["train_on_all"]
    )
    intake = make_intake(hparams, chain(*splits.values()))

    sb.utils.seed_everything(hparams["seed"])
    recognizer = hparams["recognizer"](hparams["encoder"](intake.backbone))
    brain = hparams["brain"](
        recognizer, intake, hparams=hparams, run_opts=run_opts
    )
    brain.train_on(splits["train"], splits["dev"], hparams["number_of_epochs"])
    heard = brain.transcribe(splits["dev"] + splits["test"])

    if if_main_process():
        folder = Path(hparams["output_folder"])
        vocabulary = intake.backbone.vocabulary
        metrics = write_transcripts(splits, heard, vocabulary, folder)
        save_recognizer(recognizer, folder / "model", metrics)


if __name__ == "__main__":
    with experiment(sys.argv) as (hparams, run_opts):
        main(hparams, run_opts)
