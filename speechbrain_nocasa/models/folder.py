"""What every kind of model folder has.

model.json  the format version, the kind, its settings, and a hash of each file
backbone/   the pretrained network, as a Hugging Face folder
README.md   the model card

Nothing in it is code or a pickle, and nothing outside it is needed, unless
model.json names a frozen backbone on the hub.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import huggingface_hub
import huggingface_hub.utils
from safetensors import SafetensorError

from ..errors import InputError
from ..storage.files import clear_drafts, read_json, replacing, write_json
from ..storage.fingerprints import file_fingerprint, fingerprint

FORMAT_VERSION = 2

# With config.json, a plain transformers model shows as one at no cost.
_FILES = [
    *("model.json", "config.json", "head.*", "levels.safetensors"),
    *("backbone/*", "raters/*"),
]
# Heads over a frozen backbone, which can be taught another scale.
ADAPTABLE_KINDS = "multi_level", "two_head", "phones", "adapted"
SCORER_KINDS = (
    "gop_ctc",
    "prefix",
    "e2e_r",
    *ADAPTABLE_KINDS,
    "custom",
)
PURPOSES = {
    **dict.fromkeys(
        SCORER_KINDS, "a pronunciation scorer, for `nocasa score --model`"
    ),
    "recognizer": "a recogniser, for `nocasa score --model` or as a backbone",
    "whisper": "a Whisper model with no rater, for `nocasa fluency --asr`",
    "fluency": "a fluency model, for `nocasa fluency --model`",
}
_UNHASHED_AT_FIRST = "README.md", "backbone/sentencepiece.model"
_LEFT_BY_FILE_BROWSERS = ".DS_Store", "Thumbs.db", "desktop.ini"


class _LateBar(huggingface_hub.utils.tqdm):
    """Shows a download's progress, but not a look into the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"delay": 2})


def find_folder(source: str | os.PathLike) -> Path:
    """Return a model folder, given its path or else its hub id."""
    folder = Path(source).expanduser()
    if folder.exists():
        return folder
    try:
        return Path(
            huggingface_hub.snapshot_download(
                str(source), allow_patterns=_FILES, tqdm_class=_LateBar
            )
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source} is neither a folder nor a model on the hub that can be "
            "reached"
        ) from error


def kind_of(folder: Path) -> str | None:
    """Return the kind of a model folder, or None for any other folder."""
    if not (folder / "model.json").is_file():
        return None
    with reading(folder, *PURPOSES) as config:
        return config["kind"]


def foreign_files(folder: Path) -> list[Path]:
    """Return a folder's files that no export wrote, or that changed since."""
    try:
        config = read_json(folder / "model.json")
        saved = {**config["files"], **config.get("other_files", {})}
    except (KeyError, OSError, TypeError, ValueError):
        config, saved = {}, {}
    # The first release hashed only what it loads as JSON or safetensors.
    unhashed = _UNHASHED_AT_FIRST if "other_files" not in config else ()
    own = {"model.json", *unhashed} if config else ()
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name not in _LEFT_BY_FILE_BROWSERS
        and (name := path.relative_to(folder).as_posix()) not in own
        and (name not in saved or _hash(path) != saved[name])
    ]


@contextmanager
def writing(folder: Path, kind: str, facts: dict, card: str) -> Iterator[Path]:
    """Give a draft to put the weights in, then replace `folder` with it."""
    config = {"format_version": FORMAT_VERSION, "kind": kind, **facts}
    if foreign := foreign_files(folder):
        raise InputError(
            f"saving a model in {folder} would delete {foreign[0]}: give a "
            "folder of its own"
        )
    with replacing(folder) as draft:
        draft.mkdir()
        yield draft
        (draft / "README.md").write_text(card, encoding="utf-8")
        # Loading checks the first. The others may be edited, or left behind.
        config["files"], config["other_files"] = {}, {}
        for path in filter(Path.is_file, sorted(draft.rglob("*"))):
            is_checked = path.suffix in (".json", ".safetensors")
            hashes = config["files" if is_checked else "other_files"]
            hashes[path.relative_to(draft).as_posix()] = _hash(path)
        write_json(draft / "model.json", config)
    clear_drafts(folder)


@contextmanager
def reading(folder: Path, *kinds: str) -> Iterator[dict]:
    """Give the model.json of one of `kinds`, and name the folder in a fault."""
    if not (folder / "model.json").is_file():
        raise InputError(
            f"{folder} is not a model folder, as it has no model.json: "
            "training writes one to <output_folder>/model"
        )
    try:
        config = read_json(folder / "model.json")
        version, kind = config["format_version"], config["kind"]
        if version not in range(1, FORMAT_VERSION + 1) or kind not in PURPOSES:
            raise InputError(
                f"{folder} is a {kind} model in format {version}, which this "
                "release cannot read: upgrade speechbrain-nocasa"
            )
        if kind not in kinds:
            raise InputError(f"{folder} is {PURPOSES[kind]}")
        for name, expected in config["files"].items():
            if not (folder / name).is_file():
                raise FileNotFoundError(f"{name} is missing")
            if _hash(folder / name) != expected:
                raise ValueError(f"{name} is not the file that was saved")
        yield _from_format_1(config) if version == 1 else config
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        OSError,
        RuntimeError,
        SafetensorError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"the model {folder} is damaged: {error}") from error


def _from_format_1(config: dict) -> dict:
    """Add what format 1 left to be inferred from the kind."""
    if config["kind"] == "multi_level":
        return config | {"language": "English", "prompts": "english"}
    return {"language": None, "prompts": "alphabet"} | config


def _hash(path: Path) -> str:
    stat = path.stat()
    return _hash_once(path.absolute(), stat.st_ctime_ns, stat.st_size)


@lru_cache
def _hash_once(path: Path, *state: int) -> str:
    # JSON by its values, since Git may change its line ends.
    if path.suffix == ".json":
        with suppress(ValueError):
            return fingerprint(read_json(path))
    return file_fingerprint(path)
