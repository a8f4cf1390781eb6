#!/usr/bin/env python3
"""Train and compare fluency raters on what train.py heard, and export a model.

python train_raters.py hparams/raters.yaml --data_folder results/whisper/1234
"""

import logging
import sys
from functools import partial
from pathlib import Path

from speechbrain.utils.distributed import if_main_process

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.evaluation.comparison import (
    COMPARISON_FILES,
    compare_raters,
)
from speechbrain_nocasa.evaluation.whisper_outcome import WhisperOutcome
from speechbrain_nocasa.fluency import study as studies
from speechbrain_nocasa.models.fluency import (
    load_whisper,
    save_fluency,
    saved_language,
)

logger = logging.getLogger(__name__)


def main(hparams: dict, device: str) -> None:
    run, folder = Path(hparams["data_folder"]), Path(hparams["output_folder"])
    if (folder / "heard.json").exists():
        raise InputError(f"{folder} is train.py's: give another output_folder")
    heard, language = WhisperOutcome.read(run), saved_language(run / "model")
    local, llms = hparams["local_raters"], hparams["llm_raters"]
    known = local | {n: partial(r, language.name) for n, r in llms.items()}
    names, ablated = hparams["raters"], hparams["ablation_rater"]
    if not (
        names and names[0] in [*local] and all(n in [*known] for n in names)
    ):
        raise InputError(
            f"raters must start with one of {', '.join(local)}, and may go on "
            f"to {', '.join(llms)}"
        )
    if ablated not in (None, *names):
        raise InputError("ablation_rater must be among raters, or null")

    min_pause = hparams["min_pause"]
    listens = any(local[name]().listens for name in names if name in local)
    whisper = load_whisper(run / "model", device) if listens else None
    study = studies.Study(
        heard.splits, heard.texts, language.ipa_code, min_pause, whisper
    )
    logger.info(f"The raters learn from {study.learns_from}")
    trials = [t for t in study.trials if t.split in hparams["evaluate_on"]]
    rater_sets = {name: study.train(known[name]) for name in names}
    ablations = study.ablations(known[ablated]) if ablated else {}
    dry = [*llms] if hparams["llm_dry_run"] else []
    with hparams["run_folder"].results() as folder:
        ratings = compare_raters(
            rater_sets, ablated, ablations, trials, dry, folder
        )
        save_fluency(
            run / "model",
            {name: rater_set.states for name, rater_set in rater_sets.items()},
            names[0],
            min_pause,
            study.norms(),
            folder / "model",
            dict(studies.reports(ratings[names[0]])),
        )


if __name__ == "__main__":
    with experiment(sys.argv, COMPARISON_FILES) as (hparams, run_opts):
        if if_main_process():  # It is light, and must not ask an LLM twice.
            main(hparams, str(run_opts.device))
