"""The Brain that trains a pronunciation scorer, on any corpus."""

import hashlib
import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.nnet.schedulers import LinearWarmupScheduler
from speechbrain.utils.distributed import get_rank, run_on_main
from speechbrain.utils.epoch_loop import EpochCounter
from speechbrain.utils.run_opts import RunOptions
from speechbrain.utils.train_logger import FileTrainLogger
from torch import Tensor

from ..corpus import Clip
from ..errors import InputError
from ..files import read_json, write_json
from ..lobes.augment import mismatch_prompts
from ..lobes.new_head import imitate_full_model
from ..lobes.scorers import Scored
from ..losses import ScoringLoss
from ..metrics import confusion_matrices, rating_metrics
from ..model_folder import Model
from .cache import FrozenCache, weights_fingerprint
from .checkpoints import Checkpointer
from .data import collate, make_dataset
from .experiment import claim_folder, data_fingerprint

logger = logging.getLogger(__name__)

HISTORY = "history.json"


class ScoringBrain(sb.Brain):
    """Trains a scorer, keeps its best epoch by dev UAR, and predicts with it.

    Arguments
    ---------
    model : Model
        The scorer to train, with its intake and scale.
    loss_class : callable
        Makes a `ScoringLoss` from the training ranks and the class count.
    augment : callable
        Changes one training waveform.
    mismatch_prob : float
        Beyond the paper: the chance that a clip is trained as the lowest
        class, against another clip's prompt.
    opt_class : callable
        Makes an optimizer from parameters. Its rate is the head's peak rate.
    backbone_lr_factor : float
        The pretrained weights' rate, as a share of the head's.
    warmup_steps : int
        Updates until the peak, after which the rate falls linearly to zero.
    batch_size, eval_batch_size, num_workers : int
        For the data loaders of each process.
    output_folder, save_folder : str or pathlib.Path
        For the training log, and for checkpoints.
    cache_folder : str, pathlib.Path or None
        Where to cache the output of frozen Transformer layers, if any.
    seed : int
        With the step, fixes all that is random, so resuming changes nothing.
    hparams, run_opts
        Where SpeechBrain finds its run options, such as `precision`.
    """

    debug: bool

    def __init__(
        self,
        model: Model,
        *,
        loss_class: Callable[..., ScoringLoss],
        augment: Callable[[Tensor], Tensor],
        mismatch_prob: float,
        opt_class: Callable[..., torch.optim.Optimizer],
        backbone_lr_factor: float,
        warmup_steps: int,
        batch_size: int,
        eval_batch_size: int,
        num_workers: int,
        output_folder: str | Path,
        save_folder: str | Path,
        cache_folder: str | Path | None,
        seed: int,
        hparams: dict | None = None,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        scorer, self.intake, self.scale = model
        checkpointer = Checkpointer(save_folder, {"scorer": scorer})
        super().__init__(
            {"scorer": scorer}, opt_class, hparams, run_opts, checkpointer
        )
        if self.data_parallel_backend:
            raise InputError("use torchrun for several GPUs, not DataParallel")
        if min(batch_size, eval_batch_size) < 1:
            raise InputError("batch_size and eval_batch_size must be 1 or more")
        self.scorer = scorer
        self.loss_class, self.augment, self.seed = loss_class, augment, seed
        self.mismatch_prob = mismatch_prob
        self.backbone_lr_factor = backbone_lr_factor
        self.warmup_steps = warmup_steps
        self.batch_size, self.eval_batch_size = batch_size, eval_batch_size
        self.loader_options = {
            "collate_fn": collate,
            "num_workers": num_workers,
        }
        self.save_folder = Path(save_folder)
        self.train_logger = FileTrainLogger(
            Path(output_folder, "train_log.txt")
        )
        self.frozen_part: Callable = scorer.encoder.frozen_part
        if cache_folder is not None and scorer.encoder.frozen_layers:
            self.frozen_part = FrozenCache(scorer.encoder, Path(cache_folder))

    def train_scorer(
        self, train: Sequence[Clip], dev: Sequence[Clip], epochs: int
    ) -> None:
        """Train or resume, then load the best epoch (no dev: the last)."""
        self._claim_save_folder(train, dev)
        ranks = [clip.rank for clip in train if clip.status == "ok"]
        self.loss = self.loss_class(ranks, len(self.scale))
        train_set = make_dataset(train, self.intake)
        loader = self.make_dataloader(
            train_set,
            sb.Stage.TRAIN,
            batch_size=self.batch_size,
            shuffle=True,
            **self.loader_options,
        )
        self.total_steps = epochs * (
            len(loader) // self.grad_accumulation_factor
        )
        if self.total_steps < 1:
            raise InputError(
                f"{epochs} epochs of {len(loader)} batches make no update: "
                "raise number_of_epochs, or lower grad_accumulation_factor"
            )
        if (
            self.scorer.encoder.has_new_head
            and not self.checkpointer.list_checkpoints()
        ):
            self._start_new_head(train_set)
        self.has_dev = any(clip.status == "ok" for clip in dev)
        self.epochs = EpochCounter(epochs)
        self.checkpointer.add_recoverable("epochs", self.epochs)
        dev_loader = self._eval_loader(dev) if self.has_dev else None
        self.fit(self.epochs, loader, dev_loader)

        kept = self.checkpointer.find_checkpoint(
            max_key="UAR" if self.has_dev else "epoch"
        )
        if kept is None:
            raise InputError(f"{self.save_folder} has no finished epoch")
        weights = torch.load(kept.paramfiles["scorer"], map_location="cpu")
        self.scorer.load_state_dict(weights)
        logger.info(f"Keeping epoch {kept.meta['epoch']}")

    def predict(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        """Return the class probabilities of each usable clip, by id."""
        if all(clip.status != "ok" for clip in clips):
            return {}
        debug, self.debug = self.debug, False  # It would skip most clips.
        self.evaluate(self._eval_loader(clips))
        self.debug = debug
        return self.probabilities

    def init_optimizers(self) -> None:
        """Give each part an optimizer, for a rate and clipping of its own."""
        pretrained = self.scorer.encoder.pretrained_parameters()
        taken = set(map(id, pretrained))
        new = [
            p
            for p in self.scorer.parameters()
            if p.requires_grad and id(p) not in taken
        ]
        self.optimizers_dict = {"head": self.opt_class(new)}
        peak = self.optimizers_dict["head"].defaults["lr"]
        self.peak_rates = {
            "head": peak,
            "backbone": peak * self.backbone_lr_factor,
        }
        if pretrained:
            self.optimizers_dict["backbone"] = self.opt_class(pretrained)
        for name, optimizer in self.optimizers_dict.items():
            self.checkpointer.add_recoverable(f"{name}_optimizer", optimizer)

    def on_evaluate_start(
        self, max_key: Any = None, min_key: Any = None
    ) -> None:
        """Keep the weights that `train_scorer` chose."""

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's predictions."""
        self.probabilities: dict[str, np.ndarray] = {}
        self.ranks: list[int] = []

    def on_fit_batch_start(self, batch: dict, should_step: bool) -> None:
        """Set this step's seed and learning rates."""
        where = self.seed, self.epochs.current, self.step, get_rank() or 0
        torch.manual_seed(
            int.from_bytes(hashlib.sha256(repr(where).encode()).digest()[:4])
        )
        # Counted from 1, and one past the end, so that no update has rate 0.
        schedule = LinearWarmupScheduler(
            1.0, self.warmup_steps, self.total_steps + 1
        )
        share = schedule.calculate_lr(self.optimizer_step + 1)
        for name, optimizer in self.optimizers_dict.items():
            optimizer.param_groups[0]["lr"] = self.peak_rates[name] * share

    def compute_forward(self, batch: dict, stage: sb.Stage) -> Scored:
        """Score a batch, augmented if training."""
        clips, prompts = batch["samples"], batch["tokens"]
        batch["mismatched"] = None
        if stage == sb.Stage.TRAIN:
            clips = [self.augment(clip) for clip in clips]
            prompts, changed = mismatch_prompts(prompts, self.mismatch_prob)
            batch["mismatched"] = changed.to(self.device)
        prompts = [tokens.to(self.device) for tokens in prompts]
        return self.modules.scorer(self.frozen_part(clips), prompts)

    def compute_objectives(
        self, scored: Scored, batch: dict, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep the predictions."""
        if stage != sb.Stage.TRAIN:
            probabilities = scored.logits.float().softmax(1).cpu().numpy()
            self.probabilities.update(
                zip(batch["id"], probabilities, strict=True)
            )
            self.ranks += batch["rank"]
        if stage == sb.Stage.TEST:
            return scored.logits.new_zeros(())  # Its scores may be withheld.
        ranks = torch.tensor(batch["rank"], device=self.device)
        return self.loss(
            scored.logits, scored.prompt_loss, ranks, batch["mismatched"]
        )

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
            probabilities = np.stack(list(self.probabilities.values()))
            confusion = confusion_matrices(
                self.ranks, probabilities.argmax(1), len(self.scale)
            )
            metrics = rating_metrics(confusion[0], self.scale.values)
            stats = {
                name: float(metrics[name])
                for name in ("UAR", "accuracy", "MAE")
            }
            if not math.isfinite(probabilities.sum()):
                raise InputError(
                    "training diverged: lower lr, in a new output_folder"
                )
            self._end_epoch({"loss": stage_loss, **stats})

    def _claim_save_folder(
        self, train: Sequence[Clip], dev: Sequence[Clip]
    ) -> None:
        encoder = self.scorer.encoder
        facts = {
            "training data": data_fingerprint(train),
            "dev data": data_fingerprint(dev),
            "backbone": weights_fingerprint(encoder.model.parameters()),
            "vocabulary": asdict(encoder.backbone.vocabulary),
        }
        run_on_main(claim_folder, args=[self.save_folder, facts])

    def _start_new_head(self, dataset: Any) -> None:
        logger.info("Fitting a CTC head to the layers that are kept")
        order = random.Random(self.seed).sample(
            range(len(dataset)), len(dataset)
        )
        clips = (torch.from_numpy(dataset[index]["samples"]) for index in order)
        imitate_full_model(self.scorer.encoder, clips)

    def _end_epoch(self, dev_stats: dict[str, float]) -> None:
        epoch = self.epochs.current
        self.train_logger.log_stats(
            {
                "epoch": epoch,
                "lr": self.optimizers_dict["head"].param_groups[0]["lr"],
            },
            train_stats={"loss": self.train_loss},
            valid_stats=dev_stats or None,
        )
        entry = {"epoch": epoch, "train_loss": self.train_loss, **dev_stats}
        run_on_main(_record_epoch, args=[self.save_folder / HISTORY, entry])
        self.checkpointer.save_and_keep_only(meta=entry, max_keys=["UAR"])

    def _eval_loader(self, clips: Sequence[Clip]) -> Any:
        return sb.dataio.dataloader.make_dataloader(
            make_dataset(clips, self.intake),
            batch_size=self.eval_batch_size,
            **self.loader_options,
        )


def _record_epoch(path: Path, entry: dict) -> None:
    # An epoch that was killed before its checkpoint is run, and listed, anew.
    earlier = read_json(path) if path.exists() else []
    write_json(
        path, [e for e in earlier if e["epoch"] < entry["epoch"]] + [entry]
    )
