"""Checkpoints that survive a kill."""

import shutil
from pathlib import Path
from typing import Any

from speechbrain.utils import checkpoints
from speechbrain.utils.distributed import ddp_barrier, if_main_process

_DRAFT = checkpoints.METAFNAME + ".draft"


class Checkpointer(checkpoints.Checkpointer):
    """Publishes CKPT.yaml last, so that only a whole checkpoint is found."""

    def save_checkpoint(self, *args: Any, **kwargs: Any) -> Any:
        """Save as SpeechBrain does, clearing what a killed save left."""
        if if_main_process():
            for draft in list(self.checkpoints_dir.glob(f"*/{_DRAFT}")):
                shutil.rmtree(draft.parent)
        saved = super().save_checkpoint(*args, **kwargs)
        ddp_barrier()
        if saved is not None:
            (saved.path / _DRAFT).rename(saved.path / checkpoints.METAFNAME)
        ddp_barrier()
        return saved

    def _save_checkpoint_metafile(self, fpath: Path, *args: Any) -> dict:
        return super()._save_checkpoint_metafile(fpath.with_name(_DRAFT), *args)
