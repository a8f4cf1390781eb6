"""The model folders of fluency: a tuned Whisper alone, and with its raters.

Beside what `model_format` lists, the latter has raters/<name>.json.
"""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files import read_json, write_json
from ..languages import Language
from ..lobes.whisper import Whisper
from ..model_card import fluency_card, whisper_card
from ..model_format import reading, writing
from ..whisper_source import WhisperSource
from . import raters
from .intake import FluencyIntake
from .raters.chat import Chat
from .timing import MIN_PAUSE

_LOCAL = {
    c.name: c
    for c in (
        raters.OrdinalRater,
        raters.VoiceRater,
        raters.ForestRater,
        raters.XGBoostRater,
    )
}
_REMOTE = {c.name: c for c in (raters.MeasuresLLMRater, raters.AudioLLMRater)}


class FluencyModel(NamedTuple):
    """All that it takes to measure a recording, and with a panel to rate it.

    `norms` has, by task, what `explain` compares with.
    """

    whisper: Whisper
    intake: FluencyIntake = FluencyIntake()
    min_pause: float = MIN_PAUSE
    panel: raters.Panel | None = None
    norms: Mapping[str, Mapping[str, float]] = {}


def save_whisper(
    whisper: Whisper,
    intake: FluencyIntake,
    folder: Path,
    metrics: Mapping[str, dict],
) -> None:
    """Replace `folder` with the model, with `metrics` on its card."""
    facts = {"language": asdict(whisper.source.language), **asdict(intake)}
    card = whisper_card(whisper.source, metrics)
    with writing(folder, "whisper", facts, card) as draft:
        whisper.save(draft / "backbone")


def saved_language(folder: Path) -> Language:
    """Return the language of either kind of folder."""
    with reading(folder, "whisper", "fluency") as config:
        return Language(**config["language"])


def load_whisper(folder: Path, device: str = "cpu") -> Whisper:
    """Return the Whisper of either kind of folder, ready to listen."""
    whisper = Whisper(WhisperSource(folder, saved_language(folder)))
    return whisper.to(device).eval()


def save_fluency(
    whisper_folder: Path,
    panels: Mapping[str, raters.Panel],
    default_rater: str,
    min_pause: float,
    norms: Mapping[str, Mapping[str, float]],
    folder: Path,
    metrics: Mapping[str, dict],
) -> None:
    """Replace `folder` with a saved Whisper and panels of raters, by name."""
    with reading(whisper_folder, "whisper") as config:
        facts = {key: config[key] for key in ("language", "speech_threshold")}
    facts |= {
        "min_pause": min_pause,
        "raters": list(panels),
        "default_rater": default_rater,
        "norms": norms,
    }
    card = fluency_card(facts["language"]["name"], default_rater, metrics)
    with writing(folder, "fluency", facts, card) as draft:
        shutil.copytree(whisper_folder / "backbone", draft / "backbone")
        for name, panel in panels.items():
            write_json(draft / f"raters/{name}.json", panel.states, indent=None)


def load_fluency(
    folder: Path, rater: str | None, chat: Chat, llm_model: str | None
) -> FluencyModel:
    """Read a fluency model with one of its raters, or say what is wrong.

    An LLM rater is used only if the caller names it: a folder cannot.
    """
    with reading(folder, "fluency") as config:
        language = Language(**config["language"])
        name = rater or config["default_rater"]
        if name not in config["raters"]:
            known = ", ".join(config["raters"])
            raise InputError(f"{folder} has no rater {name!r}, only {known}")
        new_rater = (
            partial(_REMOTE[rater], language.name, chat, llm_model)
            if rater in _REMOTE
            else _LOCAL[name]
        )
        states = read_json(folder / "raters" / f"{name}.json")
        return FluencyModel(
            load_whisper(folder),
            FluencyIntake(config["speech_threshold"]),
            config["min_pause"],
            raters.Panel.restored(new_rater, states),
            config["norms"],
        )
