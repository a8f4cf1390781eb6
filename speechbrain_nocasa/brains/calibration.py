"""Calibrates a trained model's feedback, with no labels of single sounds."""

import random
from collections.abc import Sequence

import numpy as np
import speechbrain as sb
import torch

from ..corpus import Clip
from ..feedback.alignment import WordAlignment
from ..feedback.frames import Frames
from ..feedback.reading import follow
from ..lobes.precision import without_tf32
from ..models.calibration import Calibration, Logistic, least_match
from .ctc import CTCBrain
from .data import make_dataset, unpad

_MOST_CLIPS = 320
# About the share of learners' sounds that experts mark as wrong.
_PLANTED_SHARE = 0.06
_GOOD_RANKS = 0.7


@torch.no_grad()
@without_tf32()
def calibrate_on_prompts(brain: CTCBrain, clips: Sequence[Clip]) -> Calibration:
    """Measure how clips match their prompts, and how mistakes show.

    The mistakes are synthetic: units changed in the prompts of the clips that
    were rated best. A head that has drifted from spelling does not find them,
    so it ends up marking nothing as wrong, and nothing as off its prompt.
    """
    draw, network = random.Random(brain.seed), brain.network.eval()
    usable = [clip for clip in clips if clip.status == "ok"]
    usable = draw.sample(usable, min(len(usable), _MOST_CLIPS))
    good = _GOOD_RANKS * max(clip.rank or 0 for clip in usable)
    vocabulary = network.vocabulary
    matches, units, words = [], [], []
    dataset = make_dataset(usable, brain.intake)
    for batch in brain.make_dataloader(dataset, sb.Stage.TEST):
        encoded = network.encode(brain.frozen_part(unpad(batch.sig)))
        for row, clip in enumerate(batch.clip):
            length, prompt = (
                int(encoded.lengths[row]),
                brain.intake.words(clip.text),
            )
            frames = Frames(
                encoded.clip(row, slice(length)), np.arange(length + 1.0)
            )
            log_probs = frames.encoded.log_probs[0].cpu().numpy()
            matches.append(follow(log_probs, prompt, vocabulary).match)
            if (clip.rank or 0) < good:
                continue
            said = [word.variants[0] for word in prompt]
            changed = [
                _plant(tokens, [*vocabulary.names], draw) for tokens in said
            ]
            alignment = WordAlignment(frames, changed, vocabulary)
            true = brain.intake.tokens(prompt)
            for places in alignment.places:
                own = [
                    (alignment.wrong[i], alignment.tokens[i] != true[i])
                    for i in places
                ]
                units += own
                words.append(tuple(map(max, zip(*own, strict=True))))
    return Calibration(
        Logistic.fit(*zip(*units, strict=True)),
        Logistic.fit(*zip(*words, strict=True)),
        least_match=least_match(matches),
    )


def _plant(
    tokens: Sequence[int], units: list[int], draw: random.Random
) -> tuple[int, ...]:
    return tuple(
        draw.choice(units)
        if t in units and draw.random() < _PLANTED_SHARE
        else t
        for t in tokens
    )
