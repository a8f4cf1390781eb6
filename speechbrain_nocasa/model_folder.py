"""The model folder, which training writes and inference reads.

model.json        format version, kind, scale, vocabulary, intake, network sizes
head.safetensors  every weight outside the backbone
backbone/         the CTC model, as a Hugging Face folder
README.md         the model card

Nothing in it is code or a pickle, and nothing outside it is needed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from .backbone import Backbone
from .errors import InputError
from .files import read_json, replacing, write_json
from .intake import Intake
from .lobes.encoder import CTCEncoder
from .lobes.network import CTCNetwork
from .lobes.recognizer import Recognizer
from .lobes.scorers import GOPScorer, PrefixScorer, Scorer, SiameseScorer
from .model_card import recognizer_card, scorer_card
from .scale import Scale

FORMAT_VERSION = 1
_SCORERS = GOPScorer, PrefixScorer, SiameseScorer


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
    with _reading(folder) as config:
        if config["kind"] == Recognizer.kind:
            raise InputError(
                f"{folder} is a recogniser, which gives no ratings: train a "
                "scorer with it as the backbone"
            )
        scale, encoder = Scale(config["scale"]), _encoder(folder, config)
        [scorer_class] = (c for c in _SCORERS if c.kind == config["kind"])
        scorer = scorer_class(encoder, len(scale), **config["scorer"])
        _load_head(scorer, folder)
        intake = Intake(
            encoder.backbone, config["trim_silence"], config["speech_threshold"]
        )
    return Model(scorer.eval(), intake, scale)


def load_recognizer(folder: Path) -> Recognizer:
    """Read a recogniser's folder, or say what is wrong with it."""
    advice = InputError(
        f"{folder} is not a recogniser's model folder: train one with "
        "recipes/NBTale/ASR, and give its <output_folder>/model"
    )
    if not (folder / "model.json").is_file():
        raise advice
    with _reading(folder) as config:
        if config["kind"] != Recognizer.kind:
            raise advice
        encoder = _encoder(folder, config)
        recognizer = Recognizer(encoder, **config["recognizer"])
        _load_head(recognizer, folder)
    return recognizer.eval()


def _save(network: CTCNetwork, folder: Path, facts: dict, card: str) -> None:
    backbone = network.encoder.backbone
    config = {
        "format_version": FORMAT_VERSION,
        "kind": network.kind,
        **facts,
        "vocabulary": asdict(backbone.vocabulary),
    }
    with replacing(folder) as draft:
        write_json(draft / "model.json", config)
        save_file(_head_weights(network), draft / "head.safetensors")
        backbone.save(network.encoder.model, draft / "backbone")
        (draft / "README.md").write_text(card, encoding="utf-8")


@contextmanager
def _reading(folder: Path) -> Iterator[dict]:
    """Give the folder's model.json, and name the folder in any fault."""
    if not (folder / "model.json").is_file():
        raise InputError(
            f"{folder} is not a model folder, as it has no model.json: "
            "training writes one to <output_folder>/model"
        )
    try:
        config = read_json(folder / "model.json")
        version, kind = config["format_version"], config["kind"]
        kinds = [network.kind for network in (*_SCORERS, Recognizer)]
        if version != FORMAT_VERSION or kind not in kinds:
            raise InputError(
                f"{folder} is a {kind} model in format {version}, which this "
                "release cannot read: upgrade speechbrain-nocasa"
            )
        yield config
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(f"the model {folder} is damaged: {error}") from error


def _encoder(folder: Path, config: dict) -> CTCEncoder:
    # Checked first, or the path would be looked up as a hub name.
    if not (folder / "backbone" / "model.safetensors").is_file():
        raise FileNotFoundError("backbone/model.safetensors is missing")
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
