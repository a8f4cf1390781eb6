"""What every Brain here does: schedules, exact resuming, the best epoch."""

import copy
import logging
import math
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.distributed import get_rank, run_on_main
from speechbrain.utils.epoch_loop import EpochCounter, EpochCounterWithStopper
from speechbrain.utils.run_opts import RunOptions
from speechbrain.utils.train_logger import TensorboardLogger, TrainLogger
from torch.nn.utils import get_total_norm
from torch.utils.data import DistributedSampler

from ..errors import InputError
from ..lobes.precision import without_tf32
from ..storage.files import read_json, write_json
from ..storage.fingerprints import fingerprint
from .augmentation import ClipAugmentation
from .checkpoints import SafeCheckpointer
from .data import Dataset, clips_of
from .run_folder import HISTORY, claim_folder, data_fingerprint
from .schedules import Schedule
from .settings import trying

logger = logging.getLogger(__name__)

_DIVERGED = "training diverged: lower lr, in a new output_folder"
_SCHEDULER = "lr_annealing"


class TrainingBrain(sb.Brain):
    """Trains a network with an optimizer for each part, and keeps its best.

    A subclass computes the forward pass, the loss and `dev_stats`. It finds
    the network as `self.network`, and calls it as `self.modules.network`.

    Arguments
    ---------
    network : torch.nn.Module
        Its `parts()` names parameters; the rest are the "head".
    hparams : dict
        As `experiment` gives them. Every Brain reads `seed`, `lr`,
        `batch_size`, `eval_batch_size`, `num_workers`, `epoch_counter`,
        `checkpointer`, `train_logger`, `opt_class`, `wav_augment`,
        `lr_annealing`, and `lr_annealing_<part>` for a part that has its own.
    run_opts : RunOptions, dict or None
        SpeechBrain's run options, such as `precision`.
    fold : int or None
        The number of a further model that the same run trains.
    """

    # Names in `dev_stats`. The error drives the schedules, and also chooses
    # the epoch unless there is a merit, of which more is better.
    dev_error: str
    dev_merit: ClassVar[str | None] = None
    ckpt_interval_minutes: float
    ckpt_interval_steps: int
    debug: bool
    nonfinite_count: int
    optimizer_step: int

    def __init__(
        self,
        network: Any,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
        fold: int | None = None,
    ) -> None:
        self.run_folder, self.fold = hparams["run_folder"], fold
        checkpointer = SafeCheckpointer(
            hparams["checkpointer"],
            self.run_folder.save_folder,
            f"fold_{fold}" if fold else "",
        )
        checkpointer.add_recoverable("network", network)
        self.save_folder: Path = checkpointer.checkpoints_dir
        try:
            super().__init__(
                {"network": network},
                hparams["opt_class"],
                hparams,
                run_opts,
                checkpointer,
            )
        except ValueError as error:  # A run option, such as fp16 on a CPU.
            raise InputError(str(error)) from error
        self.network, self.seed = network, hparams["seed"]
        self.augment = ClipAugmentation(hparams["wav_augment"])
        self._intervals = self.ckpt_interval_minutes, self.ckpt_interval_steps
        self._check_settings(hparams)

    def dev_stats(self) -> dict[str, float]:
        """Return the measures of the dev stage that has just ended."""
        raise NotImplementedError

    def starting_point(self) -> dict[str, Any]:
        """Return facts about the untrained network, which resuming checks."""
        return {}

    def before_training(self, train_set: Dataset) -> None:
        """Prepare what training needs from its data, also when resuming."""

    def fit(
        self,
        epoch_counter: EpochCounter,
        train_set: Dataset,
        valid_set: Dataset | None = None,
        **options: Any,
    ) -> None:
        """Train or resume, then load the best epoch (no dev: the last).

        The arguments are those of SpeechBrain's `Brain.fit`.
        """
        self.has_dev = bool(valid_set)
        self.claim(clips_of(train_set), clips_of(valid_set))
        self._count_epochs_with(epoch_counter)
        self.before_training(train_set)
        loader = self.make_dataloader(
            train_set, sb.Stage.TRAIN, **options.pop("train_loader_kwargs", {})
        )
        epochs = epoch_counter.limit
        self.updates = epochs * (len(loader) // self.grad_accumulation_factor)
        if self.updates < 1:
            raise InputError(
                f"{epochs} epochs of {len(loader)} batches make no update: "
                "raise number_of_epochs, or lower grad_accumulation_factor"
            )
        super().fit(self.epochs, loader, valid_set or None, **options)
        extreme, key = self._choice
        self._load_weights(**{f"{extreme}_key": key})

    def evaluate(self, test_set: Any, *args: Any, **options: Any) -> float:
        """Run the test stage on every example, as `Brain.evaluate` does."""
        debug, self.debug = self.debug, False  # It would skip most of them.
        loss = super().evaluate(test_set, *args, **options)
        self.debug = debug
        return loss

    def claim(self, train: list, dev: list) -> None:
        """Refuse checkpoints that were made from other clips or weights."""
        facts = {
            "training data": data_fingerprint(train),
            "dev data": data_fingerprint(dev),
            **self.starting_point(),
        }
        run_on_main(claim_folder, args=[self.save_folder, facts])

    def refuse_fewer_epochs(self, epochs: int) -> None:
        """Refuse to pass off a longer run's checkpoints as a shorter one's."""
        saved = self.checkpointer.list_checkpoints()
        ended = max((c.meta.get("epoch", 0) for c in saved), default=0)
        latest = self.checkpointer.find_checkpoint()
        begun = ended + bool(latest and not latest.meta["end-of-epoch"])
        if begun > epochs:
            raise InputError(
                f"{self.save_folder} has checkpoints from epoch {begun}, so "
                f"number_of_epochs cannot be {epochs}: give a new "
                "--output_folder"
            )

    def make_dataloader(
        self,
        dataset: Dataset,
        stage: sb.Stage,
        ckpt_prefix: str | None = None,
        **loader_kwargs: Any,
    ) -> Any:
        """Shuffle for training. Otherwise every process gets all, in order."""
        options = {
            "batch_size": self.hparams.eval_batch_size,
            "num_workers": self.hparams.num_workers,
            "collate_fn": PaddedBatch,
        }
        if stage != sb.Stage.TRAIN:
            return sb.dataio.dataloader.make_dataloader(
                dataset, **options | loader_kwargs
            )
        # One order for any number of processes, which take turns at its clips.
        self.train_sampler: Any = DistributedSampler(
            dataset,  # type: ignore[arg-type]
            torch.distributed.get_world_size()
            if self.distributed_launch
            else 1,
            get_rank() or 0,
            shuffle=loader_kwargs.pop("shuffle", True),
            seed=self.seed,
        )
        options["batch_size"] = self.hparams.batch_size
        loader = sb.dataio.dataloader.make_dataloader(
            dataset, sampler=self.train_sampler, **options | loader_kwargs
        )
        self.checkpointer.add_recoverable("dataloader", loader)
        return loader

    def init_optimizers(self) -> None:
        """Give each part an optimizer, for a rate and clipping of its own."""
        parts = self.network.parts()
        taken = {id(p) for part in parts.values() for p in part}
        head = [
            p
            for p in self.network.parameters()
            if p.requires_grad and id(p) not in taken
        ]
        self.optimizers_dict, self.schedules = {}, {}
        for name, parameters in {"head": head, **parts}.items():
            if not parameters:
                continue
            optimizer = self.opt_class(parameters, lr=self.hparams.lr)
            key = f"{_SCHEDULER}_{name}"
            key = key if key in self._schedulers else _SCHEDULER
            scheduler = self._schedulers[key]
            schedule = Schedule(
                key, scheduler, optimizer, self.epochs.limit, self.updates
            )
            self.optimizers_dict[name] = optimizer
            self.schedules[name] = schedule
            self.checkpointer.add_recoverable(f"{name}_optimizer", optimizer)
            if schedule.follows_dev:
                self.checkpointer.add_recoverable(
                    f"{name}_schedule", schedule.scheduler
                )

    def on_fit_start(self) -> None:
        """Resume. From here on the run is not refused, so record it."""
        super().on_fit_start()
        run_on_main(self._record_run)

    def on_evaluate_start(
        self, max_key: str | None = None, min_key: str | None = None
    ) -> None:
        """Keep the weights that `fit` chose, unless a key chooses others."""
        if max_key or min_key:
            self._load_weights(max_key=max_key, min_key=min_key)

    def on_fit_batch_start(self, batch: PaddedBatch, should_step: bool) -> None:
        """Set this step's seed and learning rates."""
        where = self.seed, self.epochs.current, self.step, get_rank() or 0
        seed = int(fingerprint(*where)[:8], 16)
        for seed_with in torch.manual_seed, random.seed, np.random.seed:
            seed_with(seed)
        for schedule in self.schedules.values():
            schedule.start_update(self.optimizer_step + 1, self.epochs.current)

    def on_fit_batch_end(
        self, batch: PaddedBatch, outputs: Any, loss: Any, should_step: bool
    ) -> None:
        """Allow no checkpoint amid an update, whose gradients it would lose."""
        self.ckpt_interval_minutes, self.ckpt_interval_steps = (
            self._intervals if should_step else (0, 0)
        )

    def evaluate_batch(self, batch: PaddedBatch, stage: sb.Stage) -> Any:
        """Measure as precisely on a GPU as on a CPU."""
        with without_tf32():
            return super().evaluate_batch(batch, stage)

    def check_loss_isfinite(self, loss: torch.Tensor) -> None:
        """Count a bad loss under fp16, whose scaler skips updates unseen."""
        if self.scaler.is_enabled() and not loss.isfinite():
            self._skip_update()

    def optimizers_step(self) -> None:
        """Update all parts, or none if any gradient is not finite."""
        grads = [
            p.grad for p in self.network.parameters() if p.grad is not None
        ]
        if get_total_norm(grads).isfinite():
            super().optimizers_step()
            return
        if self.scaler.is_enabled():  # An overflow is how it finds its scale.
            for optimizer in self.optimizers_dict.values():
                self.scaler.unscale_(optimizer)
            self.scaler.update()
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
            self._end_epoch({"loss": stage_loss, **self.dev_stats()})

    def refuse_divergence(self, outputs: torch.Tensor) -> None:
        """Stop before outputs that are not finite are measured or kept."""
        if not outputs.isfinite().all():
            raise InputError(_DIVERGED)

    def _check_settings(self, hparams: Mapping[str, Any]) -> None:
        if self.data_parallel_backend:
            raise InputError("use torchrun for several GPUs, not DataParallel")
        if min(hparams["batch_size"], hparams["eval_batch_size"]) < 1:
            raise InputError("batch_size and eval_batch_size must be 1 or more")
        if unused := getattr(hparams["modules"], "unused", None):
            raise InputError(
                f"modules: train.py does not use {', '.join(sorted(unused))}"
            )
        known = [f"{_SCHEDULER}_{part}" for part in self.network.parts()]
        self._schedulers = {_SCHEDULER: hparams[_SCHEDULER]}
        self._schedulers |= {k: hparams[k] for k in known if k in hparams}
        for key in hparams:
            if key.startswith(f"{_SCHEDULER}_") and key not in known:
                raise InputError(
                    f"{key} names no part of this network, which has "
                    f"{', '.join([_SCHEDULER, *known])}"
                )
        if not isinstance(hparams["train_logger"], TrainLogger):
            raise InputError(
                "train_logger must be one of SpeechBrain's, made by !new:"
            )
        with trying("opt_class", "a PyTorch optimizer, given by !name:"):
            weight = torch.nn.Parameter(torch.ones(2, device=self.device))
            weight.grad = torch.ones_like(weight)
            self.opt_class([weight], lr=hparams["lr"]).step()

    def _count_epochs_with(self, counter: EpochCounter) -> None:
        if isinstance(counter, EpochCounterWithStopper) and not self.has_dev:
            raise InputError("epoch_counter cannot stop early with no dev set")
        self.refuse_fewer_epochs(counter.limit)
        self.epochs = copy.copy(counter) if self.fold else counter
        saved = self.checkpointer.recoverables
        for name in [name for name in saved if saved[name] is counter]:
            del saved[name]
        self.checkpointer.add_recoverable("epochs", self.epochs)

    def _record_run(self) -> None:
        # A fold has checked only a part of the data against an earlier run.
        if not self.fold or self.run_folder.is_new:
            self.run_folder.accept()

    def _load_weights(self, **choice: str | None) -> None:
        kept = self.checkpointer.find_checkpoint(**choice)
        if kept is None:
            key = next(filter(None, choice.values()))
            raise InputError(
                f"{self.save_folder} has no finished epoch to choose by {key}"
            )
        weights = torch.load(kept.paramfiles["network"], map_location="cpu")
        self.network.load_state_dict(weights)
        logger.info(f"Keeping epoch {kept.meta['epoch']}")

    def _skip_update(self) -> None:
        self.nonfinite_count += 1
        if self.nonfinite_count > self.nonfinite_patience:
            raise InputError(_DIVERGED)
        logger.warning(f"Skipping step {self.step}, which is not finite")

    @property
    def _choice(self) -> tuple[str, str]:
        if not self.has_dev:
            return "max", "epoch"
        if self.dev_merit:
            return "max", self.dev_merit
        return "min", self.dev_error

    def _end_epoch(self, dev_stats: dict[str, float]) -> None:
        epoch = self.epochs.current
        self._log_epoch(dev_stats)
        self.refuse_divergence(get_total_norm(self.network.parameters()))
        if dev_stats:
            self._follow_dev(dev_stats)
        entry = {"epoch": epoch, "train_loss": self.train_loss, **dev_stats}
        run_on_main(_record_epoch, args=[self.save_folder / HISTORY, entry])
        extreme, key = self._choice
        # A NaN compares as the best, and would delete the real one.
        worst = -math.inf if extreme == "max" else math.inf
        merit = entry[key] if math.isfinite(entry[key]) else worst
        self.checkpointer.save_and_keep_only(
            meta=entry | {key: merit}, **{f"{extreme}_keys": [key]}
        )

    def _log_epoch(self, dev_stats: dict[str, float]) -> None:
        where = {"fold": self.fold} if self.fold else {}
        rates = {
            f"{name} lr": optimizer.param_groups[0]["lr"]
            for name, optimizer in self.optimizers_dict.items()
        }
        train_logger = self.hparams.train_logger
        is_board = isinstance(train_logger, TensorboardLogger)
        # After resuming it would count from 1 again. Folds follow each other.
        if is_board and not train_logger.global_step["meta"]:
            done = self.epochs.current - 1
            train_logger.global_step = {
                "meta": done,
                "train": {"loss": done},
                "valid": dict.fromkeys(dev_stats, done),
                "test": {},
            }
        train_logger.log_stats(
            {**where, "epoch": self.epochs.current, **rates},
            train_stats={"loss": self.train_loss},
            valid_stats=dev_stats or None,
        )
        if is_board and train_logger.writer:
            train_logger.writer.flush()

    def _follow_dev(self, dev_stats: dict[str, float]) -> None:
        error = dev_stats[self.dev_error]
        for schedule in self.schedules.values():
            schedule.end_epoch(self.epochs.current, error)
        if isinstance(self.epochs, EpochCounterWithStopper):
            merit = dev_stats[self.dev_merit] if self.dev_merit else -error
            is_max = self.epochs.direction == "max"
            self.epochs.update_metric(merit if is_max else error)


def _record_epoch(path: Path, entry: dict) -> None:
    # An epoch that was killed before its checkpoint is run, and listed, anew.
    earlier = read_json(path) if path.exists() else []
    write_json(
        path, [e for e in earlier if e["epoch"] < entry["epoch"]] + [entry]
    )
