"""The Brain that trains a scorer of phones, words and sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import speechbrain as sb
import torch
import torch.nn.functional as F
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..corpus.rated_sentences import PHONE, SCORE_KEYS, RatedSentence
from ..lobes.encoder import Encoded
from ..lobes.scorers.multi_aspect import MultiAspectNetwork, Rated, average
from ..losses import ctc_with_wildcards
from ..metrics import correlation_metrics, moments
from ..models.calibration import Calibration, Logistic, shortfall
from ..models.pronunciation import PronunciationModel
from ..scale import BEST, BEST_PHONE, WRONG_PHONE, WRONG_WORD
from .calibration import calibrate_on_prompts
from .costs import regression_cost
from .ctc import CTCBrain
from .data import make_dataset
from .targets import Target, make_target, plant_mistake

_MEASURED_CLIPS = 256
_CHOSEN_BY = PHONE, "word_accuracy", "accuracy", "fluency", "total"


class MultiAspectBrain(CTCBrain):
    """Trains end to end, and keeps the epoch with the best mean dev Pearson.

    Arguments
    ---------
    model : PronunciationModel
        With a `MultiAspectNetwork`.
    hparams, run_opts
        As for `CTCBrain`. It also reads `compute_cost` (the loss of word and
        sentence scores), the weights of the losses, `ctc_only_steps` (updates
        that train the phone head alone, before GOP means anything),
        `dictionary_prob` and `expert_share` (as for `make_target`), and
        `planted_prob` (the chance that a clip is also rated against a prompt
        with a mistake).
    """

    dev_error, dev_merit = "loss", "Pearson"
    network: MultiAspectNetwork

    def __init__(
        self,
        model: PronunciationModel,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        super().__init__(model.scorer, model.intake, hparams, run_opts)
        self.cost = regression_cost(hparams["compute_cost"])
        self.changes = hparams["dictionary_prob"], hparams["expert_share"]

    def start_network(self, clips: Iterator[Tensor]) -> None:
        """Measure the scale of the states."""
        some = islice(clips, _MEASURED_CLIPS)
        self.network.measure_states([self.frozen_part([c])[0] for c in some])

    @property
    def scores(self) -> dict[str, dict]:
        """After `evaluate`, each sentence's by id, laid out as its ratings."""
        return {sentence.id: scores for sentence, scores in self.predictions}

    def calibrate(self, dev: Sequence[RatedSentence]) -> Calibration:
        """Fit every probability to the ratings of speakers held out."""
        self.evaluate(make_dataset(dev, self.intake))
        (phones, rated_phones), (words, rated_words), (totals, rated_totals) = (
            self._pairs(key) for key in (PHONE, "word_accuracy", "total")
        )
        return replace(
            calibrate_on_prompts(self, dev),
            unit=Logistic.fit(
                shortfall(phones, BEST_PHONE), rated_phones < WRONG_PHONE
            ),
            word=Logistic.fit(shortfall(words, BEST), rated_words < WRONG_WORD),
            rating=Logistic.fit(totals, abs(totals - rated_totals) <= 1),
        )

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's predictions."""
        self.predictions: list[tuple[RatedSentence, dict[str, np.ndarray]]] = []

    def compute_forward(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> tuple[Encoded, list[Rated], list[Target]]:
        """Score a batch, against changed prompts if training."""
        is_training = stage == sb.Stage.TRAIN
        changes = self.changes if is_training else ()
        own = [make_target(clip, *changes) for clip in batch.clip]
        again, chance = [], self.hparams.planted_prob
        if is_training:
            again = [row for row in range(len(own)) if torch.rand(()) < chance]
        planted = [plant_mistake(own[row]) for row in again]
        frozen, rows = self.frozen_states(batch, stage)
        targets = [own[row] for row in rows] + planted
        heard_in = [*range(len(rows)), *map(rows.index, again)]
        prompts = [target.prompt for target in targets]
        encoded, apart = self.modules.network(frozen, prompts, heard_in)
        return encoded, apart, targets

    def compute_objectives(
        self, outputs: tuple, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep the predictions."""
        encoded, apart, targets = outputs
        if stage != sb.Stage.TRAIN:
            self._keep(batch.clip, average(apart))
        ctc = ctc_with_wildcards(
            encoded.log_probs,
            [t.spoken.to(self.device) for t in targets[: len(encoded.lengths)]],
            encoded.lengths,
            self.network.vocabulary.blank,
        )
        rating = sum(self._rating_loss(r, targets) for r in apart) / len(apart)
        # Times zero, and not left out, which DDP would refuse.
        waits = (
            stage == sb.Stage.TRAIN
            and self.optimizer_step < self.hparams.ctc_only_steps
        )
        return self.hparams.ctc_weight * ctc.mean() + (not waits) * rating

    def dev_stats(self) -> dict[str, float]:
        """Return the main scores' Pearson, times 100, and their mean."""
        stats = {
            key: 100
            * float(correlation_metrics(moments(*self._pairs(key)))["Pearson"])
            for key in _CHOSEN_BY
        }
        return {"Pearson": sum(stats.values()) / len(stats), **stats}

    def _rating_loss(self, rated: Rated, targets: Sequence[Target]) -> Tensor:
        phones, words, sentences = (
            pad_sequence(
                [getattr(t, name) for t in targets], True, torch.nan
            ).to(self.device)
            for name in ("phones", "words", "sentence")
        )
        is_phone = ~phones.isnan()
        logits = (rated.phones[is_phone] / BEST_PHONE).logit(1e-6)
        phone_loss = F.binary_cross_entropy_with_logits(
            logits, phones[is_phone] / BEST_PHONE
        )
        sentence_loss = sum(
            self._known_cost(scores, sentences)
            for scores in (rated.sentence, rated.impression)
        )
        return (
            self.hparams.phone_weight * phone_loss
            + self.hparams.word_weight * self._known_cost(rated.words, words)
            + self.hparams.sentence_weight * sentence_loss
        )

    def _keep(self, sentences: Sequence[RatedSentence], rated: Rated) -> None:
        self.refuse_divergence(rated.sentence)
        for sentence, phones, words, whole in zip(
            sentences, *rated[:3], strict=True
        ):
            columns = [phones, *words.T, *whole[:, None]]
            scores = {
                key: column[: len(sentence.ratings[key])].cpu().numpy()
                for key, column in zip(SCORE_KEYS, columns, strict=True)
            }
            self.predictions.append((sentence, scores))

    def _pairs(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        """Return all the predictions of one score, and its ratings."""
        return (
            np.concatenate([scores[key] for _, scores in self.predictions]),
            np.concatenate([s.ratings[key] for s, _ in self.predictions]),
        )

    def _known_cost(self, scores: Tensor, labels: Tensor) -> Tensor:
        """Return the mean over the labels that are known, or 0 if none is."""
        known = ~labels.isnan()
        if not known.any():
            return scores[known].sum()
        return self.cost(scores[known], labels[known]).sum() / known.sum()
