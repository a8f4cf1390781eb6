"""Teaches a finished model a new scale, and leaves its feedback as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from tqdm import tqdm

from ..corpus import Clip, speaker_folds
from ..errors import InputError
from ..lobes.precision import without_tf32
from ..lobes.scorers.adapted import AdaptedNetwork, Summary
from ..models.calibration import Logistic, shortfall
from ..models.pronunciation import PronunciationModel
from .ctc import frames_of
from .level_fitting import fit_level_head

_INNER_FOLDS = 5
# Memory grows with the square of their number: a few GB at this many.
_MOST_CLIPS = 20_000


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
        if len(splits["train"]) > _MOST_CLIPS:
            raise InputError(
                f"a model is adapted to at most {_MOST_CLIPS:,} clips: with "
                "more, train one with train.py"
            )
        clips = [c for own in splits.values() for c in own if c.status == "ok"]
        self.summaries = {
            clip.id: Summary(*(part.cpu() for part in self._summarise(clip)))
            for clip in tqdm(clips, "Listening")
        }

    def fit(self, train: Sequence[Clip]) -> PronunciationModel:
        """Return the model, with a head that is fitted to these clips."""
        clips = [clip for clip in train if clip.id in self.summaries]
        ranks = torch.tensor([clip.rank for clip in clips])
        counts = ranks.bincount(minlength=self.classes)
        head, chances = fit_level_head(
            [self.summaries[clip.id] for clip in clips],
            ranks,
            self._inner_folds(clips),
            (counts > 0 if self.is_balanced else counts).float(),
        )
        agreed = (chances.argmax(1) == ranks).numpy()
        rating = Logistic.fit(shortfall(chances.amax(1).numpy(), 1), agreed)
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
            clip.id: model.scorer.head(summary).numpy()
            for clip in (*splits["dev"], *splits["test"])
            if (summary := self.summaries.get(clip.id))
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

    def _inner_folds(self, clips: Sequence[Clip]) -> list[torch.Tensor]:
        """Mark each fold's clips: by speaker, if there are two or more."""
        if len({clip.speaker for clip in clips}) < 2:
            clips = [replace(clip, speaker=clip.id) for clip in clips]
        speakers = [clip.speaker for clip in clips]
        count = min(_INNER_FOLDS, len({*speakers}))
        if count < 2:
            raise InputError("a fold is left with one clip: set folds to 0")
        folds = speaker_folds(clips, count, self.seed)
        return [
            torch.tensor([name in fold for name in speakers]) for fold in folds
        ]
