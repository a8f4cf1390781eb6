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

from speechbrain_nocasa.brains.data import dataio_prep
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.recognition import RecognitionBrain
from speechbrain_nocasa.corpus import (
    Clip,
    read_clips,
    read_manifest,
    write_manifest,
)
from speechbrain_nocasa.evaluation.transcripts import (
    TRANSCRIPT_FILES,
    write_transcripts,
)
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models.new_alphabet import NewAlphabetBackbone
from speechbrain_nocasa.models.pronunciation import save_recognizer
from speechbrain_nocasa.text.alphabet import Alphabet


def make_intake(hparams: dict, clips: Iterable[Clip]) -> Intake:
    alphabet = Alphabet([clip.text for clip in clips], hparams["units"])
    language = hparams["language"]
    backbone = NewAlphabetBackbone(hparams["backbone"], alphabet, language)
    return Intake(
        backbone, hparams["trim_silence"], hparams["speech_threshold"], language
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
        hparams["run_folder"].manifest_folder,
        make_intake(hparams, clips),
        scale=None,
        dev_share=hparams["dev_share"],
        seed=hparams["seed"],
    )


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, modules = hparams["run_folder"], hparams["modules"]
    if not hparams["skip_prep"]:
        run_on_main(prepare, args=[hparams])
    splits = read_manifest(run.manifest_folder, hparams["train_on_all"])
    intake = make_intake(hparams, chain(*splits.values()))

    sb.utils.seed_everything(hparams["seed"])
    datasets = dataio_prep(splits, intake)
    recognizer = modules["recognizer"](modules["encoder"](intake.backbone))
    brain = RecognitionBrain(recognizer, intake, hparams, run_opts)
    brain.fit(hparams["epoch_counter"], datasets["train"], datasets["dev"])
    brain.evaluate(datasets["held_out"])

    if if_main_process():
        heard = brain.heard | brain.baseline(datasets["held_out"])
        vocabulary = intake.backbone.vocabulary
        with run.results() as folder:
            metrics = write_transcripts(splits, heard, vocabulary, folder)
            save_recognizer(
                recognizer, folder / "model", metrics, intake.language
            )


if __name__ == "__main__":
    with experiment(sys.argv, TRANSCRIPT_FILES) as (hparams, run_opts):
        main(hparams, run_opts)
