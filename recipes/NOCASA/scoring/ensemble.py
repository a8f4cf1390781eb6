#!/usr/bin/env python3
"""Interpolate finished runs, with weights searched on dev.

python ensemble.py results/gop_ctc/1234 results/prefix/1234 --out results/both
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from nocasa_prepare import write_submission

from speechbrain_nocasa.errors import InputError, exit_on_input_error
from speechbrain_nocasa.evaluation import ensemble
from speechbrain_nocasa.evaluation.outcome import OUTCOME_FILES, Outcome
from speechbrain_nocasa.evaluation.table import run_names
from speechbrain_nocasa.storage.files import write_json
from speechbrain_nocasa.storage.owned import OwnedFiles

FILES = *OUTCOME_FILES, "submission.csv", "weights.json"


def read_runs(folders: list[Path], split: str) -> list[Outcome]:
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("a run is given twice")
    runs = [Outcome.read(folder) for folder in folders]
    ensemble.check_comparable(dict(zip(folders, runs, strict=True)), split)
    return runs


def main(args: argparse.Namespace) -> None:
    finals = args.final or args.runs
    if len(finals) != len(args.runs):
        raise InputError("--final needs one folder for each run")
    if (args.out / "hyperparams.yaml").exists() or any(
        args.out.resolve() == run.resolve() for run in args.runs + finals
    ):
        raise InputError(f"{args.out} holds a run: give a new folder as --out")
    files = OwnedFiles(args.out, args.out / "written.json", args.overwrite)
    files.refuse_losses(FILES)
    on_dev, on_test = read_runs(args.runs, "dev"), read_runs(finals, "test")
    if args.weights:
        weights = np.array(args.weights)
        if len(weights) != len(on_dev) or not (
            weights.min() >= 0 and 0 < weights.sum() < np.inf
        ):
            raise InputError("--weights needs 0 or more for each run")
        weights /= weights.sum()
    else:
        weights = ensemble.search_weights(on_dev)

    mixed = ensemble.interpolate(on_dev, on_test, weights)
    names = run_names(args.runs)
    shares = dict(zip(names, weights.tolist(), strict=True))
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.out) as drafts:
        mixed.write(Path(drafts))
        write_submission(Path(drafts), mixed)
        write_json(Path(drafts, "weights.json"), shares)
        files.publish(Path(drafts), FILES)
    print(ensemble.gain_table(shares, {"dev": on_dev, "test": on_test}, mixed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="output folders")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--final",
        type=Path,
        nargs="+",
        help="for each run, the one to take test predictions from, such as "
        "its rerun with --train_on_all True",
    )
    parser.add_argument(
        "--weights", type=float, nargs="+", help="use these, with no search"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace files in --out that are not this script's own",
    )
    with exit_on_input_error():
        main(parser.parse_args())
