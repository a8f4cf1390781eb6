"""Runs a recipe's train.py as its users do, on a few clips of the sample."""

import csv
import json
import logging
import os
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tiny import ROOT, SAMPLE, SAMPLE_ROWS

# Ten clips each of four training voices and one test voice.
ROWS = [
    row | {"audio": str(SAMPLE / row["audio"])}
    for start in (0, 30, 60, 90, 300)
    for row in SAMPLE_ROWS[start : start + 10]
]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[-1])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def command(corpus, yaml="gop_ctc", **overrides):
    [path] = ROOT.glob(f"recipes/{corpus}/*/hparams/{yaml}.yaml")
    quick = {"number_of_epochs": 2, "batch_size": 8, "warmup_steps": 2}
    quick = {k: v for k, v in quick.items() if f"\n{k}:" in path.read_text()}
    flags = [f"--{key}={value}" for key, value in (quick | overrides).items()]
    script = "train_raters.py" if yaml == "raters" else "train.py"
    return [str(path.parents[1] / script), str(path), *flags]


def train(corpus, yaml="gop_ctc", **overrides):
    run_script(*command(corpus, yaml, **overrides))
    return overrides["output_folder"]


def run_script(script, *arguments):
    """Run in this process, which saves importing everything again."""
    argv = [str(script), *map(str, arguments)]
    path = [str(Path(script).absolute().parent), *sys.path]
    root = logging.getLogger()
    with (
        mock.patch.multiple(
            sys, argv=argv, path=path, excepthook=sys.excepthook
        ),
        mock.patch.multiple(root, handlers=[], level=root.level),
        mock.patch("speechbrain.utils.logger.get_environment_description", str),
    ):
        runpy.run_path(argv[0], run_name="__main__")


def read_json(path):
    return json.loads(path.read_bytes())


def run_on_two_ranks(argv):
    torchrun = [sys.executable, "-m", "torch.distributed.run"]
    loopback = [
        "--nproc_per_node=2",
        "--rdzv_backend=c10d",
        "--rdzv_endpoint=127.0.0.1:0",
        "--local_addr=127.0.0.1",
    ]
    subprocess.run(
        torchrun + loopback + argv,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        check=True,
        timeout=240,
    )
