#!/usr/bin/env python3
"""Tune Whisper to children's speech, and transcribe it for train_raters.py.

python train.py hparams/whisper.yaml --table school.csv --language Tamil
"""

import sys
from functools import partial
from pathlib import Path

import speechbrain as sb
from malaytamil_prepare import prepare_adults, prepare_school
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.folds import tune_and_transcribe
from speechbrain_nocasa.brains.whisper import WhisperBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.fluency.intake import FluencyIntake
from speechbrain_nocasa.fluency.tuning import speaker_folds, tunable
from speechbrain_nocasa.fluency.utterances import Utterance
from speechbrain_nocasa.models.fluency import save_whisper
from speechbrain_nocasa.models.whisper_source import WhisperSource
from speechbrain_nocasa.text.languages import Language


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    output_folder = Path(hparams["output_folder"])
    save_folder = Path(hparams["save_folder"])
    seed, epochs = hparams["seed"], hparams["number_of_epochs"]
    language = Language.named(
        hparams["language"], hparams["whisper_language"], hparams["ipa_code"]
    )
    source = WhisperSource(hparams["whisper"], language)
    intake = FluencyIntake(hparams["speech_threshold"])

    if not hparams["skip_prep"]:
        shares = hparams["dev_share"], hparams["test_share"]
        table = Path(hparams["table"])
        run_on_main(
            prepare_school,
            [table, save_folder, intake, language, *shares, seed],
        )
    splits = read_manifest(save_folder, False, Utterance)
    children, adults = tunable(splits["train"], source), []
    if hparams["adult_data"]:
        where = Path(hparams["adult_data"]), save_folder / "adults"
        if not hparams["skip_prep"]:
            most = hparams["adult_utterances"]
            run_on_main(prepare_adults, [*where, intake, most, seed])
        adults = tunable(
            read_manifest(where[1], False, Utterance)["train"], source
        )

    def new_brain(folder: str) -> WhisperBrain:
        sb.utils.seed_everything(seed)
        return hparams["brain"](
            hparams["model"](source),
            output_folder=output_folder / folder,
            save_folder=save_folder / folder,
            hparams=hparams,
            run_opts=run_opts,
        )

    examples = partial(hparams["augmentation"], adults=adults)
    folds = speaker_folds(
        splits["train"], hparams["folds"] * bool(epochs), seed
    )
    whisper, outcome, untouched = tune_and_transcribe(
        new_brain, examples, splits, children, folds, epochs
    )

    if if_main_process():
        metrics = outcome.write(output_folder, untouched)
        save_whisper(
            whisper, intake.speech_threshold, output_folder / "model", metrics
        )


if __name__ == "__main__":
    with experiment(sys.argv) as (hparams, run_opts):
        main(hparams, run_opts)
