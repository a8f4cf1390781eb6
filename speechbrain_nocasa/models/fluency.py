"""The model folders of fluency: a tuned Whisper alone, and with its raters.

Beside what `folder` lists, the latter has raters/<name>.json.
"""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from ..errors import InputError
from ..lobes.lora import merge_lora
from ..lobes.whisper import Whisper
from ..storage.files import read_json, write_json
from ..text.languages import Language
from .cards import fluency_card, whisper_card
from .folder import reading, writing
from .whisper_source import WhisperSource


def save_whisper(
    whisper: Whisper,
    speech_threshold: float,
    folder: Path,
    metrics: Mapping[str, dict],
) -> None:
    """Replace `folder` with the model, with `metrics` on its card."""
    facts = {
        "language": asdict(whisper.source.language),
        "speech_threshold": speech_threshold,
    }
    card = whisper_card(whisper.source, metrics)
    with writing(folder, "whisper", facts, card) as draft:
        merge_lora(whisper.model)
        whisper.source.save(whisper.model, draft / "backbone")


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
    raters: Mapping[str, dict],
    default_rater: str,
    min_pause: float,
    norms: Mapping[str, Mapping[str, float]],
    folder: Path,
    metrics: Mapping[str, dict],
) -> None:
    """Replace `folder` with a saved Whisper and raters' states, by name."""
    with reading(whisper_folder, "whisper") as config:
        facts = {key: config[key] for key in ("language", "speech_threshold")}
    facts |= {
        "min_pause": min_pause,
        "raters": list(raters),
        "default_rater": default_rater,
        "norms": norms,
    }
    card = fluency_card(facts["language"]["name"], default_rater, metrics)
    with writing(folder, "fluency", facts, card) as draft:
        shutil.copytree(whisper_folder / "backbone", draft / "backbone")
        for name, states in raters.items():
            write_json(draft / f"raters/{name}.json", states, indent=None)


def read_rater(folder: Path, rater: str | None) -> tuple[str, dict]:
    """Return the name and the states of a model's rater, or of its default."""
    with reading(folder, "fluency") as config:
        name = rater or config["default_rater"]
        if name not in config["raters"]:
            known = ", ".join(config["raters"])
            raise InputError(f"{folder} has no rater {name!r}, only {known}")
        return name, read_json(folder / "raters" / f"{name}.json")
