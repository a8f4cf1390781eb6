"""The start of a run: its settings, and whether its folder is its own."""

import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ruamel.yaml
import speechbrain as sb
import torch
import yaml
from hyperpyyaml import load_hyperpyyaml
from speechbrain.utils.distributed import (
    ddp_init_group,
    if_main_process,
    run_on_main,
)
from speechbrain.utils.run_opts import RunOptions

from ..corpus import Clip
from ..errors import InputError, exit_on_input_error
from ..storage.files import read_json, write_json
from ..storage.fingerprints import fingerprint

# Keys that may change between a run and its resumption. Paths are among them,
# since what they point to is compared by content.
_FREE_TO_CHANGE = {
    "adult_data",
    "backbone",
    "cache_folder",
    "calibration_from",
    "compile_backbone",
    "copy_backbone",
    "ckpt_interval_minutes",
    "data_folder",
    "data_url",
    "eval_batch_size",
    "eval_precision",
    "folds",
    "gradient_checkpointing",
    "num_workers",
    "number_of_epochs",
    "output_folder",
    "precision",
    "save_folder",
    "skip_prep",
    "speaker_model",
    "speaker_table",
    "table",
    "whisper",
}
_MAY_BE_NULL = {"ablation_rater", "cache_folder", "keep_layers"}
_CHATTY_LIBRARIES = (
    "epitran",
    "filelock",
    "httpcore2",
    "httpx2",
    "matplotlib",
    "numba",
    "openai",
    "PIL",
)
_KINDS = {
    bool: "True or False",
    int: "a number",
    float: "a number",
    list: 'a list, like "[1, 2]"',
    str: "text",
}
_YAML_ERRORS = (
    OSError,
    KeyError,
    TypeError,
    ValueError,
    yaml.YAMLError,
    ruamel.yaml.YAMLError,
)


@contextmanager
def experiment(argv: Sequence[str]) -> Iterator[tuple[dict, RunOptions]]:
    """Give a script its hparams and run options, and set up its output folder.

    Joins the process group under `torchrun`, refuses a folder whose checkpoints
    were trained with other settings, and ends an `InputError` with a message.
    """
    script, *arguments = argv
    path, run_opts, overrides = sb.parse_arguments(arguments)
    if not torch.cuda.is_available() or run_opts.device == "cpu":
        run_opts = dataclasses.replace(
            run_opts,
            distributed_backend="gloo",
            overridden_args=run_opts.overridden_args | {"distributed_backend"},
        )
    # SpeechBrain's log would otherwise take every request and compiler pass.
    for name in _CHATTY_LIBRARIES:
        logging.getLogger(name).setLevel(logging.WARNING)

    logging.raiseExceptions = False  # Or a full disk prints a traceback a line.

    with exit_on_input_error():
        hparams = _load_hparams(path, overrides)
        ddp_init_group(run_opts)
        settings = {
            key: value
            for key, value in hparams.items()
            if key not in _FREE_TO_CHANGE and _is_plain(value)
        }
        run_on_main(claim_folder, args=[Path(hparams["save_folder"]), settings])
        folder = Path(hparams["output_folder"])
        sb.create_experiment_directory(folder, path, overrides)
        if if_main_process():
            # SpeechBrain has copied its caller, taking it for the script.
            (folder / Path(__file__).name).unlink()
            (folder / Path(script).name).write_bytes(Path(script).read_bytes())
        yield hparams, run_opts
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _load_hparams(path: str, overrides: str) -> dict:
    try:
        with open(path, encoding="utf-8") as file:
            hparams = load_hyperpyyaml(file, overrides)
    except _YAML_ERRORS as error:
        raise InputError(f"cannot load {path}: {error}") from error
    # "--ordinal_loss no" gives a string, which would count as true.
    for key, default in ruamel.yaml.YAML().load(Path(path)).items():
        expected, value = _kind(default), hparams.get(key, default)
        if value is None and key in _MAY_BE_NULL:
            continue
        if expected and _kind(value) != expected:
            raise InputError(f"{key} must be {expected}, not {value!r}")
    return _Settings(hparams)


class _Settings(dict):
    def __missing__(self, key: str) -> None:
        raise InputError(f"the YAML has no {key}: is it another script's?")


def _kind(value: Any) -> str | None:
    kinds = (name for kind, name in _KINDS.items() if isinstance(value, kind))
    return next(kinds, None)


def claim_folder(save_folder: Path, facts: Mapping[str, Any]) -> None:
    """Record facts about a run, or refuse checkpoints made under other ones."""
    record = save_folder / "run.json"
    known = read_json(record) if record.exists() else {}
    changed = [key for key in facts if known.get(key, facts[key]) != facts[key]]
    if changed and any(save_folder.rglob("CKPT*/CKPT.yaml")):
        raise InputError(
            f"{save_folder} has checkpoints of another run (changed: "
            f"{', '.join(changed)}). Give a new --output_folder, or delete "
            "the old one."
        )
    write_json(record, {**known, **facts})


def data_fingerprint(clips: Sequence[Clip]) -> str:
    """Hash the sound and the labels of clips, wherever their files are."""
    names = dict.fromkeys(["place", "id", "audio"])
    seen = [vars(clip) | names for clip in clips if clip.status == "ok"]
    return fingerprint(seen)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)
