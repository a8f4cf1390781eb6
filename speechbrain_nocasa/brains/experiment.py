"""The start and the end of a recipe's script."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import speechbrain as sb
import torch
from speechbrain.utils.distributed import (
    ddp_init_group,
    if_main_process,
    infer_device,
    run_on_main,
)
from speechbrain.utils.run_opts import RunOptions

from ..errors import exit_on_input_error
from .run_folder import RunFolder
from .settings import Settings

logger = logging.getLogger(__name__)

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


@contextmanager
def experiment(
    argv: Sequence[str], results: Sequence[str]
) -> Iterator[tuple[dict, RunOptions]]:
    """Give a script its hparams and run options, and set up its output folder.

    Joins the process group under `torchrun`, refuses a folder in which the run
    would lose something, and ends an `InputError` with a message. The hparams
    gain `run_folder`, a `RunFolder`.

    Arguments
    ---------
    argv : sequence of str
        The script, its YAML file and flags. `--overwrite` lets it replace
        files that it did not write, or that have been changed since.
    results : sequence of str
        The files that the script may write, besides `model/`.
    """
    script, *arguments = argv
    overwrite = _take_switch(arguments, "--overwrite")
    path, run_opts, overrides = sb.parse_arguments(arguments)
    # SpeechBrain's log would otherwise take every request and compiler pass.
    for name in _CHATTY_LIBRARIES:
        logging.getLogger(name).setLevel(logging.WARNING)

    logging.raiseExceptions = False  # Or a full disk prints a traceback a line.

    with exit_on_input_error():
        hparams = Settings(path, overrides)
        run_opts = _with_device(run_opts, hparams.get("device"))
        ddp_init_group(run_opts)
        run = RunFolder(hparams, Path(script), results, overwrite)
        run_on_main(run.open)
        hparams["run_folder"] = run
        try:
            if if_main_process():
                _start_log(run, path, hparams.resolved)
            yield hparams, run_opts
        finally:
            if if_main_process():
                run.close()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _take_switch(arguments: list[str], flag: str) -> bool:
    """Remove a flag that stands alone, or has True or False as YAML keys do."""
    for index, argument in enumerate(arguments):
        name, _, value = argument.partition("=")
        if name == flag:
            del arguments[index]
            if arguments[index : index + 1] in (["True"], ["False"]):
                value = arguments.pop(index)
            return value.lower() in ("", "true")
    return False


def _with_device(run_opts: RunOptions, in_yaml: str | None) -> RunOptions:
    device = run_opts.device or in_yaml
    if device is None:
        device = infer_device()
        # It has no CTC loss in the older versions of PyTorch that we allow.
        device = "cpu" if device.startswith("mps") else device
    chosen = {"device": device}
    if not device.startswith("cuda"):
        chosen["distributed_backend"] = "gloo"
    return dataclasses.replace(
        run_opts,
        **chosen,  # type: ignore[arg-type]
        overridden_args=run_opts.overridden_args | {*chosen},
    )


def _start_log(run: RunFolder, path: str, resolved: str) -> None:
    """Do as `create_experiment_directory`, which overwrites at once, does."""
    log = {"file_handler": {"filename": str(run.output_folder / "log.txt")}}
    sb.utils.logger.setup_logging(sb.core.DEFAULT_LOG_CONFIG, {"handlers": log})
    logger.info(f"Experiment folder: {run.output_folder}")
    heading = f"# Generated from {os.path.abspath(path)}\n# yamllint disable\n"
    run.describe(
        heading + resolved, sb.utils.logger.get_environment_description()
    )
