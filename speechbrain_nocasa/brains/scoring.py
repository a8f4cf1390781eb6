"""The Brain that trains a pronunciation scorer, of any kind, on any corpus."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from torch import Tensor

from ..corpus import Clip
from ..lobes.augment import mismatch_prompts
from ..lobes.scorers.base import Classified
from ..losses import ScoringLoss
from ..metrics import confusion_matrices, rating_metrics
from ..models.calibration import Calibration, Logistic, shortfall
from ..models.pronunciation import PronunciationModel
from .calibration import calibrate_on_prompts
from .ctc import CTCBrain
from .data import make_dataset

_SETTLING_CLIPS = 256


class ScoringBrain(CTCBrain):
    """Trains a scorer, keeps its best epoch by dev UAR, and predicts with it.

    Arguments
    ---------
    model : PronunciationModel
        The scorer to train, with its intake and scale.
    loss_class : callable
        Makes a `ScoringLoss` from the training ranks and the class count.
    mismatch_prob : float
        Beyond the paper: the chance that a clip is trained as the lowest
        class, against another clip's prompt.
    **options
        As for `CTCBrain`.
    """

    dev_error, dev_merit = "MAE", "UAR"

    def __init__(
        self,
        model: PronunciationModel,
        *,
        loss_class: Callable[..., ScoringLoss],
        mismatch_prob: float,
        **options: Any,
    ) -> None:
        super().__init__(model.scorer, model.intake, **options)
        assert model.scale is not None
        self.scale, self.uncalibrated = model.scale, model.calibration
        self.loss_class, self.mismatch_prob = loss_class, mismatch_prob

    def train_on(
        self, train: Sequence[Clip], dev: Sequence[Clip], epochs: int
    ) -> None:
        """Train or resume, then load the best epoch (no dev: the last)."""
        usable = [clip for clip in train if clip.status == "ok"]
        ranks = [clip.rank for clip in usable]
        self.loss = self.loss_class(ranks, len(self.scale))
        some = random.Random(self.seed).sample(
            usable, min(len(usable), _SETTLING_CLIPS)
        )
        self.settling_set = make_dataset(some, self.intake)
        super().train_on(train, dev, epochs)

    def predict(self, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
        """Return the class probabilities of each usable clip, by id."""
        self.test(make_dataset(clips, self.intake))
        return self.probabilities

    def calibrate(self, splits: Mapping[str, Sequence[Clip]]) -> Calibration:
        """After `predict`, calibrate on dev, or the feedback alone on train."""
        dev = [clip for clip in splits["dev"] if clip.id in self.probabilities]
        calibration = self.uncalibrated
        if self.network.gives_feedback:
            calibration = calibrate_on_prompts(self, dev or splits["train"])
        if not dev:
            return calibration
        rows = np.stack([self.probabilities[clip.id] for clip in dev])
        agreed = rows.argmax(1) == [clip.rank for clip in dev]
        rating = Logistic.fit(shortfall(rows.max(1), 1), agreed)
        return replace(calibration, rating=rating)

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's predictions."""
        self.probabilities: dict[str, np.ndarray] = {}
        self.ranks: list[int] = []

    def compute_forward(self, batch: dict, stage: sb.Stage) -> Classified:
        """Score a batch, augmented if training."""
        frozen, prompts = self.frozen_states(batch, stage), batch["tokens"]
        batch["mismatched"] = None
        if stage == sb.Stage.TRAIN:
            prompts, changed = mismatch_prompts(prompts, self.mismatch_prob)
            batch["mismatched"] = changed.to(self.device)
        prompts = [tokens.to(self.device) for tokens in prompts]
        return self.modules.network(frozen, prompts)

    def compute_objectives(
        self, scored: Classified, batch: dict, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep the predictions."""
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(scored.logits)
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
        """Let the scorer settle before it is measured or saved."""
        if stage == sb.Stage.TRAIN:
            self.network.measure_statistics(self._settling_batches())
        super().on_stage_end(stage, stage_loss, epoch)

    def dev_stats(self) -> dict[str, float]:
        """Return UAR, accuracy and MAE."""
        predicted = np.stack(list(self.probabilities.values())).argmax(1)
        confusion = confusion_matrices(self.ranks, predicted, len(self.scale))
        metrics = rating_metrics(confusion[0], self.scale.values)
        return {n: float(metrics[n]) for n in ("UAR", "accuracy", "MAE")}

    def _settling_batches(self) -> Iterator[tuple[list, list]]:
        for batch in self.eval_loader(self.settling_set):
            yield self.frozen_states(batch, sb.Stage.VALID), batch["tokens"]
