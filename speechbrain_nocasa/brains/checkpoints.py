"""Checkpoints that survive a kill or a full disk."""

import logging
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any

from speechbrain.utils import checkpoints
from speechbrain.utils.distributed import ddp_barrier, run_on_main

from ..errors import InputError

UNFINISHED = ".unfinished"


class SafeCheckpointer(checkpoints.Checkpointer):
    """Saves out of sight and then renames, so only a whole one is found.

    Arguments
    ---------
    declared : speechbrain.utils.checkpoints.Checkpointer
        The YAML's, whose recoverables and hooks are taken over. It writes
        CKPT.yaml first, so a kill would leave it unable to resume.
    save_folder : pathlib.Path
        The run's.
    subfolder : str
        Where in it this Brain's checkpoints go.
    """

    checkpoints_dir: Path

    def __init__(
        self, declared: Any, save_folder: Path, subfolder: str
    ) -> None:
        if (
            type(declared) is not checkpoints.Checkpointer
            or declared.checkpoints_dir.resolve() != save_folder.resolve()
        ):
            raise InputError(
                "checkpointer must be SpeechBrain's Checkpointer, with "
                "checkpoints_dir: !ref <save_folder>"
            )
        super().__init__(
            save_folder / subfolder,
            custom_load_hooks=declared.custom_load_hooks,
            custom_save_hooks=declared.custom_save_hooks,
            allow_partial_load=declared.allow_partial_load,
        )
        for name, state in declared.recoverables.items():
            can_save = name in self.custom_save_hooks or (
                checkpoints.get_default_hook(
                    state, checkpoints.DEFAULT_SAVE_HOOKS
                )
            )
            # The Brain saves what the factories in `modules` build, and the
            # schedules' state.
            is_saved_anyway = isinstance(state, partial | type) or (
                type(state).__module__.endswith((".schedulers", ".schedules"))
            )
            if is_saved_anyway:
                continue
            if not can_save:
                raise InputError(
                    f"checkpointer: {name} has no state that can be saved. The "
                    "Brain adds the network, optimizers and schedules itself."
                )
            self.add_recoverable(name, state, optional_load=True)

    def save_checkpoint(
        self,
        meta: dict | None = None,
        end_of_epoch: bool = True,
        name: str | None = None,
        verbosity: int = logging.INFO,
    ) -> Any:
        """Save as SpeechBrain does, clearing what a killed save left."""
        folder = self.checkpoints_dir
        unfinished = folder / UNFINISHED
        run_on_main(shutil.rmtree, [unfinished, True])
        # SpeechBrain tells those of one second apart by looking in the folder.
        stamp = f"{time.strftime('%Y-%m-%d+%H-%M-%S')}+{time.time_ns() % 10**9}"
        self.checkpoints_dir = unfinished
        try:
            saved = super().save_checkpoint(
                meta or {}, end_of_epoch, name or stamp, logging.DEBUG
            )
        except (OSError, RuntimeError) as error:  # PyTorch's, for a full disk.
            shutil.rmtree(unfinished, ignore_errors=True)
            raise InputError(
                f"cannot write a checkpoint in {folder}. If the disk is full, "
                "make room: the same command then goes on."
            ) from error
        finally:
            self.checkpoints_dir = folder
        ddp_barrier()
        return run_on_main(self._publish, [saved])

    def _publish(self, saved: checkpoints.Checkpoint) -> checkpoints.Checkpoint:
        path = saved.path.rename(self.checkpoints_dir / saved.path.name)
        saved.path.parent.rmdir()
        files = {key: path / p.name for key, p in saved.paramfiles.items()}
        return checkpoints.Checkpoint(path, saved.meta, files)
