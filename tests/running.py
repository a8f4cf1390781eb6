"""Runs a recipe's train.py as its users do, on a few clips of the sample."""

import csv
import json
import logging
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path
from unittest import mock

from safetensors.torch import load_file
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
    script = ROOT / RECIPES[f"{corpus}/{yaml}"]["Script_file"]
    return [str(script), str(path), *flags]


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


def weights(output):
    return {
        (path.name, name): tensor
        for path in sorted(output.glob("model/**/*.safetensors"))
        for name, tensor in load_file(path).items()
    }


# The rows of tests/recipes/*.csv, by names like "NOCASA/prefix".
RECIPES = {
    f"{row['Dataset']}/{Path(row['Hparam_file']).stem}": row
    for table in sorted(ROOT.glob("tests/recipes/*.csv"))
    for row in read_rows(table)
}
# These are fitted in one step, with no Brain.
SOLVED = "MalayTamil/raters", "Custom/adapt"
ONE_FOR_EACH_BRAIN = [
    "NOCASA/gop_ctc",
    "NBTale/ctc_attention",
    "speechocean762/gop_ctc",
    "MalayTamil/whisper",
]


def run_row(recipe, output, *switches, **overrides):
    """Run a row from the repository root, as SpeechBrain's recipe tests do."""
    row = RECIPES[recipe]
    flags = dict(f.split("=", 1) for f in shlex.split(row["test_debug_flags"]))
    flags |= {f"--{key}": value for key, value in overrides.items()}
    with chdir(ROOT):
        run_script(
            row["Script_file"],
            row["Hparam_file"],
            f"--output_folder={output}",
            *(f"{flag}={value}" for flag, value in flags.items()),
            *switches,
        )
    return output
