"""The model folders of pronunciation scorers, and of the recogniser.

Beside what `model_format` lists, head.safetensors has every weight outside the
backbone.
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from safetensors.torch import load_file, save_file
from torch import Tensor

from .backbone import Backbone
from .errors import InputError
from .intake import Intake
from .lobes.encoder import CTCEncoder
from .lobes.network import CTCNetwork
from .lobes.recognizer import Recognizer
from .lobes.scorers import GOPScorer, PrefixScorer, Scorer, SiameseScorer
from .model_card import recognizer_card, scorer_card
from .model_format import reading, writing
from .scale import Scale

_SCORERS = {c.kind: c for c in (GOPScorer, PrefixScorer, SiameseScorer)}


class Model(NamedTuple):
    """All that it takes to score a recording."""

    scorer: Scorer
    intake: Intake
    scale: Scale


def save_model(model: Model, folder: Path, metrics: Mapping[str, dict]) -> None:
    """Replace `folder` with the model, with `metrics` on its card."""
    scorer, intake, scale = model
    facts = {
        "scale": scale.levels,
        "trim_silence": intake.trim_silence,
        "speech_threshold": intake.speech_threshold,
        "scorer": scorer.options,
    }
    _save(scorer, folder, facts, scorer_card(scorer, scale, metrics))


def save_recognizer(
    recognizer: Recognizer, folder: Path, metrics: Mapping[str, dict]
) -> None:
    """Replace `folder` with the recogniser, with `metrics` on its card."""
    card = recognizer_card(recognizer, metrics)
    _save(recognizer, folder, {"recognizer": recognizer.options}, card)


def load_model(folder: Path) -> Model:
    """Read a scorer's folder, or say what is wrong with it."""
    with reading(folder, *_SCORERS) as config:
        scale, encoder = Scale(config["scale"]), _encoder(folder, config)
        scorer = _SCORERS[config["kind"]](
            encoder, len(scale), **config["scorer"]
        )
        _load_head(scorer, folder)
        intake = Intake(
            encoder.backbone, config["trim_silence"], config["speech_threshold"]
        )
    return Model(scorer.eval(), intake, scale)


def load_recognizer(folder: Path) -> Recognizer:
    """Read a recogniser's folder, or say what is wrong with it."""
    try:
        with reading(folder, Recognizer.kind) as config:
            encoder = _encoder(folder, config)
            recognizer = Recognizer(encoder, **config["recognizer"])
            _load_head(recognizer, folder)
    except InputError as error:
        raise InputError(
            f"{error}\nA recogniser is needed, which recipes/NBTale/ASR trains."
        ) from error
    return recognizer.eval()


def _save(network: CTCNetwork, folder: Path, facts: dict, card: str) -> None:
    backbone = network.encoder.backbone
    facts = {**facts, "vocabulary": asdict(backbone.vocabulary)}
    with writing(folder, network.kind, facts, card) as draft:
        save_file(_head_weights(network), draft / "head.safetensors")
        backbone.save(network.encoder.model, draft / "backbone")


def _encoder(folder: Path, config: dict) -> CTCEncoder:
    backbone = Backbone(folder / "backbone")
    if asdict(backbone.vocabulary) != config["vocabulary"]:
        raise ValueError("the backbone has another vocabulary")
    return CTCEncoder(backbone)


def _load_head(network: CTCNetwork, folder: Path) -> None:
    weights = load_file(folder / "head.safetensors")
    if _shapes(weights) != _shapes(_head_weights(network)):
        raise ValueError("head.safetensors does not fit model.json")
    network.load_state_dict(weights, strict=False)


def _head_weights(network: CTCNetwork) -> dict[str, Tensor]:
    weights = network.state_dict()
    return {k: v for k, v in weights.items() if not k.startswith("encoder.")}


def _shapes(weights: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in weights.items()}
