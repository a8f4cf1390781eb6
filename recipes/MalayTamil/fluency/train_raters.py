#!/usr/bin/env python3
"""Train and compare fluency raters on what train.py heard, and export a model.

python train_raters.py hparams/raters.yaml --data_folder results/whisper/1234
"""

import json
import logging
import sys
from functools import partial
from pathlib import Path

from speechbrain.utils.distributed import infer_device

from speechbrain_nocasa.brains.experiment import experiment
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.fluency import study as studies
from speechbrain_nocasa.fluency.folder import (
    load_whisper,
    save_fluency,
    saved_language,
)
from speechbrain_nocasa.fluency.measures import PAPER_MEASURES, REFERENCE
from speechbrain_nocasa.runs.comparison import write_comparison
from speechbrain_nocasa.runs.hearing import Hearing

logger = logging.getLogger(__name__)


def main(hparams: dict, device: str) -> None:
    run, folder = Path(hparams["data_folder"]), Path(hparams["output_folder"])
    if (folder / "hearing.json").exists():
        raise InputError(f"{folder} is train.py's: give another output_folder")
    hearing, language = Hearing.read(run), saved_language(run / "model")
    local, llms = hparams["local_raters"], hparams["llm_raters"]
    known = local | {n: partial(r, language.name) for n, r in llms.items()}
    names, default = hparams["raters"], hparams["raters"][:1]
    ablated = hparams["ablation_rater"]
    if not (
        default and default[0] in local and all(n in [*known] for n in names)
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
        hearing.splits, hearing.texts, language.ipa_code, min_pause, whisper
    )
    logger.info(f"The raters learn from {study.learns_from}")
    trials = [t for t in study.trials if t.split in hparams["evaluate_on"]]
    panels = {name: study.train(known[name]) for name in names}
    jobs = [(name, "", panel, trials) for name, panel in panels.items()]
    with_reference = [t for t in trials if t.condition == REFERENCE]
    for left_out in ["nothing", *PAPER_MEASURES] if ablated else []:
        panel = study.train(known[ablated], without=left_out)
        jobs.append((ablated, left_out, panel, with_reference))

    ratings, ablations = {}, {}
    requests: list[dict] = []
    for name, left_out, panel, asked in jobs:
        if name in llms and hparams["llm_dry_run"]:
            requests += panel.dry_run([trial.sample for trial in asked])
        elif left_out:
            ablations[left_out] = studies.rate_trials(panel, asked)
        else:
            ratings[name] = studies.rate_trials(panel, asked)
    print(write_comparison(ratings, ablations, folder))
    if requests:
        path = folder / "llm_requests.jsonl"
        lines = [json.dumps(r, ensure_ascii=False) + "\n" for r in requests]
        path.write_text("".join(lines), encoding="utf-8")
        logger.info(f"Sent nothing. {path} has the {len(lines)} requests.")

    metrics = dict(studies.reports(ratings[names[0]]))
    save_fluency(
        run / "model",
        panels,
        names[0],
        min_pause,
        study.norms(),
        folder / "model",
        metrics,
    )


if __name__ == "__main__":
    with experiment(sys.argv) as (hparams, run_opts):
        main(hparams, run_opts.device or infer_device())
