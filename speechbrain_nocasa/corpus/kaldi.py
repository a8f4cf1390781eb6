"""Reads Kaldi's data directories."""

import os
from pathlib import Path

from ..errors import InputError
from .clips import Clip
from .tables import refuse


def read_pairs(path: Path) -> dict[str, str]:
    """Read a file whose lines have a key, and then its value."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"cannot read {path}: {reason}") from error
    pairs: dict[str, str] = {}
    for line in filter(str.strip, lines):
        key, *value = line.strip().split(maxsplit=1)
        if key in pairs:
            raise InputError(f"{path} lists {key} twice")
        pairs[key] = "".join(value)
    return pairs


def read_data_directory(
    folder: Path,
) -> list[tuple[Clip, tuple[float, float] | None]]:
    """Return each utterance, with its start and end if there are `segments`.

    It needs wav.scp and text. A command in wav.scp is refused, and never run.
    """
    recordings, texts = (read_pairs(folder / n) for n in ("wav.scp", "text"))
    has_segments = (folder / "segments").exists()
    listed = read_pairs(folder / "segments") if has_segments else recordings
    found, problems = [], []
    for name, line in listed.items():
        place = f"{'segments' if has_segments else 'wav.scp'}, {name}"
        audio, span = line, None
        if has_segments:
            try:
                recording, start, end = line.split()[:3]
                audio, span = recordings[recording], (float(start), float(end))
            except (KeyError, ValueError):
                problems.append(
                    f"{place}: give a recording of wav.scp, a start and an end"
                )
        if audio.endswith("|"):
            problems.append(f"{place}: name a file, as commands are not run")
        path, text = _locate(audio, folder), texts.get(name, "")
        found.append((Clip(place, name, path, text, "", "", ""), span))
    refuse(problems if listed else [f"{folder} lists no recording"])
    return found


def _locate(audio: str, folder: Path) -> str:
    """Kaldi's paths start at the working folder, and a corpus's at its root."""
    above = folder.absolute()
    paths = [root / audio for root in (Path.cwd(), above, *above.parents[:2])]
    return str(next(filter(os.path.isfile, paths), paths[0]))
