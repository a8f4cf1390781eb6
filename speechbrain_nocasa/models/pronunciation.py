"""The model folders of pronunciation scorers, and of the recogniser.

Beside what `folder` lists, head.safetensors has every weight outside the
backbone. A backbone that only adapters have changed may be named, not copied.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from ..intake import Intake
from ..lobes.encoder import CTCEncoder
from ..lobes.lora import merge_lora
from ..lobes.network import CTCNetwork
from ..lobes.phone_recognizer import PhoneRecognizer
from ..lobes.scorers.adapted import AdaptedNetwork
from ..lobes.scorers.gop import GOPClassifier
from ..lobes.scorers.multi_aspect import MultiAspectNetwork
from ..lobes.scorers.two_head import TwoHeadNetwork
from ..lobes.tapped import TappedEncoder
from ..scale import Scale
from ..text.english.reader import EnglishReader
from ..text.languages import language_key
from ..text.phonemic.reader import EpitranReader, Orthography
from .backbone import Backbone
from .calibration import Calibration
from .cards import recognizer_card, scorer_card
from .folder import SCORER_KINDS, find_folder, reading, writing
from .frozen_backbone import check_same_states, encoder_facts, open_encoder
from .heads import load_head, load_level_head, own_backbone, save_head
from .languages import choose_orthography, default_model

if TYPE_CHECKING:
    from ..lobes.recognizer import Recognizer

_TAPPED: dict[str, Any] = {
    c.kind: c for c in (MultiAspectNetwork, TwoHeadNetwork, PhoneRecognizer)
}
_RECOGNIZER, _CUSTOM = "recognizer", "custom"


class PronunciationModel(NamedTuple):
    """All that it takes to score a recording.

    Attributes
    ----------
    scorer : CTCNetwork
        Hears the recording, and may rate it.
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


def save_tapped(
    model: PronunciationModel,
    folder: Path,
    card: str,
    copy_backbone: bool,
    compile_backbone: bool = False,
    languages: Sequence[Orthography] = (),
) -> None:
    """Replace `folder` with a network over a `TappedEncoder`.

    Arguments
    ---------
    copy_backbone : bool
        False only names a backbone that is on the hub.
    compile_backbone : bool
        Whether a wav2vec 2.0 with no adapters is to score compiled.
    languages : sequence of Orthography
        Those that a `PhoneRecognizer` of the common phones is to offer.
    """
    encoder = model.scorer.encoder
    assert isinstance(encoder, TappedEncoder)
    facts = _facts(model) | encoder_facts(
        encoder, copy_backbone, compile_backbone
    )
    if languages:
        facts |= {
            "prompts": EpitranReader.name,
            "languages": [*map(asdict, languages)],
        }
    with writing(folder, model.scorer.kind, facts, card) as draft:
        save_head(model.scorer, draft)
        if "backbone" not in facts:
            backbone = encoder.backbone
            backbone.save(backbone.load_model(), own_backbone(draft))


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
    device: str = "cpu",
) -> PronunciationModel:
    """Load a model folder or a plain CTC model, by path or by hub id.

    Arguments
    ---------
    source : path, str or None
        None is the default model of the language.
    exact : bool
        Unless it is, a folder that allows it has its backbone compiled.
    language : str or None
        For a model that has several. Any other must not state another.
    network : type or None
        The class of a user's own network, if the folder holds one.
    device : str
        Where it will run. Models that run in one place share their backbone.
    """
    named = default_model(language) if source is None else source
    folder = find_folder(named)
    if (folder / "config.json").is_file() and not (
        folder / "model.json"
    ).exists():
        is_local = Path(named).expanduser().exists()
        backbone = Backbone(folder if is_local else str(named), language)
        return _plain_model(CTCEncoder(backbone), language)
    with reading(folder, *SCORER_KINDS, _RECOGNIZER) as config:
        own = config["language"]
        if (
            source
            and language
            and own
            and language_key(language) != language_key(own)
        ):
            raise InputError(f"{source} scores {own}, not {language}")
        if config["kind"] == _RECOGNIZER:
            return _plain_model(_encoder(folder, config), language)
        scale, scorer = _network(folder, config, exact, network, device)
        reader: Any = (
            EnglishReader() if config["prompts"] == EnglishReader.name else None
        )
        if config["prompts"] == EpitranReader.name:
            reader = EpitranReader(choose_orthography(language, config, folder))
            own = reader.orthography.name
            scorer = scorer.in_language(reader.heard_as)
        if config["kind"] == AdaptedNetwork.kind:
            scale = Scale(config["scale"])
            scorer = AdaptedNetwork(scorer, load_level_head(folder, len(scale)))
        intake = Intake(
            scorer.encoder.backbone,
            config["trim_silence"],
            config["speech_threshold"],
            own,
            reader,
        )
        calibration = Calibration.from_dict(config["calibration"])
    return PronunciationModel(scorer.eval(), intake, scale, calibration)


