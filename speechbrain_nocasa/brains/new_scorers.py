"""How each kind of scorer starts. One signature lets the YAML choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..lobes.encoder import CTCEncoder
from ..lobes.scorers.gop import GOPClassifier
from ..lobes.scorers.prefix import PrefixClassifier
from ..lobes.scorers.siamese import SiameseClassifier
from ..models.pronunciation import load_recognizer


def gop_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> GOPClassifier:
    """Start GOP-CTC-AF-E2E."""
    return GOPClassifier(encoder, classes, **sizes)


def prefix_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> PrefixClassifier:
    """Start prefixes for the training prompts, in each layer that trains."""
    layers = encoder.depth - encoder.frozen_layers
    return PrefixClassifier(encoder, classes, sorted(prompts), layers, **sizes)


def siamese_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> SiameseClassifier:
    """Start E2E-R, with the decoder of the recogniser that is its backbone."""
    recognizer = load_recognizer(Path(encoder.backbone.source))
    scorer = SiameseClassifier(encoder, classes, recognizer.options, **sizes)
    scorer.decoder.load_state_dict(recognizer.decoder.state_dict())
    return scorer
