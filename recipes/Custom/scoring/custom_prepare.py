"""Reads a user's table of rated recordings."""

from pathlib import Path

from speechbrain_nocasa.corpus import read_clips, write_manifest
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.scale import Scale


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
        As for `read_clips`.
    save_folder, intake, scale, dev_share, seed
        As for `write_manifest`.
    """
    clips = read_clips(table, rated=True)
    write_manifest(clips, save_folder, intake, scale, dev_share, seed)
