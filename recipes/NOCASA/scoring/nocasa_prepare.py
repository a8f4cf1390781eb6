"""Reads the NOCASA 2025 challenge's files, and writes its submission."""

import csv
import re
from pathlib import Path

from speechbrain_nocasa.corpus import Clip, write_manifest
from speechbrain_nocasa.corpus.tables import read_table, refuse
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.evaluation.outcome import Outcome
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.scale import Scale
from speechbrain_nocasa.speakers import PseudoSpeakers
from speechbrain_nocasa.storage.files import find_file, replacing
from speechbrain_nocasa.text.vocabulary import Vocabulary

NAME = "File Name"
ASCII_SPELLINGS = {"oe": "ø", "ae": "æ", "aa": "å"}


def prepare_nocasa(
    data_folder: Path,
    save_folder: Path,
    intake: Intake,
    scale: Scale,
    restore_letters: bool,
    dev_share: float,
    seed: int,
    find_speakers: PseudoSpeakers,
) -> None:
    """Check the corpus and write its manifest.

    Arguments
    ---------
    data_folder : pathlib.Path
        Has train.csv, test.csv, train/ and test/. Speakers come from
        speakers.csv, or else from `find_speakers`. If it has test_labels.csv,
        test is evaluated.
    restore_letters : bool
        Whether oe, ae and aa become ø, æ and å, if the model has those.
    save_folder, intake, scale, dev_share, seed, find_speakers
        As for `write_manifest`.
    """
    if not (data_folder / "train.csv").is_file():
        raise InputError(
            f"the NOCASA corpus is not in {data_folder}, which has no "
            "train.csv. Sign the agreement at "
            "https://teflon.aalto.fi/nocasa-2025 to get it, then pass its "
            "folder as --data_folder."
        )
    tables = {
        "train": read_table(data_folder / "train.csv", [NAME, "Word", "Score"]),
        "test": read_table(data_folder / "test.csv", [NAME, "Word"]),
    }
    speakers = _by_name(data_folder / "speakers.csv", "Speaker")
    labels = _by_name(data_folder / "test_labels.csv", "Score")

    clips = []
    for split, rows in tables.items():
        for row in rows:
            name, word = row.cells[NAME], row.cells["Word"]
            if restore_letters:
                word = restore_spelling(word, intake.backbone.vocabulary)
            clips.append(
                Clip(
                    row.place,
                    id=name,
                    audio=find_file(data_folder / split / name),
                    text=word,
                    score=row.cells.get("Score", labels.get(name, "")),
                    speaker=speakers.get(name, ""),
                    split=split,
                )
            )
    write_manifest(
        clips, save_folder, intake, scale, dev_share, seed, find_speakers
    )


def restore_spelling(word: str, vocabulary: Vocabulary) -> str:
    """Undo the challenge's ASCII spelling, for letters that the model has."""
    for pair, letter in ASCII_SPELLINGS.items():
        if vocabulary.can_spell(letter):
            word = re.sub(pair, letter, word, flags=re.IGNORECASE)
    return word


def write_submission(folder: Path, outcome: Outcome) -> None:
    """Write the file that the challenge's server takes."""
    levels = outcome.levels_for_all()
    with (
        replacing(folder / "submission.csv") as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([(NAME, "predicted"), *levels.items()])


def _by_name(path: Path, column: str) -> dict[str, str]:
    """Read one column of an optional table."""
    values: dict[str, str] = {}
    problems = []
    for row in read_table(path, [NAME, column]) if path.exists() else []:
        name, value = row.cells[NAME], row.cells[column]
        if values.setdefault(name, value) != value:
            problems.append(f"{row.place}: {name} has another {column} above")
    refuse(problems)
    return values