def load_calibration(folder: Path) -> Calibration:
    """Read only the calibration of a network over a `TappedEncoder`."""
    with reading(folder, *_TAPPED) as config:
        return Calibration.from_dict(config["calibration"])


def load_strict_head(folder: Path, encoder: TappedEncoder) -> PhoneRecognizer:
    """Read an English `PhoneRecognizer`, over an encoder like its own."""
    with reading(folder, PhoneRecognizer.kind) as config:
        if config["prompts"] != EnglishReader.name:
            raise InputError(f"{folder} is not a head for English phones")
        check_same_states(encoder, folder, config)
        recognizer = PhoneRecognizer(encoder, **config["scorer"])
        load_head(recognizer, folder)
    return recognizer


def load_recognizer(folder: Path) -> "Recognizer":
    """Read a recogniser's folder, or say what is wrong with it."""
    from ..lobes.recognizer import Recognizer

    try:
        with reading(folder, Recognizer.kind) as config:
            encoder = _encoder(folder, config)
            recognizer = Recognizer(encoder, **config["recognizer"])
            load_head(recognizer, folder)
    except InputError as error:
        raise InputError(
            f"{error}\nA recogniser is needed, which recipes/NBTale/ASR trains."
        ) from error
    return recognizer.eval()


def _network(
    folder: Path, config: dict, exact: bool, own: type | None, device: str
) -> tuple[Scale | None, Any]:
    if (kind := config.get("base_kind", config["kind"])) in _TAPPED:
        scale, encoder = None, open_encoder(folder, config, exact, device)
        network = _TAPPED[kind](encoder, **config["scorer"])
    else:
        scale, new = (
            Scale(config["scale"]),
            _classifier_class(folder, config, own),
        )
        network = new(_encoder(folder, config), len(scale), **config["scorer"])
    load_head(network, folder)
    merge_lora(network)
    return scale, network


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
        save_head(network, draft)
        backbone.save(network.encoder.model, draft / "backbone")


def _plain_model(
    encoder: CTCEncoder, language: str | None
) -> PronunciationModel:
    intake = Intake(
        encoder.backbone,
        trim_silence=True,
        speech_threshold=0.5,
        language=language,
    )
    return PronunciationModel(
        CTCNetwork(encoder).eval(), intake, None, Calibration()
    )


def _encoder(folder: Path, config: dict) -> CTCEncoder:
    backbone = Backbone(own_backbone(folder))
    if asdict(backbone.vocabulary) != config["vocabulary"]:
        raise ValueError("the backbone has another vocabulary")
    return CTCEncoder(backbone)


def _classifier_class(folder: Path, config: dict, own: type | None) -> Any:
    kind = config["kind"]
    if kind == _CUSTOM:
        if own is None or own.__name__ != config["network"]:
            name = config["network"]
            raise InputError(
                f"{folder} holds a {name}, which is not part of this package: "
                f"give --network module.{name}, or pass network={name} to "
                "from_pretrained"
            )
        return own
    if kind == GOPClassifier.kind:
        return GOPClassifier
    # These import SpeechBrain, which would slow the start of the others.
    from ..lobes.scorers.prefix import PrefixClassifier
    from ..lobes.scorers.siamese import SiameseClassifier

    return {c.kind: c for c in (PrefixClassifier, SiameseClassifier)}[kind]
