"""What every Brain here does: schedules, exact resuming, the best epoch."""

import logging
import math
from collections.abc import Callable, Mapping, Sized
from pathlib import Path
from typing import Any, ClassVar

import speechbrain as sb
import torch
from speechbrain.utils.distributed import get_rank, run_on_main
from speechbrain.utils.epoch_loop import EpochCounter
from speechbrain.utils.run_opts import RunOptions
from speechbrain.utils.train_logger import FileTrainLogger
from torch.nn.utils import get_total_norm
from torch.utils.data import DistributedSampler

from ..errors import InputError
from ..evaluation.plots import plot_learning_curves
from ..storage.files import read_json, write_json
from ..storage.fingerprints import fingerprint
from .checkpoints import Checkpointer
from .data import collate
from .schedules import NewBob, Schedule

logger = logging.getLogger(__name__)

_DIVERGED = "training diverged: lower lr, in a new output_folder"


class TrainingBrain(sb.Brain):
    """Trains a network with an optimizer for each part, and keeps its best.

    A subclass computes the forward pass, the loss and `dev_stats`.

    Arguments
    ---------
    network : torch.nn.Module
        Its `parts()` names parameters; the rest are the "head".
    opt_class : callable
        Makes an optimizer from parameters.
    schedules : mapping
        The `Schedule` of each part.
    batch_size, eval_batch_size, num_workers : int
        For the data loaders of each process.
    output_folder, save_folder : str or pathlib.Path
        For the training log and curves, and for checkpoints.
    seed : int
        With the step, fixes all that is random, so resuming changes nothing.
    hparams, run_opts
        Where SpeechBrain finds its run options, such as `precision`.
    """

    # Names in `dev_stats`. The error drives the schedules, and also chooses
    # the epoch unless there is a merit, of which more is better.
    dev_error: str
    dev_merit: ClassVar[str | None] = None
    debug: bool
    nonfinite_count: int
    optimizer_step: int

    def __init__(
        self,
        network: Any,
        *,
        opt_class: Callable[..., torch.optim.Optimizer],
        schedules: Mapping[str, Schedule],
        batch_size: int,
        eval_batch_size: int,
        num_workers: int,
        output_folder: str | Path,
        save_folder: str | Path,
        seed: int,
        hparams: dict | None = None,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        checkpointer = Checkpointer(save_folder, {"network": network})
        try:
            super().__init__(
                {"network": network}, opt_class, hparams, run_opts, checkpointer
            )
        except ValueError as error:  # A run option, such as fp16 on a CPU.
            raise InputError(str(error)) from error
        if self.data_parallel_backend:
            raise InputError("use torchrun for several GPUs, not DataParallel")
        if min(batch_size, eval_batch_size) < 1:
            raise InputError("batch_size and eval_batch_size must be 1 or more")
        self.network, self.schedules, self.seed = network, schedules, seed
        self.batch_size, self.eval_batch_size = batch_size, eval_batch_size
        self.loader_options = {
            "collate_fn": collate,
            "num_workers": num_workers,
        }
        self.output_folder = Path(output_folder)
        self.output_folder.mkdir(parents=True, exist_ok=True)
        self.save_folder = Path(save_folder)
        self.history = self.save_folder / "history.json"
        self.train_logger = FileTrainLogger(
            self.output_folder / "train_log.txt"
        )

    def dev_stats(self) -> dict[str, float]:
        """Return the measures of the dev stage that has just ended."""
        raise NotImplementedError

    def fit_best(self, train: Sized, dev: Sized, epochs: int) -> None:
        """Train or resume, then load the best epoch (no dev: the last)."""
        # One order for any number of processes, which take turns at its clips.
        self.train_sampler: Any = DistributedSampler(
            train,  # type: ignore[arg-type]
            torch.distributed.get_world_size()
            if self.distributed_launch
            else 1,
            get_rank() or 0,
            seed=self.seed,
        )
        loader = sb.dataio.dataloader.make_dataloader(
            train,
            batch_size=self.batch_size,
            sampler=self.train_sampler,
            **self.loader_options,
        )
        self.checkpointer.add_recoverable("dataloader", loader)
        self.updates = epochs * (len(loader) // self.grad_accumulation_factor)
        if self.updates < 1:
            raise InputError(
                f"{epochs} epochs of {len(loader)} batches make no update: "
                "raise number_of_epochs, or lower grad_accumulation_factor"
            )
        self.has_dev = len(dev) > 0
        self.epochs = EpochCounter(epochs)
        self.checkpointer.add_recoverable("epochs", self.epochs)
        dev_loader = self.eval_loader(dev) if self.has_dev else None
        self.fit(self.epochs, loader, dev_loader)

        extreme, key = self._choice
        kept = self.checkpointer.find_checkpoint(**{f"{extreme}_key": key})
        if kept is None:
            raise InputError(f"{self.save_folder} has no finished epoch")
        weights = torch.load(kept.paramfiles["network"], map_location="cpu")
        self.network.load_state_dict(weights)
        logger.info(f"Keeping epoch {kept.meta['epoch']}")
        curves = self.output_folder / "learning_curves.png"
        run_on_main(
            lambda: plot_learning_curves(read_json(self.history), curves)
        )

    def test(self, dataset: Sized) -> None:
        """Run the test stage on every example, with the weights as they are."""
        debug, self.debug = self.debug, False  # It would skip most of them.
        self.evaluate(self.eval_loader(dataset))
        self.debug = debug

    def eval_loader(self, dataset: Sized) -> Any:
        """Return a loader that gives every process all examples, in order."""
        return sb.dataio.dataloader.make_dataloader(
            dataset, batch_size=self.eval_batch_size, **self.loader_options
        )

    def init_optimizers(self) -> None:
        """Give each part an optimizer, for a rate and clipping of its own."""
        parts = self.network.parts()
        taken = {id(p) for part in parts.values() for p in part}
        head = [
            p
            for p in self.network.parameters()
            if p.requires_grad and id(p) not in taken
        ]
        self.optimizers_dict = {
            name: self.opt_class(parameters)
            for name, parameters in {"head": head, **parts}.items()
            if parameters
        }
        for name, optimizer in self.optimizers_dict.items():
            self.checkpointer.add_recoverable(f"{name}_optimizer", optimizer)
            if isinstance(schedule := self.schedules[name], NewBob):
                self.checkpointer.add_recoverable(f"{name}_schedule", schedule)

    def on_evaluate_start(
        self, max_key: Any = None, min_key: Any = None
    ) -> None:
        """Keep the weights that `fit_best` chose."""

    def on_fit_batch_start(self, batch: dict, should_step: bool) -> None:
        """Set this step's seed and learning rates."""
        where = self.seed, self.epochs.current, self.step, get_rank() or 0
        torch.manual_seed(int(fingerprint(*where)[:8], 16))
        for name, optimizer in self.optimizers_dict.items():
            optimizer.param_groups[0]["lr"] = self.schedules[name].rate(
                self.optimizer_step + 1, self.updates
            )

    def check_loss_isfinite(self, loss: torch.Tensor) -> None:
        """Count a bad loss under fp16, whose scaler skips updates unseen."""
        if self.scaler.is_enabled() and not loss.isfinite():
            self._skip_update()

    def optimizers_step(self) -> None:
        """Update all parts, or none if any gradient is not finite."""
        grads = [
            p.grad for p in self.network.parameters() if p.grad is not None
        ]
        if self.scaler.is_enabled() or get_total_norm(grads).isfinite():
            super().optimizers_step()
        else:
            self._skip_update()
            self.zero_grad(set_to_none=True)
            self.optimizer_step += 1

    def on_stage_end(
        self, stage: sb.Stage, stage_loss: float, epoch: int | None = None
    ) -> None:
        """End the epoch after its last stage."""
        if stage == sb.Stage.TRAIN:
            self.train_loss = stage_loss
            if not self.has_dev:
                # SpeechBrain resets these too late for the checkpoint.
                self.step, self.avg_train_loss = 0, 0.0
                self._end_epoch({})
        elif stage == sb.Stage.VALID:
            stats = {"loss": stage_loss, **self.dev_stats()}
            for schedule in self.schedules.values():
                schedule.end_epoch(stats[self.dev_error])
            self._end_epoch(stats)

    def refuse_divergence(self, outputs: torch.Tensor) -> None:
        """Stop before outputs that are not finite are measured or kept."""
        if not outputs.isfinite().all():
            raise InputError(_DIVERGED)

    def _skip_update(self) -> None:
        self.nonfinite_count += 1
        if self.nonfinite_count > self.nonfinite_patience:
            raise InputError(_DIVERGED)
        logger.warning(f"Skipping step {self.step}, which is not finite")

    def _should_save_intra_epoch_ckpt(self, *arguments: Any) -> bool:
        # Gradients that are still being accumulated would not be saved.
        is_whole = self.step % self.grad_accumulation_factor == 0
        return is_whole and super()._should_save_intra_epoch_ckpt(*arguments)

    @property
    def _choice(self) -> tuple[str, str]:
        if not self.has_dev:
            return "max", "epoch"
        if self.dev_merit:
            return "max", self.dev_merit
        return "min", self.dev_error

    def _end_epoch(self, dev_stats: dict[str, float]) -> None:
        epoch = self.epochs.current
        rates = {
            f"{name} lr": optimizer.param_groups[0]["lr"]
            for name, optimizer in self.optimizers_dict.items()
        }
        self.train_logger.log_stats(
            {"epoch": epoch, **rates},
            train_stats={"loss": self.train_loss},
            valid_stats=dev_stats or None,
        )
        self.refuse_divergence(get_total_norm(self.network.parameters()))
        entry = {"epoch": epoch, "train_loss": self.train_loss, **dev_stats}
        run_on_main(_record_epoch, args=[self.history, entry])
        extreme, key = self._choice
        # A NaN compares as the best, and would delete the real one.
        worst = -math.inf if extreme == "max" else math.inf
        merit = entry[key] if math.isfinite(entry[key]) else worst
        self.checkpointer.save_and_keep_only(
            meta=entry | {key: merit}, **{f"{extreme}_keys": [key]}
        )


def _record_epoch(path: Path, entry: dict) -> None:
    # An epoch that was killed before its checkpoint is run, and listed, anew.
    earlier = read_json(path) if path.exists() else []
    write_json(
        path, [e for e in earlier if e["epoch"] < entry["epoch"]] + [entry]
    )
