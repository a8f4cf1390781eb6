"""The model folders of pronunciation scorers, and of the recogniser.

Beside what `folder` lists, head.safetensors has every weight outside the
backbone. A backbone that only adapters have changed may be named, not copied.
"""

import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import InputError
from ..intake import Intake
from ..lobes.encoder import CTCEncoder
from ..lobes.lora import merge_lora
from ..lobes.network import CTCNetwork
from ..lobes.scorers.gop import GOPClassifier
from ..lobes.scorers.multi_aspect import MultiAspectNetwork
from ..lobes.tapped import TappedEncoder
from ..scale import Scale
from ..storage.fingerprints import weights_fingerprint
from ..text.english.reader import EnglishReader
from ..text.languages import language_key
from ..text.prompts import AlphabetReader, PromptReader
from .backbone import Backbone
from .calibration import Calibration
from .cards import recognizer_card, scorer_card
from .compiled.encoder import CompiledEncoder
from .folder import SCORER_KINDS, find_folder, reading, writing

if TYPE_CHECKING:
    from ..lobes.recognizer import Recognizer

ENGLISH_MODEL = Path(__file__).parent / "shipped" / "english"

_RECOGNIZER, _CUSTOM = "recognizer", "custom"


class PronunciationModel(NamedTuple):
    """All that it takes to score a recording.

    Attributes
    ----------
    scorer : CTCNetwork
        A `RatingClassifier`, a `MultiAspectNetwork`, or a plain `CTCNetwork`.
    intake : Intake
        Prepares recordings and prompts for it.
    scale : Scale or None
        A `RatingClassifier`'s levels.
    calibration : Calibration
        By default, that of a model not known to tell one prompt from another.
    """

    scorer: CTCNetwork
    intake: Intake
    scale: Scale | None = None
    calibration: Calibration = Calibration(least_match=0.0)


def save_model(
    model: PronunciationModel, folder: Path, metrics: Mapping[str, dict]
) -> None:
    """Replace `folder` with a classifier, with `metrics` on its card."""
    assert model.scale is not None
    facts = {"scale": model.scale.levels, **_facts(model)}
    card = scorer_card(model.scorer, model.scale, metrics)
    _save(model.scorer, folder, facts, card)


def save_multi_aspect(
    model: PronunciationModel,
    folder: Path,
    card: str,
    copy_backbone: bool,
    compile_backbone: bool = False,
) -> None:
    """Replace `folder` with a `MultiAspectNetwork`'s model.

    A backbone that came from a folder, or is multilingual, is always copied in.
    With `compile_backbone`, a wav2vec 2.0 with no adapters scores compiled.
    """
    encoder = model.scorer.encoder
    assert isinstance(encoder, TappedEncoder)
    backbone, facts = encoder.backbone, _facts(model)
    facts |= {"encoder": encoder.options, "fingerprint": _fingerprint(encoder)}
    facts["compiled"] = (
        compile_backbone
        and backbone.config.model_type == "wav2vec2"
        and not encoder.options["lora_layers"]
    )
    if not (
        copy_backbone or backbone.adapter or Path(backbone.source).exists()
    ):
        facts["backbone"] = backbone.source
    with writing(folder, model.scorer.kind, facts, card) as draft:
        save_file(_head_weights(model.scorer), draft / "head.safetensors")
        if "backbone" not in facts:
            backbone.save(backbone.load_model(), draft / "backbone")


def save_recognizer(
    recognizer: "Recognizer",
    folder: Path,
    metrics: Mapping[str, dict],
    language: str | None = None,
) -> None:
    """Replace `folder` with the recogniser, with `metrics` on its card."""
    card = recognizer_card(recognizer, metrics)
    facts = {"language": language, "recognizer": recognizer.options}
    _save(recognizer, folder, facts, card)


def open_model(
    source: str | os.PathLike | None,
    exact: bool = True,
    language: str | None = None,
    network: type[CTCNetwork] | None = None,
) -> PronunciationModel:
    """Load a scorer or a plain CTC model by path or hub id; None is English."""
    folder = ENGLISH_MODEL if source is None else find_folder(source)
    if (folder / "config.json").is_file() and not (
        folder / "model.json"
    ).exists():
        is_local = Path(str(source)).expanduser().exists()
        return _plain_model(
            CTCEncoder(Backbone(folder if is_local else str(source), language))
        )
    model = load_model(folder, exact, network)
    own = model.intake.language
    if language and own and language_key(language) != language_key(own):
        name = source or "the default model"
        raise InputError(f"{name} scores {own}, not {language}")
    return model


def load_model(
    folder: Path, exact: bool = True, network: type[CTCNetwork] | None = None
) -> PronunciationModel:
    """Read a scorer's or recogniser's folder, or say what is wrong with it.

    Unless `exact`, a folder that allows it has its backbone compiled.
    `network` is the class of a user's own network, if the folder holds one.
    """
    with reading(folder, *SCORER_KINDS, _RECOGNIZER) as config:
        if config["kind"] == _RECOGNIZER:
            return _plain_model(_encoder(folder, config))
        scorer: CTCNetwork
        if config["kind"] == MultiAspectNetwork.kind:
            scale, scorer = None, _multilevel(folder, config, exact)
        else:
            scale, encoder = Scale(config["scale"]), _encoder(folder, config)
            scorer = _classifier_class(folder, config, network)(
                encoder, len(scale), **config["scorer"]
            )
        _load_head(scorer, folder)
        merge_lora(scorer)
        intake = Intake(
            scorer.encoder.backbone,
            config["trim_silence"],
            config["speech_threshold"],
            config["language"],
            _reader(config),
        )
        calibration = Calibration.from_dict(config["calibration"])
    return PronunciationModel(scorer.eval(), intake, scale, calibration)


