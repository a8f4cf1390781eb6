"""Reads a user's table of rated recordings."""

import os
from pathlib import Path

from speechbrain_nocasa.corpus import Clip, write_manifest
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.scale import Scale
from speechbrain_nocasa.tables import read_table

SPLIT_NAMES = {"": "train", "valid": "dev", "validation": "dev"}


def prepare_custom(
    table: Path,
    save_folder: Path,
    intake: Intake,
    scale: Scale,
    dev_share: float,
    seed: int,
) -> None:
    """Check the table and write its manifest.

    Arguments
    ---------
    table : pathlib.Path
        Has the columns audio, text and score, and optionally speaker, split
        and id. Audio paths are relative to it.
    save_folder, intake, scale, dev_share, seed
        As for `write_manifest`.
    """
    clips = []
    for row in read_table(
        table, ["audio", "text", "score"], ["speaker", "split", "id"]
    ):
        cells = row.cells
        audio = cells["audio"].replace("\\", "/")  # A table made on Windows.
        split = cells["split"].lower()
        clips.append(
            Clip(
                row.place,
                id=cells["id"] or audio,
                audio=os.path.abspath(table.parent / audio),
                text=cells["text"],
                score=cells["score"],
                # "Anna" and "anna" must not land on two sides of a split.
                speaker=cells["speaker"].casefold(),
                split=SPLIT_NAMES.get(split, split),
            )
        )
    write_manifest(clips, save_folder, intake, scale, dev_share, seed)
