"""Checks and splits a corpus of recordings, whatever its layout."""

import hashlib
import logging
import os
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..audio import SAMPLE_RATE
from ..errors import InputError
from ..intake import REASONS, Screening
from ..scale import Scale
from ..storage.files import read_json, write_json
from .clips import Clip
from .tables import refuse

logger = logging.getLogger(__name__)

SPLITS = "train", "dev", "test"
MANIFEST = "manifest.json"

_TWO_SCORES = "training needs usable clips of two different scores"


def write_manifest(
    clips: Sequence[Clip],
    save_folder: Path,
    intake: Screening,
    scale: Scale | None,
    dev_share: float,
    seed: int,
    find_speakers: Callable[[Sequence[str]], list[str]] | None = None,
) -> None:
    """Check every clip, set dev speakers aside, and write the manifest.

    Mistakes in the table are raised together, as one `InputError`. Recordings
    that cannot be used are logged, and marked so that training skips them.

    Arguments
    ---------
    clips : sequence of Clip
        As the corpus lists them.
    save_folder : pathlib.Path
        Where the manifest goes.
    intake : Screening
        Decides what is usable.
    scale : Scale or None
        The scores that are allowed, if the corpus is rated.
    dev_share : float
        The share of training speakers to set aside if no clip is "dev".
    seed : int
        Chooses those speakers.
    find_speakers : callable or None
        Names the speaker of each training recording, if the corpus does not.
    """
    if not 0 <= dev_share < 1:
        raise InputError(f"dev_share must be in [0, 1), not {dev_share}")
    mistakes = _mistakes(clips, intake, scale)
    checked, unusable = [], []
    for index, clip in enumerate(tqdm(clips, "Checking recordings")):
        if not mistakes[index]:
            clip, fault = _listen(clip, intake)
            rank = scale.rank(clip.score) if scale and clip.score else None
            checked.append(replace(clip, rank=rank))
            if fault:
                unusable.append(f"{clip.place}: {fault}")

    problems = [
        f"{clip.place}: {mistake}"
        for clip, found in zip(clips, mistakes, strict=True)
        for mistake in found
    ]
    training = _training(checked)
    if not problems and not training:
        problems = ["there is no usable training clip"]
    elif not problems and scale and len({c.rank for c in training}) < 2:
        problems = [f"{_TWO_SCORES}, and {_lacking_levels(training, scale)}"]
    if problems:
        refuse(problems + unusable)
    if unusable:
        heading = f"{len(unusable)} recording(s) cannot be used:"
        logger.warning("\n  ".join([heading, *unusable]))

    if dev_share and not any(clip.split == "dev" for clip in checked):
        if find_speakers and not any(clip.speaker for clip in training):
            names = find_speakers([clip.audio for clip in training])
            found = dict(zip((c.id for c in training), names, strict=True))
            checked = [
                replace(clip, speaker=found.get(clip.id, clip.speaker))
                for clip in checked
            ]
        dev = choose_speakers(_training(checked), dev_share, seed)
        checked = [
            replace(clip, split="dev") if clip.speaker in dev else clip
            for clip in checked
        ]
    if scale:
        _check_levels(_training(checked), scale)
    write_json(save_folder / MANIFEST, [asdict(clip) for clip in checked])


def read_manifest(
    save_folder: Path, train_on_all: bool, kind: type[Clip] = Clip
) -> dict[str, list[Any]]:
    """Return the clips of each split; `train_on_all` moves dev into train."""
    if not (save_folder / MANIFEST).is_file():
        raise InputError(f"{save_folder} is not prepared: set skip_prep False")
    splits: dict[str, list[Clip]] = {split: [] for split in SPLITS}
    for fields in read_json(save_folder / MANIFEST):
        clip = kind(**fields)
        merged = train_on_all and clip.split == "dev"
        splits["train" if merged else clip.split].append(clip)
    return splits


