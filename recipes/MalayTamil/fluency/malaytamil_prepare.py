"""Reads a school's table, and the adult corpora that augment it."""

import csv
import logging
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from speechbrain_nocasa.corpus import (
    choose_speakers,
    clip_fields,
    write_manifest,
)
from speechbrain_nocasa.corpus.tables import read_table, refuse
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.fluency.intake import FluencyIntake
from speechbrain_nocasa.fluency.utterances import (
    PICTURE,
    RATINGS,
    Utterance,
    rating_cell,
    task_of,
)
from speechbrain_nocasa.text.languages import (
    Language,
    language_key,
    whisper_knows,
)

logger = logging.getLogger(__name__)

OPTIONAL = ["prompt", "task", "language", "split", "id", "group"]


def prepare_school(
    table: Path,
    save_folder: Path,
    intake: FluencyIntake,
    language: Language,
    dev_share: float,
    test_share: float,
    seed: int,
) -> None:
    """Check the table's rows in one language, split them, write the manifest.

    Arguments
    ---------
    table : pathlib.Path
        Has the columns audio, transcript, speaker and rating, and any of
        `OPTIONAL`. Audio paths are relative to it.
    language : Language
        Rows that name another are passed over.
    test_share : float
        The share of speakers to set aside if no row is "test".
    save_folder, intake, dev_share, seed
        As for `write_manifest`.
    """
    if not 0 <= test_share < 1:
        raise InputError(f"test_share must be in [0, 1), not {test_share}")
    wanted, utterances, problems = language_key(language.name), [], []
    required = ["audio", "transcript", "speaker", "rating"]
    for row in read_table(table, required, OPTIONAL):
        cells = row.cells
        spoken = language_key(cells["language"]) or wanted
        if spoken == wanted:
            task = task_of(cells["task"], cells["prompt"])
            utterances.append(
                Utterance(
                    **clip_fields(row, table),
                    # A picture's prompt is a question, not a text to be read.
                    text="" if task == PICTURE else cells["prompt"],
                    score=rating_cell(cells["rating"]),
                    transcript=cells["transcript"],
                    task=task,
                    group=cells["group"].lower(),
                )
            )
        elif not whisper_knows(spoken):
            problems.append(f"{row.place}: unknown language {spoken!r}")
    refuse(problems)
    if not utterances:
        raise InputError(f"{table} has no {language.name} row: set --language")

    if test_share and all(u.split != "test" for u in utterances):
        training = [u for u in utterances if u.split == "train"]
        test = choose_speakers(training, test_share, seed)
        utterances = [
            replace(u, split="test")
            if u.split == "train" and u.speaker in test
            else u
            for u in utterances
        ]
    scale = RATINGS if any(u.score for u in utterances) else None
    if scale is None:
        logger.warning("No row has a rating, so only Whisper can be trained")
    write_manifest(utterances, save_folder, intake, scale, dev_share, seed)


def prepare_adults(
    source: Path, save_folder: Path, intake: FluencyIntake, most: int, seed: int
) -> None:
    """Write a manifest of adult speech, all of it for training.

    Arguments
    ---------
    source : pathlib.Path
        A table with the columns audio and transcript; or a Common Voice
        language's folder, or one of its .tsv files; or OpenSLR 65's folder.
    most : int
        How many utterances to draw.
    save_folder, intake, seed
        As for `write_manifest`.
    """
    adults = [
        Utterance(
            place,
            audio,
            audio,
            "",
            "",
            "adult",
            "train",
            transcript=text,
            task=PICTURE,
        )
        for place, audio, text in _list_adults(source)
    ]
    # Public corpora have a few transcripts with digits, which nobody can mend.
    usable = list(
        {a.id: a for a in adults if a.transcript and not a.mistakes()}.values()
    )
    if left_out := len(adults) - len(usable):
        logger.warning(
            f"{left_out} adult utterance(s) are left out, for being repeated "
            "or not written in words"
        )
    drawn = random.Random(seed).sample(usable, max(min(most, len(usable)), 0))
    write_manifest(drawn, save_folder, intake, None, 0, seed)


def common_voice_rows(index: Path) -> Iterator[tuple[str, str, str, str]]:
    """Give the place, audio path, sentence and speaker of a .tsv's rows."""
    rows = _tab_rows(index)
    _, header = next(rows, ("", []))
    if not {"path", "sentence"} <= set(header):
        raise InputError(f"{index} lacks the columns path and sentence")
    clips = index.parent.resolve() / "clips"
    for place, cells in rows:
        row = defaultdict(str, zip(header, cells, strict=False))
        yield place, str(clips / row["path"]), row["sentence"], row["client_id"]


def _list_adults(source: Path) -> Iterator[tuple[str, str, str]]:
    """Give each utterance's place, audio path and transcript."""
    if (source / "validated.tsv").is_file():
        source = source / "validated.tsv"
    if source.is_dir():
        indexes = sorted(source.rglob("line_index*.tsv"))
        if not indexes:
            raise InputError(
                f"{source} has neither Common Voice's validated.tsv nor "
                "OpenSLR's line_index.tsv"
            )
        waves = {path.stem: path for path in source.resolve().rglob("*.wav")}
        for index in indexes:
            for place, (name, *text) in _tab_rows(index):
                # An index may also list an archive that was not unpacked.
                if name in waves:
                    yield place, str(waves[name]), " ".join(text)
    elif source.suffix == ".tsv" and (source.parent / "clips").is_dir():
        for place, audio, sentence, _ in common_voice_rows(source):
            yield place, audio, sentence
    else:
        for entry in read_table(source, ["audio", "transcript"]):
            audio = clip_fields(entry, source)["audio"]
            yield entry.place, str(audio), entry.cells["transcript"]


def _tab_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            # Their sentences have quotation marks, which quote nothing.
            reader = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            for number, cells in enumerate(reader, 1):
                if cells:
                    yield f"{path.name} row {number}", cells
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"cannot read {path}: {error}") from error
