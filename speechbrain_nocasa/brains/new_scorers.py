"""How a scorer starts, where its class alone does not say."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..corpus import Clip
from ..lobes.encoder import CTCEncoder
from ..lobes.scorers.base import RatingClassifier
from ..lobes.scorers.prefix import PrefixClassifier
from ..lobes.scorers.siamese import SiameseClassifier
from ..models.pronunciation import load_recognizer


def new_scorer(
    factory: Callable[..., RatingClassifier],
    encoder: CTCEncoder,
    classes: int,
    train: Sequence[Clip],
) -> RatingClassifier:
    """Build a YAML's scorer, with the training `prompts` if it takes them."""
    if "prompts" not in inspect.signature(factory).parameters:
        return factory(encoder, classes)
    prompts = [clip.text for clip in train if clip.status == "ok"]
    return factory(encoder, classes, prompts=prompts)


def prefix_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> PrefixClassifier:
    """Start prefixes for the training prompts, in each layer that trains."""
    layers = encoder.depth - encoder.frozen_layers
    return PrefixClassifier(encoder, classes, sorted(prompts), layers, **sizes)


def siamese_scorer(
    encoder: CTCEncoder, classes: int, **sizes: Any
) -> SiameseClassifier:
    """Start E2E-R, with the decoder of the recogniser that is its backbone."""
    recognizer = load_recognizer(Path(encoder.backbone.source))
    scorer = SiameseClassifier(encoder, classes, recognizer.options, **sizes)
    scorer.decoder.load_state_dict(recognizer.decoder.state_dict())
    return scorer
