"""The folder of a finished model that has been taught a scale of its own.

It has its base's files, so that it outlives any change to that, and the new
head in levels.safetensors.
"""

import copy
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save

from ..errors import InputError
from ..lobes.scorers.adapted import AdaptedNetwork, LevelHead
from ..scale import Scale
from .cards import adapted_card
from .folder import ADAPTABLE_KINDS, find_folder, kind_of, reading, writing
from .heads import HEAD, LEVEL_HEAD, own_backbone
from .languages import shipped_model
from .pronunciation import PronunciationModel, open_model

_BASE_CARD = "base.md"
_WRITTEN_ANEW = "format_version", "kind", "files", "other_files"


def base_folder(source: str | os.PathLike | None, language: str | None) -> Path:
    """Return the folder of a model to adapt: by default, the language's."""
    folder = shipped_model(language) if source is None else find_folder(source)
    if folder is None or kind_of(folder) not in ADAPTABLE_KINDS:
        lack = f"no model is shipped for {language!r}"
        raise InputError(
            f"{f'{source} has no phone head to adapt' if folder else lack}: "
            "train a scorer with train.py, over a CTC model as its --backbone"
        )
    return folder


def open_adaptable(
    folder: Path, language: str | None, scale: Scale, device: str
) -> PronunciationModel:
    """Load a model with an empty `LevelHead`, and the intake to train with."""
    model = open_model(folder, device != "cpu", language, device=device)
    network = model.scorer
    base = network.base if isinstance(network, AdaptedNetwork) else network
    intake = copy.copy(model.intake)
    intake.pad_cut_ends = True
    adapted = AdaptedNetwork(base, LevelHead(0, len(scale)))
    return model._replace(scorer=adapted.eval(), intake=intake, scale=scale)


def save_adapted(
    model: PronunciationModel,
    base: Path,
    folder: Path,
    metrics: Mapping[str, dict],
) -> None:
    """Replace `folder` with a model that was opened from the folder `base`."""
    network, language = model.scorer, model.intake.language
    assert isinstance(network, AdaptedNetwork) and model.scale
    with reading(base, *ADAPTABLE_KINDS) as config:
        facts = {k: v for k, v in config.items() if k not in _WRITTEN_ANEW}
    facts |= {
        "base_kind": network.base.kind,
        "language": language,
        "scale": model.scale.levels,
        "calibration": asdict(model.calibration),
    }
    if "languages" in facts:
        offered = facts["languages"]
        facts["languages"] = [own for own in offered if own["name"] == language]
    card = adapted_card(model.scale, str(language), _BASE_CARD, metrics)
    with writing(folder, network.kind, facts, card) as draft:
        (draft / LEVEL_HEAD).write_bytes(save(network.head.state_dict()))
        shutil.copyfile(base / HEAD, draft / HEAD)
        if "backbone" not in facts:
            shutil.copytree(own_backbone(base), own_backbone(draft))
        cards = filter(Path.is_file, (base / _BASE_CARD, base / "README.md"))
        if base_card := next(cards, None):
            shutil.copyfile(base_card, draft / _BASE_CARD)
