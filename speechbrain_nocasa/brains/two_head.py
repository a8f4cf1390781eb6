"""The Brain that trains the English model."""

import logging
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor

from ..corpus.extras import ExtraClip
from ..corpus.rated_sentences import RatedSentence
from ..fluency.transcription import sayable
from ..lobes.scorers.rater import Rated
from ..lobes.scorers.two_head import TwoHeadNetwork
from ..models.calibration import Calibration, shortfall
from ..models.pronunciation import PronunciationModel
from ..scale import BEST, PASS_MARK
from ..storage.fingerprints import weights_fingerprint
from ..text.english.arpabet import ARPABET
from .arbitration import LabelledWord, fit_arbiter, labelled_words
from .calibration import (
    calibrate_insertions,
    calibrate_other_text,
    calibrate_stress,
)
from .multi_aspect import Examples, MultiAspectBrain
from .targets import make_target

logger = logging.getLogger(__name__)

_COPIES_FOR_ARBITER = 0.3
# The highest total of a weak reading.
_WEAK = 5
_SENTENCE_WORDS = range(10, 25)


class TwoHeadBrain(MultiAspectBrain):
    """Trains on each sentence beside a degraded copy, then fits the rest.

    Arguments
    ---------
    model : PronunciationModel
        With a `TwoHeadNetwork` that has its strict head's weights.
    extras : sequence of ExtraClip
        Copies of training sentences, words cut from them, and fluent speech.
    hparams, run_opts
        As for `MultiAspectBrain`. It also reads `copy_weight` and
        `cut_word_weight` (beside a sentence's 1), `consistency_weight` (of the
        gap between a sentence's scores and its copy's), `ridge_penalty` and
        `ridge_steadiness` (as for `PairedRidge.fit`), and `arbiter_mix` and
        `arbiter_steps` (as for `fit_arbiter`).
    """

    network: TwoHeadNetwork

    def __init__(
        self,
        model: PronunciationModel,
        extras: Sequence[ExtraClip],
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        super().__init__(model, hparams, run_opts)
        self.extras = [clip for clip in extras if clip.status == "ok"]
        self.copies: dict[str, list[ExtraClip]] = defaultdict(list)
        for clip in self.extras:
            if clip.origin == "copy":
                self.copies[clip.original].append(clip)

    def starting_point(self) -> dict[str, Any]:
        """Add the strict head's hash."""
        strict = weights_fingerprint(self.network.strict_head.parameters())
        return super().starting_point() | {"strict head": strict}

    def examples(self, batch: PaddedBatch, stage: sb.Stage) -> Examples:
        """In training, add a copy of each sentence."""
        examples = super().examples(batch, stage)
        if stage != sb.Stage.TRAIN:
            return examples
        for place, source in enumerate(examples.sources):
            clip = batch.clip[source]
            if isinstance(clip, ExtraClip):
                examples.weights[place] = self.hparams.cut_word_weight
            elif copies := self.copies[clip.id]:
                samples = self.intake.load(random.choice(copies).audio)
                examples.pairs.append((place, len(examples.targets)))
                row, weight = len(examples.frozen), self.hparams.copy_weight
                examples.add(examples.targets[place], row, weight)
                examples.frozen += self.frozen_part(
                    [torch.from_numpy(samples)], [True]
                )
        return examples

    def rating_loss(self, apart: Sequence[Rated], examples: Examples) -> Tensor:
        """Add how far noise moves the sentences' scores."""
        loss = super().rating_loss(apart, examples)
        if not examples.pairs:
            return loss
        scores = torch.stack([rated.sentence for rated in apart]).mean(0)
        clean, degraded = (
            scores[[*own]] for own in zip(*examples.pairs, strict=True)
        )
        gap = (clean - degraded).square().mean()
        return loss + self.hparams.consistency_weight * gap

    def fit_conclusion(
        self,
        sentences: Sequence[RatedSentence],
        transcripts: Mapping[str, str | None],
    ) -> None:
        """After `fit`, fit the ridges and the arbiter to the training data.

        Only with `transcripts`, by sentence, will it rate free answers.
        """
        logger.info("Fitting the ridges and the arbiter")
        torch.manual_seed(self.seed)
        draw, network, hparams = (
            random.Random(self.seed),
            self.network,
            self.hparams,
        )
        sentences = [clip for clip in sentences if clip.status == "ok"]
        targets = {
            s.id: make_target(s, hparams.expert_share) for s in sentences
        }
        others = [
            w.phones for t in targets.values() for w in t.words if not w.is_weak
        ]
        rows: dict[str, Tensor] = {}
        free_rows: dict[str, Tensor] = {}
        words: list[LabelledWord] = []
        pairs = []
        for clip, frames in self.listen([*sentences, *self.extras]):
            origin = getattr(clip, "origin", None)
            with torch.no_grad():
                if origin in (None, "copy"):
                    name = getattr(clip, "original", clip.id)
                    [row] = network.ridge_inputs(
                        frames.encoded, [targets[name].prompt]
                    )
                    if origin:
                        pairs.append(torch.stack([rows[name], row]))
                    rows.setdefault(name, row)
                if text := sayable(transcripts.get(clip.id)):
                    reading = frames.follow(self.intake.words(text), ARPABET)
                    [free_rows[clip.id]] = network.ridge_inputs(
                        frames.encoded, [[a.tokens for a in reading.said]]
                    )
                if (
                    origin != "copy"
                    or draw.random()
                    < _COPIES_FOR_ARBITER / len(self.copies[clip.original])
                ):
                    words += labelled_words(network, clip, frames, others, draw)
        for ridge, own in (
            (network.ridge, rows),
            (network.free_ridge, free_rows),
        ):
            if own:
                design = torch.stack([*own.values()])
                labels = np.array([targets[name].sentence for name in own])
                both = torch.stack(pairs or [design[[0, 0]]])
                ridge.fit(
                    design,
                    design.new_tensor(labels),
                    (both[:, 0], both[:, 1]),
                    hparams.ridge_penalty,
                    hparams.ridge_steadiness,
                )
        network.rates_free_answers.fill_(bool(free_rows))
        fit_arbiter(
            network.arbiter, words, hparams.arbiter_mix, hparams.arbiter_steps
        )
        network.is_fitted.fill_(True)

    def calibrate(
        self, dev: Sequence[RatedSentence], train: Sequence[RatedSentence] = ()
    ) -> Calibration:
        """Fit the probabilities. Few dev readers are weak, so `train` helps."""
        calibration = super().calibrate(dev or train)
        fluent = [clip for clip in self.extras if clip.origin == "fluent"]
        real = [c for c in fluent if len(c.phones) in _SENTENCE_WORDS]
        draw = random.Random(self.seed)
        return replace(
            calibration,
            threshold=float(calibration.word(shortfall(PASS_MARK, BEST))),
            stress=calibrate_stress(self.listen(fluent)),
            insertion=calibrate_insertions(
                (
                    (self.intake.words(clip.text), frames, ARPABET)
                    for clip, frames in self.listen([*(dev or train), *real])
                ),
                draw,
            ),
            other_text=calibrate_other_text(
                (
                    (
                        self.intake.words(s.text),
                        frames,
                        s.ratings["total"][0] <= _WEAK,
                    )
                    for s, frames in self.listen([*dev, *train])
                ),
                self.network.vocabulary,
                draw,
            ),
        )

    @property
    def scores(self) -> dict[str, dict]:
        """Leave out word stress, which scoring takes from the strict head."""
        return {
            name: {
                key: value for key, value in own.items() if key != "word_stress"
            }
            for name, own in super().scores.items()
        }
