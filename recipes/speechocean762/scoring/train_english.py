#!/usr/bin/env python3
"""Train the English model, after recipes/Fluent/phones has trained its head.

python train_english.py hparams/english.yaml
"""

import sys
from pathlib import Path

import speechbrain as sb
import speechocean762_prepare as corpus
from speechbrain.utils.distributed import if_main_process, run_on_main

from speechbrain_nocasa.brains.data import dataio_prep
from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.brains.transcripts import whisper_transcripts
from speechbrain_nocasa.brains.two_head import TwoHeadBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.extras import ExtraClip
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.evaluation import agreement
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.models import pronunciation as models
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.cards import multi_aspect_card
from speechbrain_nocasa.text.english.reader import EnglishReader


def main(hparams: dict, run_opts: sb.RunOptions) -> None:
    run, modules = hparams["run_folder"], hparams["modules"]
    backbone = Backbone(hparams["backbone"], "English")
    threshold, borrowed = (
        hparams["speech_threshold"],
        hparams["calibration_from"],
    )
    intake = Intake(backbone, True, threshold, "English", EnglishReader(), True)
    calibration = borrowed and models.load_calibration(Path(borrowed))
    encoder = modules["encoder"](backbone)
    strict = models.load_strict_head(
        Path(hparams["fluent_run"], "model"), encoder
    )

    if not hparams["skip_prep"]:
        run_on_main(corpus.prepare_speechocean762, [hparams, intake])
        run_on_main(corpus.prepare_extras, [hparams, intake])
    merged, prepared = hparams["train_on_all"], run.manifest_folder
    splits = read_manifest(prepared, merged, RatedSentence)
    extras = read_manifest(prepared / corpus.EXTRAS, merged, ExtraClip)["train"]
    words = [clip for clip in extras if clip.origin == "word"]

    sb.utils.seed_everything(hparams["seed"])
    train = splits["train"] + words[:: hparams["cut_word_step"]]
    datasets = dataio_prep(splits | {"train": train}, intake)
    network = modules["scorer"](encoder, strict.head_options)
    network.strict_head.load_state_dict(strict.head.state_dict())
    model = models.PronunciationModel(network, intake)
    brain = TwoHeadBrain(model, extras, hparams, run_opts)
    brain.fit(hparams["epoch_counter"], datasets["train"], datasets["dev"])
    transcripts = {}
    if asr := hparams["free_answer_asr"]:
        kept = Path(hparams["copies_folder"])
        transcripts = whisper_transcripts(
            splits["train"], asr, kept, brain.precision, brain.device
        )
    brain.fit_conclusion(splits["train"], transcripts)
    brain.evaluate(datasets["held_out"])
    predictions = brain.scores
    calibration = calibration or brain.calibrate(splits["dev"], splits["train"])

    if if_main_process():
        with run.results() as folder:
            metrics = agreement.write_agreement(splits, predictions, folder)
            tables = agreement.agreement_tables(metrics)
            credit = " ".join([corpus.CREDIT, hparams["credit"]])
            models.save_tapped(
                model._replace(calibration=calibration),
                folder / "model",
                multi_aspect_card(
                    network, splits, credit, tables, corpus.LIMITS
                ),
                hparams["copy_backbone"],
                hparams["compile_backbone"],
            )


if __name__ == "__main__":
    with experiment(sys.argv, agreement.AGREEMENT_FILES) as (hparams, run_opts):
        main(hparams, run_opts)
