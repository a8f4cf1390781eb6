"""Reads the read speech of NB Tale (Språkbanken sbr-31): modules 1 and 2."""

import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from speechbrain_nocasa.corpus import Clip
from speechbrain_nocasa.corpus.tables import refuse
from speechbrain_nocasa.errors import InputError

logger = logging.getLogger(__name__)

MICROPHONES = "sennheiser", "shure"
SPLITS = {"_t": "train", "_x": "test"}
# Swedish spellings of Norwegian sounds, and apostrophes, which are silent.
RESPELLINGS = str.maketrans("äö", "æø", "'’`´")


def read_nbtale(
    data_folder: Path, microphone: str, modules: Sequence[int]
) -> list[Clip]:
    """List the utterances in the official split, and log those left out.

    Arguments
    ---------
    data_folder : pathlib.Path
        Where the archives were unpacked, in place or into a folder each.
    microphone : str
        Whose folders to read, if each archive has its own.
    modules : sequence of int
        1 (native speakers), 2 (learners), or both.
    """
    if microphone not in MICROPHONES:
        raise InputError(f"microphone must be {' or '.join(MICROPHONES)}")
    if not modules or any(module not in (1, 2) for module in modules):
        raise InputError("corpus_modules must be [1], [2] or [1, 2]")
    clips, left_out = [], []
    for module in sorted(set(modules)):
        annotation = _find_annotation(data_folder, module)
        audio_folder = _find_audio(data_folder, microphone, module)
        for name, words in read_annotation(annotation).items():
            utterance = PurePosixPath(name).name
            speaker = utterance.partition("-")[0]
            clip = Clip(
                f"{annotation.name}, {utterance}",
                id=utterance,
                audio=str(audio_folder / f"{name}.wav"),
                text=normalize(" ".join(words)),
                score="",
                speaker=speaker,
                split=SPLITS.get(speaker[-2:], ""),
            )
            if reason := _reason_to_leave_out(clip):
                left_out.append(f"{clip.place}: {reason}")
            else:
                clips.append(clip)
    if not clips:
        refuse(left_out or ["the annotations list no utterance"])
    if left_out:
        heading = f"{len(left_out)} utterance(s) are left out:"
        logger.warning("\n  ".join([heading, *left_out]))
    return clips


def read_annotation(path: Path) -> dict[str, list[str]]:
    """Return the words of each utterance in a .trans file, by its name."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text") from error
    utterances: dict[str, list[str]] = {}
    words, problems = None, []
    for number, line in enumerate(map(str.strip, lines), 1):
        # Not the csv module: phones contain quotation marks.
        fields = line.split("\t")
        if name := re.fullmatch(r'"([^\t"]+)"', line):
            if name[1] in utterances:
                problems.append(f"{path.name} line {number}: a repeated name")
            words = utterances[name[1]] = []
        elif line == ".":
            words = None
        elif words is not None and len(fields) >= 3:
            words += re.sub(r"<[^>]*>", " ", " ".join(fields[3:])).split()
        elif line and not line.startswith("#"):
            problems.append(f"{path.name} line {number}: not an annotation")
    refuse(problems)
    return utterances


def normalize(text: str) -> str:
    """Return lower-case words, with no accent but those of æ, ø and å."""
    text = unicodedata.normalize("NFC", text.lower()).translate(RESPELLINGS)
    plain = "".join(
        letter if letter == "å" else unicodedata.normalize("NFD", letter)[0]
        for letter in text
    )
    return " ".join(re.sub(r'[-_.,:;!?"]', " ", plain).split())


def _reason_to_leave_out(clip: Clip) -> str:
    if not clip.split:
        return "its speaker ends in neither _t (train) nor _x (test)"
    if not clip.text.replace(" ", "").isalpha():
        return f"{clip.text!r} is not written in letters alone"
    if not os.path.isfile(clip.audio):
        return f"no such file: {clip.audio}"
    return ""


def _find_annotation(data_folder: Path, module: int) -> Path:
    name = f"part_{module}.trans"
    for folder in "Annotation", "Annotation/Annotation":
        if (data_folder / folder / name).is_file():
            return data_folder / folder / name
    raise InputError(
        f"NB Tale is not in {data_folder}, which has no Annotation/{name}. "
        "Download it from Språkbanken (resource sbr-31) and pass its folder "
        "as --data_folder, or give your own --table."
    )


def _find_audio(data_folder: Path, microphone: str, module: int) -> Path:
    archive, part = f"{microphone}_{module}", f"part_{module}"
    if (data_folder / archive / part).is_dir():
        return data_folder.resolve() / archive
    if not (data_folder / part).is_dir():
        raise InputError(
            f"{data_folder} has neither {archive}/{part} nor {part}: unpack "
            f"{archive}.tar.gz there"
        )
    logger.info(f"{part} was unpacked in place, so its microphone is unknown")
    return data_folder.resolve()
