"""Teaches a finished model a new scale, from a table of ratings.

Nothing of the model changes, so its feedback stays as it was. Two ridge
regressions are averaged: one reads the model's own scores, and one hears the
recording afresh. Fitted as one, they would trust those scores too far.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import Ridge
from tqdm import tqdm

from ..corpus import Clip, speaker_folds
from ..errors import InputError
from ..lobes.precision import without_tf32
from ..lobes.scorers.adapted import AdaptedNetwork, LevelHead, Summary
from ..models.calibration import Logistic, shortfall
from ..models.pronunciation import PronunciationModel
from .ctc import frames_of

# The variance that each part of a `Summary` has, in each regression.
_OWN_SCORES, _CUES_ALONE = (1.0, 0, 0, 0), (0, 1.0, 0, 0)
_AFRESH = 0, 0.3, 1.0, 0.3
_PENALTY = 3.0
_INNER_FOLDS = 5
# A level's centre is drawn to even spacing, as hard as by this many clips.
_EVEN_SPACING = 10
_LEAST_VARIANCE = 1e-4


class Adaptation:
    """Hears each clip once, and then fits a `LevelHead` to any set of them.

    Arguments
    ---------
    model : PronunciationModel
        From `open_adaptable`.
    splits : mapping
        All the clips that will be fitted or predicted.
    hparams : dict
        With `class_weights`, which treats all levels as equally common, and
        `seed`.
    device : str
        Where the network runs.
    """

    def __init__(
        self,
        model: PronunciationModel,
        splits: Mapping[str, Sequence[Clip]],
        hparams: dict,
        device: str,
    ) -> None:
        assert isinstance(model.scorer, AdaptedNetwork) and model.scale
        self.model, self.network = model, model.scorer.to(device)
        self.classes, self.seed = len(model.scale), hparams["seed"]
        self.is_balanced = hparams["class_weights"]
        clips = [c for own in splits.values() for c in own if c.status == "ok"]
        self.summaries = {
            clip.id: [part.cpu().numpy() for part in self._summarise(clip)]
            for clip in tqdm(clips, "Listening")
        }

    def fit(self, train: Sequence[Clip]) -> PronunciationModel:
        """Return the model, with a head that is fitted to these clips."""
        clips = [clip for clip in train if clip.id in self.summaries]
        ranks = np.array([clip.rank for clip in clips])
        rows = (self.summaries[clip.id] for clip in clips)
        parts = [*map(np.stack, zip(*rows, strict=True))]
        features = np.hstack(parts)
        views = _OWN_SCORES if parts[0].size else _CUES_ALONE, _AFRESH
        gains = [_gains(parts, variances) for variances in views]

        # Levels are placed by clips that the line has not been fitted to.
        unseen = np.zeros(len(clips), np.float32)
        for held in self._inner_folds(clips):
            weight, bias = _fit_line(features[~held], ranks[~held], gains)
            unseen[held] = features[held] @ weight + bias
        counts = np.bincount(ranks, minlength=self.classes)
        centres = _centres(unseen, ranks, counts)
        priors = counts > 0 if self.is_balanced else counts
        weight, bias = _fit_line(features, ranks, gains)
        fitted = {
            "weight": weight,
            "bias": bias,
            "centres": centres,
            "variance": max(np.var(unseen - centres[ranks]), _LEAST_VARIANCE),
            "log_priors": np.log(priors + 1e-30),
        }
        head = LevelHead(len(weight), self.classes)
        head.load_state_dict({n: torch.tensor(v) for n, v in fitted.items()})

        chances = head.probabilities(torch.from_numpy(unseen)).numpy()
        agreed = chances.argmax(1) == ranks
        rating = Logistic.fit(shortfall(chances.max(1), 1), agreed)
        return self.model._replace(
            scorer=AdaptedNetwork(self.network.base, head),
            calibration=replace(self.model.calibration, rating=rating),
        )

    def predict(
        self, model: PronunciationModel, splits: Mapping[str, Sequence[Clip]]
    ) -> dict[str, np.ndarray]:
        """Return the levels' probabilities for each usable dev or test clip."""
        assert isinstance(model.scorer, AdaptedNetwork)
        return {
            clip.id: model.scorer.head(torch.tensor(np.hstack(parts))).numpy()
            for clip in (*splits["dev"], *splits["test"])
            if (parts := self.summaries.get(clip.id))
        }

    @torch.no_grad()
    def _summarise(self, clip: Clip) -> Summary:
        """Rate the words that were read, in their forms, as scoring does."""
        network, intake = self.network, self.model.intake
        samples, words = intake.load(clip.audio), intake.words(clip.text)
        with without_tf32():
            frozen = network.encoder.frozen_part([torch.from_numpy(samples)])
            frames = frames_of(network.encode(frozen), samples)
            said = frames.follow(words, network.vocabulary).said
            forms = [attempt.tokens for attempt in said]
            forms = forms or [word.variants[0] for word in words]
            rating = network.base.rate(frames.encoded, forms)
            return network.summarise(frames.encoded, forms, rating)

    def _inner_folds(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        """Mark each fold's clips: by speaker, if there are two or more."""
        if len({clip.speaker for clip in clips}) < 2:
            clips = [replace(clip, speaker=clip.id) for clip in clips]
        speakers = [clip.speaker for clip in clips]
        count = min(_INNER_FOLDS, len({*speakers}))
        if count < 2:
            raise InputError("a fold is left with one clip: set folds to 0")
        folds = speaker_folds(clips, count, self.seed)
        return [np.isin(speakers, [*fold]) for fold in folds]


def _gains(
    parts: Sequence[np.ndarray], variances: Sequence[float]
) -> np.ndarray:
    """Return the factor for each feature that gives each part its variance."""
    gains = []
    for name, part, variance in zip(
        Summary._fields, parts, variances, strict=True
    ):
        spread = part.std(0)
        # A rare pair of phones must stay small. So must what never varied.
        own = np.ones_like(spread) if name == "phone_pairs" else spread
        gain = (spread > 1e-4) / np.maximum(own, 1e-4)
        total = np.square(spread * gain).sum()
        gains.append(gain * (variance / max(total, 1e-12)) ** 0.5)
    return np.concatenate(gains).astype(np.float32)


def _fit_line(
    features: np.ndarray, ranks: np.ndarray, gains: Sequence[np.ndarray]
) -> tuple[np.ndarray, float]:
    """Return the mean weights and bias of a regression for each of `gains`."""
    weight, bias = np.zeros(features.shape[1], np.float32), 0.0
    for gain in gains:
        if not (used := gain > 0).any():
            bias += ranks.mean()
            continue
        ridge = Ridge(_PENALTY).fit(features[:, used] * gain[used], ranks)
        weight[used] += ridge.coef_ * gain[used]
        bias += ridge.intercept_
    return weight / len(gains), bias / len(gains)


def _centres(
    places: np.ndarray, ranks: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return where on the line each level's clips lie, in rising order."""
    covariance = np.cov(ranks, places)
    slope = max(covariance[0, 1] / max(covariance[0, 0], 1e-12), 1e-3)
    even = places.mean() + slope * (np.arange(len(counts)) - ranks.mean())
    sums = np.bincount(ranks, places, len(counts))
    return np.sort((sums + _EVEN_SPACING * even) / (counts + _EVEN_SPACING))
