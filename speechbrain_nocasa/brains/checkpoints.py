"""Checkpoints that survive a kill or a full disk."""

import shutil
from pathlib import Path
from typing import Any

from speechbrain.utils import checkpoints
from speechbrain.utils.distributed import ddp_barrier, main_process_only

from ..errors import InputError

_DRAFT = checkpoints.METAFNAME + ".draft"


class Checkpointer(checkpoints.Checkpointer):
    """Publishes CKPT.yaml last, so that only a whole checkpoint is found."""

    def save_checkpoint(self, *args: Any, **kwargs: Any) -> Any:
        """Save as SpeechBrain does, clearing what a killed save left."""
        self._clear_unpublished()
        try:
            saved = super().save_checkpoint(*args, **kwargs)
        except (OSError, RuntimeError) as error:  # PyTorch's, for a full disk.
            self._clear_unpublished()
            raise InputError(
                f"cannot write a checkpoint in {self.checkpoints_dir}. If the "
                "disk is full, make room: the same command then goes on."
            ) from error
        ddp_barrier()
        if saved is not None:
            (saved.path / _DRAFT).rename(saved.path / checkpoints.METAFNAME)
        ddp_barrier()
        return saved

    @main_process_only
    def _clear_unpublished(self) -> None:
        for folder in list(self.checkpoints_dir.glob("CKPT+*")):
            if not (folder / checkpoints.METAFNAME).exists():
                shutil.rmtree(folder)

    def _save_checkpoint_metafile(self, fpath: Path, *args: Any) -> dict:
        return super()._save_checkpoint_metafile(fpath.with_name(_DRAFT), *args)
