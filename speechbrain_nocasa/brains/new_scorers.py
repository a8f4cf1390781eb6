"""How each kind of scorer starts. One signature lets the YAML choose."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..lobes.encoder import CTCEncoder
from ..lobes.scorers.gop import GOPScorer
from ..lobes.scorers.prefix import PrefixScorer
from ..lobes.scorers.siamese import SiameseScorer
from ..model_folder import load_recognizer


def gop_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> GOPScorer:
    """Start GOP-CTC-AF-E2E."""
    return GOPScorer(encoder, classes, **sizes)


def prefix_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> PrefixScorer:
    """Start prefixes for the training prompts, in each layer that trains."""
    layers = encoder.depth - encoder.frozen_layers
    return PrefixScorer(encoder, classes, sorted(prompts), layers, **sizes)


def siamese_scorer(
    encoder: CTCEncoder, classes: int, prompts: Sequence[str], **sizes: Any
) -> SiameseScorer:
    """Start E2E-R, with the decoder of the recogniser that is its backbone."""
    recognizer = load_recognizer(Path(encoder.backbone.source))
    scorer = SiameseScorer(encoder, classes, recognizer.options, **sizes)
    scorer.decoder.load_state_dict(recognizer.decoder.state_dict())
    return scorer
