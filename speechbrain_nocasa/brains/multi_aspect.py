"""The Brain that trains a network to score phones, words and sentences."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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
from ..lobes.scorers.multi_aspect import MultiAspectNetwork
from ..lobes.scorers.rater import Rated
from ..losses import ctc_with_wildcards
from ..metrics import correlation_metrics, moments
from ..models.calibration import Calibration
from ..models.pronunciation import PronunciationModel
from ..scale import BEST_PHONE
from .calibration import calibrate_on_prompts, calibrate_on_ratings
from .costs import Cost, regression_cost
from .ctc import CTCBrain
from .data import make_dataset
from .planting import near_misses, with_prompt
from .targets import Target, make_target

_MEASURED_CLIPS = 256
_CHOSEN_BY = PHONE, "word_accuracy", "accuracy", "fluency", "total"


@dataclass
class Examples:
    """Recordings, and the prompts that they are rated against in one step.

    Attributes
    ----------
    frozen : list of torch.Tensor
        Each recording's input to the network.
    sources : list of int
        The row in the batch of each of the first ones.
    targets, rows, weights : list
        For each prompt: its labels, its recording, and its weight in the loss.
        A recording's first prompt is what was said in it.
    pairs : list
        The places in `targets` of a clean recording and of its degraded copy.
    """

    frozen: list[Tensor]
    sources: list[int]
    targets: list[Target] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)

    def add(self, target: Target, row: int, weight: float = 1.0) -> None:
        """Rate one more prompt."""
        self.targets.append(target)
        self.rows.append(row)
        self.weights.append(weight)


class MultiAspectBrain(CTCBrain):
    """Trains end to end, and keeps the epoch with the best mean dev Pearson.

    Arguments
    ---------
    model : PronunciationModel
        With a `MultiAspectNetwork`.
    hparams, run_opts, fold
        As for `CTCBrain`. It also reads `compute_cost` (the loss of word and
        sentence scores), the weights of the losses, `ctc_only_steps` (updates
        that train the phone head alone, before GOP means anything),
        `expert_share` (as for `make_target`), `dictionary_prob` (the chance
        that a word gets the dictionary's phones, as users' prompts will) and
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
        fold: int | None = None,
    ) -> None:
        super().__init__(model.scorer, model.intake, hparams, run_opts, fold)
        self.cost = regression_cost(hparams["compute_cost"])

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
        pairs = map(self._pairs, (PHONE, "word_accuracy", "total"))
        return calibrate_on_ratings(calibrate_on_prompts(self, dev), *pairs)

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's predictions."""
        self.predictions: list[tuple[RatedSentence, dict[str, np.ndarray]]] = []

    def examples(self, batch: PaddedBatch, stage: sb.Stage) -> Examples:
        """Return a batch's prompts, changed and added to if training."""
        frozen, sources = self.frozen_states(batch, stage)
        examples = Examples(frozen, sources)
        for row, source in enumerate(sources):
            clip = batch.clip[source]
            is_training = stage == sb.Stage.TRAIN
            examples.add(
                self._varied(clip) if is_training else make_target(clip), row
            )
        if stage == sb.Stage.TRAIN:
            draw = random.Random(random.random())
            others = [w.phones for t in examples.targets for w in t.words]
            for row, target in enumerate(examples.targets.copy()):
                if draw.random() < self.hparams.planted_prob:
                    changes = near_misses(target, 0.0, others, draw)
                    examples.add(with_prompt(target, changes), row)
        return examples

    def compute_forward(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> tuple[Encoded, list[Rated], Examples]:
        """Score a batch's examples."""
        examples = self.examples(batch, stage)
        prompts = [target.prompt for target in examples.targets]
        encoded, apart = self.modules.network(
            examples.frozen, prompts, examples.rows
        )
        return encoded, apart, examples

    def compute_objectives(
        self, outputs: tuple, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep the predictions."""
        encoded, apart, examples = outputs
        if stage != sb.Stage.TRAIN:
            self._keep(batch.clip, *apart)
        spoken = [
            encoded.lengths.new_tensor(
                examples.targets[examples.rows.index(row)].spoken
            )
            for row in range(len(examples.frozen))
        ]
        blank = self.network.vocabulary.blank
        ctc = ctc_with_wildcards(
            encoded.log_probs, spoken, encoded.lengths, blank
        )
        sizes = ctc.new_tensor([*map(len, spoken)])
        # Times zero, and not left out, which DDP would refuse.
        waits = (
            stage == sb.Stage.TRAIN
            and self.optimizer_step < self.hparams.ctc_only_steps
        )
        rating = (not waits) * self.rating_loss(apart, examples)
        return self.hparams.ctc_weight * (ctc @ sizes) / sizes.sum() + rating

    def rating_loss(self, apart: Sequence[Rated], examples: Examples) -> Tensor:
        """Return the mean loss of the raters."""
        phones, words, sentences = (
            pad_sequence([*map(torch.tensor, labels)], True, torch.nan).to(
                self.device, torch.float
            )
            for labels in zip(
                *(t.labels for t in examples.targets), strict=True
            )
        )
        weights = phones.new_tensor(examples.weights)
        # The voice alone says nothing of a planted mistake, or of one word.
        whole = sentences.where(
            ~sentences.isnan().any(1, keepdim=True), torch.nan
        )
        hparams, losses = self.hparams, []
        for rated in apart:
            parts = (
                (hparams.phone_weight, _phone_cost, rated.phones, phones),
                (hparams.word_weight, self.cost, rated.words, words),
                (hparams.sentence_weight, self.cost, rated.sentence, sentences),
                (hparams.sentence_weight, self.cost, rated.impression, whole),
            )
            losses += [
                share * _known_mean(cost, scores, labels, weights)
                for share, cost, scores, labels in parts
            ]
        return torch.stack(losses).sum() / len(apart)

    def dev_stats(self) -> dict[str, float]:
        """Return the main scores' Pearson, times 100, and their mean."""
        stats = {
            key: 100
            * float(correlation_metrics(moments(*self._pairs(key)))["Pearson"])
            for key in _CHOSEN_BY
        }
        return {"Pearson": sum(stats.values()) / len(stats), **stats}

    def _varied(self, clip: RatedSentence) -> Target:
        target = make_target(clip, self.hparams.expert_share)
        words = [
            word.respelt(word.nearest_accepted)
            if random.random() < self.hparams.dictionary_prob
            else word
            for word in target.words
        ]
        return replace(target, words=words)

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


def _phone_cost(scores: Tensor, marks: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(
        (scores / BEST_PHONE).logit(1e-6), marks / BEST_PHONE, reduction="none"
    )


def _known_mean(
    cost: Cost, scores: Tensor, labels: Tensor, weights: Tensor
) -> Tensor:
    """Return the mean cost, by rows' weights, of the labels that are known."""
    known = ~labels.isnan()
    if not known.any():
        return scores[known].sum()
    shares = weights[known.nonzero()[:, 0]]
    return (cost(scores[known], labels[known]) * shares).sum() / shares.sum()