def _mistakes(
    clips: Sequence[Clip], intake: Screening, scale: Scale | None
) -> list[list[str]]:
    """Return what is wrong with each row."""
    by_id: dict[str, Clip] = {}
    by_audio: dict[str, Clip] = {}
    by_speaker: dict[str, Clip] = {}
    named = any(clip.speaker for clip in clips if clip.split != "test")
    # Taken first, so that a backbone that fails to load is no row's mistake.
    check_prompt = intake.check_prompt
    mistakes = []
    for clip in clips:
        found = clip.mistakes()
        if (first := by_id.setdefault(clip.id, clip)) is not clip:
            found.append(f"duplicate id {clip.id!r}, also in {first.place}")
        if not os.path.isfile(clip.audio):
            found.append(f"no such file: {clip.audio}")
        elif (
            first := by_audio.setdefault(clip.audio, clip)
        ).split != clip.split:
            found.append(f"the recording is in another split in {first.place}")
        if clip.split not in SPLITS:
            found.append(
                f"split {clip.split!r} is not one of {', '.join(SPLITS)}"
            )
        elif clip.speaker:
            first = by_speaker.setdefault(clip.speaker, clip)
            if first.split != clip.split:
                found.append(
                    f"speaker {clip.speaker!r} is in {clip.split} here and in "
                    f"{first.split} in {first.place}: splits must not share one"
                )
        elif named and clip.split != "test" and not clip.mistakes():
            found.append("no speaker, though other rows name theirs")
        try:
            check_prompt(clip.text)
        except InputError as error:
            found.append(str(error))
        try:
            if scale and (clip.score or clip.split != "test"):
                scale.rank(clip.score)
        except InputError as error:
            found.append(str(error))
        mistakes.append(found)
    return mistakes


def _listen(clip: Clip, intake: Screening) -> tuple[Clip, str]:
    """Return the clip with its status, and its fault in words, if any."""
    try:
        samples = intake.load(clip.audio)
    except InputError as error:
        return replace(clip, status="error"), str(error)
    status = intake.screen(samples, clip.text)
    digest = hashlib.sha256(samples.tobytes()).hexdigest()[:16]
    fault = "" if status == "ok" else f"{clip.audio}: {REASONS[status]}"
    seconds = len(samples) / SAMPLE_RATE
    return replace(clip, status=status, digest=digest, seconds=seconds), fault


def _training(clips: Sequence[Clip]) -> list[Clip]:
    return [c for c in clips if c.split == "train" and c.status == "ok"]


def _check_levels(training: Sequence[Clip], scale: Scale) -> None:
    """Check what is left to learn from, once dev speakers are set aside."""
    count = len({clip.rank for clip in training})
    lacking = _lacking_levels(training, scale)
    if count < 2:
        raise InputError(
            f"{_TWO_SCORES}, but once the dev speakers are set aside "
            f"{lacking}. Add speakers, or train on all with --dev_share 0."
        )
    if count < len(scale):
        logger.warning(f"The model cannot learn every level: {lacking}.")


def _lacking_levels(training: Sequence[Clip], scale: Scale) -> str:
    ranks = {clip.rank for clip in training}
    levels = [str(v) for i, v in enumerate(scale.levels) if i not in ranks]
    return f"no training clip has the score {' or '.join(levels)}"


def choose_speakers(
    training: Sequence[Clip], share: float, seed: int
) -> set[str]:
    """Draw a share of the speakers to hold out, leaving at least one."""
    speakers = sorted({clip.speaker for clip in training})
    if len(speakers) < 2:
        logger.warning(
            "There is no dev set, because that needs two named speakers: a "
            "random split would put each voice on both sides. Training uses "
            "every clip and keeps the last epoch."
        )
        return set()
    count = min(max(round(share * len(speakers)), 1), len(speakers) - 1)
    return set(random.Random(seed).sample(speakers, count))


def speaker_folds(
    clips: Sequence[Clip], folds: int, seed: int
) -> list[set[str]]:
    """Deal the named speakers into `folds` sets."""
    speakers = sorted({clip.speaker for clip in clips} - {""})
    if folds and not (isinstance(folds, int) and 2 <= folds <= len(speakers)):
        raise InputError(
            f"folds must be 0, or from 2 to the {len(speakers)} training "
            "speakers that are named"
        )
    random.Random(seed).shuffle(speakers)
    return [set(speakers[fold::folds]) for fold in range(folds)]
