"""Runs a recipe's train.py as its users do, on a few clips of the sample."""

import csv
import logging
import runpy
import sys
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


def command(corpus, **overrides):
    recipe = ROOT / "recipes" / corpus / "scoring"
    overrides = {
        "number_of_epochs": 2,
        "batch_size": 8,
        "warmup_steps": 2,
    } | overrides
    flags = [f"--{key}={value}" for key, value in overrides.items()]
    return [
        str(recipe / "train.py"),
        str(recipe / "hparams/gop_ctc.yaml"),
        *flags,
    ]


def train(corpus, **overrides):
    """Run in this process, which saves importing everything again."""
    argv = command(corpus, **overrides)
    path = [str(ROOT / "recipes" / corpus / "scoring"), *sys.path]
    root = logging.getLogger()
    with (
        mock.patch.multiple(
            sys, argv=argv, path=path, excepthook=sys.excepthook
        ),
        mock.patch.multiple(root, handlers=[], level=root.level),
        mock.patch("speechbrain.utils.logger.get_environment_description", str),
    ):
        runpy.run_path(argv[0], run_name="__main__")
    return overrides["output_folder"]
