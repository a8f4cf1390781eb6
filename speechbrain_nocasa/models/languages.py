"""Which model scores a language, when the user names no model."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..storage.files import read_json
from ..text.phonemic.reader import Orthography

ENGLISH_MODEL = Path(__file__).parent / "shipped" / "english"
MULTILINGUAL_MODEL = ENGLISH_MODEL.with_name("multilingual")
_NORWEGIAN_MODEL = "NbAiLab/nb-wav2vec2-300m-bokmaal"
_ENGLISH = "english", "en", "eng"
_NORWEGIAN = "norwegian", "bokmål", "bokmaal", "no", "nb", "nob", "nor"


def shipped_model(language: str | None) -> Path | None:
    """Return the folder of a language's shipped model, if it has one."""
    if not language or _key(language) in _ENGLISH:
        return ENGLISH_MODEL
    return MULTILINGUAL_MODEL if _find(language, _offered()) else None


def default_model(language: str | None) -> Path | str:
    """Return a folder or a hub id, or say how to add the language."""
    if folder := shipped_model(language):
        return folder
    if _key(str(language)) in _NORWEGIAN:
        return _NORWEGIAN_MODEL
    names = ", ".join(orthography.name for orthography in _offered())
    raise InputError(
        f"there is no model for {language!r}, only for English, {names} and "
        "Norwegian. Give --model a wav2vec 2.0 CTC model of that language, or "
        "add the language as docs/new_language.md shows."
    )


def choose_orthography(
    language: str | None, config: dict, folder: Path
) -> Orthography:
    """Return one of the languages in a model.json, or say which it has."""
    offered = orthographies(config)
    if found := _find(language, offered) if language else None:
        return found
    if not language and len(offered) == 1:
        return offered[0]
    names = ", ".join(orthography.name for orthography in offered)
    raise InputError(f"{folder} scores {names}: choose one with --language")


def orthographies(config: dict) -> list[Orthography]:
    """Return the languages that a model.json offers."""
    return [Orthography(**fields) for fields in config["languages"]]


def languages_of(folder: Path | None) -> list[str]:
    """Name the languages of a folder that has several, or the shipped ones."""
    if folder is None:
        return ["English", *languages_of(MULTILINGUAL_MODEL)]
    path = folder / "model.json"
    config = read_json(path) if path.is_file() else {}
    return [fields["name"] for fields in config.get("languages", ())]


def _offered() -> list[Orthography]:
    return orthographies(read_json(MULTILINGUAL_MODEL / "model.json"))


def _find(language: str, offered: Sequence[Orthography]) -> Orthography | None:
    for own in offered:
        if _key(language) in map(_key, (own.name, own.code, own.epitran)):
            return own
    return None


def _key(language: str) -> str:
    """Drop a region or a script, as in en-GB and msa-Latn."""
    return language.strip().lower().replace("_", "-").partition("-")[0]
