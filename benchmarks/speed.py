"""Time every feature through every interface, each beside its baseline.

    python benchmarks/speed.py [TABLE] [--paths gop english ...] [--whisper W]

TABLE has 64 or more English sentences, as the columns audio and text. By
default it is the bundled synthetic sample.
"""

import argparse
import multiprocessing
import random
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import feature_paths
import gop_paths
import scoring_paths
import server_paths
import streaming
import torch
import training_paths
import transformers
from timing import HEADER

from speechbrain_nocasa.corpus import read_clips

SAMPLE = training_paths.RECIPES / "Custom/scoring/sample/table.csv"
PATHS = (
    "gop",
    "english",
    "commands",
    "stream",
    "server",
    "recordings",
    "tables",
    "demo",
    "fluency",
    "reading",
    "share",
    "epoch",
    "whisper",
)


def jobs(args: argparse.Namespace) -> dict[str, list[Callable]]:
    rows = read_clips(args.table, False)
    draw, whisper, other = random.Random(args.seed), args.whisper, None
    clips = draw.sample(rows, 64)
    many = draw.sample(rows, min(len(rows), 10 * feature_paths.ROWS))
    if args.other:
        other = read_clips(Path(args.other[0]), False), args.other[1]
    return {
        "gop": [partial(gop_paths.against_ctc_loss, "cpu", ["numba"])],
        "english": [partial(scoring_paths.english, clips)],
        "commands": [partial(scoring_paths.commands, clips)],
        "stream": [partial(streaming.wait_at_the_end, clips)],
        "server": [partial(server_paths.sharing, clips)],
        "recordings": [partial(feature_paths.recordings, clips, other)],
        "tables": [partial(feature_paths.tables, many)],
        "demo": [partial(feature_paths.demo, args.release)]
        if args.release
        else [],
        "fluency": [partial(scoring_paths.fluency, clips[:32], whisper)],
        "reading": [partial(scoring_paths.reading, clips[:8], args.language)],
        "share": [partial(training_paths.gop_share, clips[:8])],
        "epoch": [
            partial(training_paths.scoring_epoch, clips[:count], batch_size)
            for count, batch_size in ((8, 2), (16, 8))
        ],
        "whisper": [
            partial(training_paths.whisper_step, clips[:count], whisper, size)
            for count, size in ((8, 2), (16, 8))
        ],
    }


def run(job: Callable) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with warnings.catch_warnings(action="ignore"):
        job()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, nargs="?", default=SAMPLE)
    parser.add_argument("--paths", nargs="+", choices=PATHS, default=PATHS)
    parser.add_argument("--whisper", default="openai/whisper-tiny")
    parser.add_argument(
        "--language", default="English", help="of TABLE, for the path reading"
    )
    parser.add_argument("--seed", type=int, default=0, help="draws the clips")
    parser.add_argument(
        "--other",
        nargs=2,
        metavar=("TABLE", "LANGUAGE"),
        help="for the path recordings",
    )
    parser.add_argument(
        "--release", type=Path, help="a copy of 0.1.0, for the path demo"
    )
    args = parser.parse_args()
    print(f"{torch.get_num_threads()} threads\n\n{HEADER}", flush=True)
    for path in args.paths:
        for job in jobs(args)[path]:
            # A process each, so that none inherits another's memory.
            process = multiprocessing.get_context("spawn").Process(
                target=run, args=[job]
            )
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(f"{path} failed")
