#!/usr/bin/env python3
"""Tune Whisper to children's speech, and transcribe it for train_raters.py.

python train.py hparams/whisper.yaml --table school.csv --language Tamil
"""

import sys
from collections.abc import Container
from pathlib import Path

import speechbrain as sb
from malaytamil_prepare import prepare_adults, prepare_school
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.folds import transcribe_unheard
from speechbrain_nocasa.brains.whisper import WhisperBrain, whisper_dataset
from speechbrain_nocasa.corpus import read_manifest, speaker_folds
from speechbrain_nocasa.evaluation.whisper_outcome import (
    WHISPER_FILES,
    WhisperOutcome,
)
from speechbrain_nocasa.fluency.intake import FluencyIntake
from speechbrain_nocasa.fluency.tuning import Example, tunable
from speechbrain_nocasa.fluency.utterances import Utterance
from speechbrain_nocasa.models.fluency import save_whisper
from speechbrain_nocasa.models.whisper_source import WhisperSource
from speechbrain_nocasa.text.languages import Language


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, seed = hparams["run_folder"], hparams["seed"]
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
            [table, run.manifest_folder, intake, language, *shares, seed],
        )
    splits = read_manifest(run.manifest_folder, False, Utterance)
    children, adults = tunable(splits["train"], source), []
    if hparams["adult_data"]:
        where = Path(hparams["adult_data"]), run.manifest_folder / "adults"
        if not hparams["skip_prep"]:
            most = hparams["adult_utterances"]
            run_on_main(prepare_adults, [*where, intake, most, seed])
        adults = tunable(
            read_manifest(where[1], False, Utterance)["train"], source
        )

    def new_brain(fold: int | None = None) -> WhisperBrain:
        sb.utils.seed_everything(seed)
        whisper = hparams["modules"]["whisper"](source)
        return WhisperBrain(whisper, hparams, run_opts, fold)

    def examples(without: Container[str] = ()) -> list[Example]:
        kept = [u for u in children if u.speaker not in without]
        return hparams["augmentation"](kept, adults)

    train, held_out = splits["train"], splits["dev"] + splits["test"]
    dev = [u for u in splits["dev"] if u.status == "ok" and u.transcript]
    dev_set = whisper_dataset([*map(Example, dev)])
    epochs = hparams["epoch_counter"]
    if epochs.limit:
        folds = speaker_folds(train, hparams["folds"], seed)
        texts = transcribe_unheard(new_brain, examples, train, dev_set, folds)
        brain = new_brain()
        untouched = brain.transcribe(held_out)
        brain.fit(epochs, whisper_dataset(examples()), dev_set)
        texts |= brain.transcribe(held_out)
    else:
        brain = new_brain()
        brain.refuse_fewer_epochs(0)
        texts, untouched = brain.transcribe(held_out + train), {}

    if if_main_process():
        with run.results() as folder:
            metrics = WhisperOutcome(splits, texts).write(folder, untouched)
            threshold = intake.speech_threshold
            save_whisper(brain.network, threshold, folder / "model", metrics)


if __name__ == "__main__":
    with experiment(sys.argv, WHISPER_FILES) as (hparams, run_opts):
        main(hparams, run_opts)
