"""The Brain that trains a pronunciation scorer, of any kind, on any corpus."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor

from ..corpus import Clip
from ..lobes.augment import mismatch_prompts
from ..lobes.precision import without_tf32
from ..lobes.scorers.base import Classified
from ..losses import ScoringLoss
from ..metrics import confusion_matrices, rating_metrics
from ..models.calibration import Calibration, Logistic, shortfall
from ..models.pronunciation import PronunciationModel
from .calibration import calibrate_on_prompts
from .costs import classification_cost
from .ctc import CTCBrain
from .data import Dataset, clips_of, make_dataset, unpad

_SETTLING_CLIPS = 256


class ScoringBrain(CTCBrain):
    """Trains a scorer, keeps its best epoch by dev UAR, and predicts with it.

    Arguments
    ---------
    model : PronunciationModel
        The scorer to train, with its intake and scale.
    hparams, run_opts, fold
        As for `CTCBrain`. It also reads `compute_cost`, `class_weights`,
        `mismatch_prob` (the chance that a clip is trained as the lowest class,
        against another clip's prompt) and, if there is one, `ctc_weight`.

    Attributes
    ----------
    probabilities : dict
        After `evaluate`, the class probabilities of each clip, by id.
    """

    dev_error, dev_merit = "MAE", "UAR"

    def __init__(
        self,
        model: PronunciationModel,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
        fold: int | None = None,
    ) -> None:
        super().__init__(model.scorer, model.intake, hparams, run_opts, fold)
        assert model.scale is not None
        self.scale, self.uncalibrated = model.scale, model.calibration
        self.cost = classification_cost(hparams["compute_cost"])

    def before_training(self, train_set: Dataset) -> None:
        """Weight the classes, and choose clips for the scorer to settle on."""
        clips = clips_of(train_set)
        self.loss = ScoringLoss(
            [clip.rank for clip in clips],
            len(self.scale),
            self.cost,
            self.hparams.class_weights,
            getattr(self.hparams, "ctc_weight", 0.0),
        )
        some = random.Random(self.seed).sample(
            clips, min(len(clips), _SETTLING_CLIPS)
        )
        self.settling_set = make_dataset(some, self.intake)
        super().before_training(train_set)

    def calibrate(self, splits: Mapping[str, Sequence[Clip]]) -> Calibration:
        """After `evaluate`, calibrate on dev, or feedback alone on train."""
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

    def compute_forward(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> tuple[Classified, list[int], Tensor | None]:
        """Return the ratings, each one's row, and which had a wrong prompt."""
        frozen, rows = self.frozen_states(batch, stage)
        tokens, mismatched = unpad(batch.tokens), None
        prompts = [tokens[row] for row in rows]
        if stage == sb.Stage.TRAIN:
            prompts, changed = mismatch_prompts(
                prompts, self.hparams.mismatch_prob
            )
            mismatched = changed.to(self.device)
        prompts = [prompt.to(self.device) for prompt in prompts]
        return self.modules.network(frozen, prompts), rows, mismatched

    def compute_objectives(
        self, predictions: tuple, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep the predictions."""
        scored, rows, mismatched = predictions
        ranks = [batch.clip[row].rank for row in rows]
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(scored.logits)
            probabilities = scored.logits.float().softmax(1).cpu().numpy()
            self.probabilities.update(zip(batch.id, probabilities, strict=True))
            self.ranks += ranks
        if stage == sb.Stage.TEST:
            return scored.logits.new_zeros(())  # Its scores may be withheld.
        targets = torch.tensor(ranks, device=self.device)
        return self.loss(scored.logits, scored.prompt_loss, targets, mismatched)

    def on_stage_end(
        self, stage: sb.Stage, stage_loss: float, epoch: int | None = None
    ) -> None:
        """Let the scorer settle before it is measured or saved."""
        if stage == sb.Stage.TRAIN:
            with without_tf32():
                self.network.measure_statistics(self._settling_batches())
        super().on_stage_end(stage, stage_loss, epoch)

    def dev_stats(self) -> dict[str, float]:
        """Return UAR, accuracy and MAE."""
        predicted = np.stack(list(self.probabilities.values())).argmax(1)
        confusion = confusion_matrices(self.ranks, predicted, len(self.scale))
        metrics = rating_metrics(confusion[0], self.scale.values)
        return {n: float(metrics[n]) for n in ("UAR", "accuracy", "MAE")}

    def _settling_batches(self) -> Iterator[tuple[list, list]]:
        for batch in self.make_dataloader(self.settling_set, sb.Stage.VALID):
            yield self.frozen_part(unpad(batch.sig)), unpad(batch.tokens)