def load_calibration(folder: Path) -> Calibration:
    """Read only the calibration in a `MultiAspectNetwork`'s folder."""
    with reading(folder, MultiAspectNetwork.kind) as config:
        return Calibration.from_dict(config["calibration"])


def load_recognizer(folder: Path) -> "Recognizer":
    """Read a recogniser's folder, or say what is wrong with it."""
    from ..lobes.recognizer import Recognizer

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


def _facts(model: PronunciationModel) -> dict:
    return {
        "language": model.intake.language,
        "prompts": model.intake.reader.name,
        "trim_silence": model.intake.trim_silence,
        "speech_threshold": model.intake.speech_threshold,
        "scorer": model.scorer.options,
        "calibration": asdict(model.calibration),
    }


def _save(network: CTCNetwork, folder: Path, facts: dict, card: str) -> None:
    backbone = network.encoder.backbone
    facts = {**facts, "vocabulary": asdict(backbone.vocabulary)}
    if type(network).__module__.startswith("speechbrain_nocasa."):
        kind = network.kind
    else:  # Even a subclass of ours, which would load as its parent.
        kind, facts["network"] = _CUSTOM, type(network).__name__
    with writing(folder, kind, facts, card) as draft:
        save_file(_head_weights(network), draft / "head.safetensors")
        backbone.save(network.encoder.model, draft / "backbone")


def _plain_model(encoder: CTCEncoder) -> PronunciationModel:
    intake = Intake(encoder.backbone, trim_silence=True, speech_threshold=0.5)
    return PronunciationModel(
        CTCNetwork(encoder).eval(), intake, None, Calibration()
    )


def _own_backbone(folder: Path) -> Path:
    # Absolute, or if it were missing it would be looked up as a hub name.
    return folder.absolute() / "backbone"


def _encoder(folder: Path, config: dict) -> CTCEncoder:
    backbone = Backbone(_own_backbone(folder))
    if asdict(backbone.vocabulary) != config["vocabulary"]:
        raise ValueError("the backbone has another vocabulary")
    return CTCEncoder(backbone)


def _reader(config: dict) -> PromptReader | None:
    readers = {AlphabetReader.name: None, EnglishReader.name: EnglishReader()}
    return readers[config["prompts"]]


def _classifier_class(folder: Path, config: dict, own: type | None) -> Any:
    kind = config["kind"]
    if kind == _CUSTOM:
        if own is None or own.__name__ != config["network"]:
            name = config["network"]
            raise InputError(
                f"{folder} holds a {name}, which is not part of this package: "
                f"import that class, and pass network={name} to from_pretrained"
            )
        return own
    if kind == GOPClassifier.kind:
        return GOPClassifier
    # These import SpeechBrain, which would slow the start of the others.
    from ..lobes.scorers.prefix import PrefixClassifier
    from ..lobes.scorers.siamese import SiameseClassifier

    return {c.kind: c for c in (PrefixClassifier, SiameseClassifier)}[kind]


def _multilevel(folder: Path, config: dict, exact: bool) -> MultiAspectNetwork:
    source = str(config.get("backbone", _own_backbone(folder)))
    load = partial(_tapped, source, folder, config)
    if exact or not config["compiled"]:
        return MultiAspectNetwork(load(), **config["scorer"])
    copied = [h for n, h in config["files"].items() if "backbone/" in n]
    identity = config["fingerprint"], config["encoder"], copied
    encoder: Any = CompiledEncoder(source, load, identity)
    return MultiAspectNetwork(encoder, **config["scorer"])


def _tapped(source: str, folder: Path, config: dict) -> TappedEncoder:
    # A multilingual backbone is named only where its default adapter served.
    backbone = Backbone(source, "eng" if "backbone" in config else None)
    encoder = TappedEncoder(backbone, **config["encoder"])
    if _fingerprint(encoder) != config["fingerprint"]:
        raise InputError(f"{source} is not what {folder} was trained on")
    return encoder


def _fingerprint(encoder: TappedEncoder) -> str:
    """Hash a sample of each of the backbone's own tensors, which is quick."""
    weights = encoder.model.base_model.parameters()
    return weights_fingerprint(
        p.flatten()[:1024] for p in weights if not p.requires_grad
    )


def _load_head(network: CTCNetwork, folder: Path) -> None:
    weights = load_file(folder / "head.safetensors")
    if _shapes(weights) != _shapes(_head_weights(network)):
        raise ValueError("head.safetensors does not fit model.json")
    network.load_state_dict(weights, strict=False)


def _head_weights(network: CTCNetwork) -> dict[str, Tensor]:
    return {
        name: weights
        for name, weights in network.state_dict().items()
        if not name.startswith("encoder.") or ".adapter_" in name
    }


def _shapes(weights: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in weights.items()}
