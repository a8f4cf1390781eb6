#!/usr/bin/env python3
"""Write a Common Voice language as a school's table, to try train.py on.

python make_common_voice.py /path/to/common_voice/ta table.csv

Nobody has rated these adults, so it is of no use to train_raters.py.
"""

import argparse
from pathlib import Path

from malaytamil_prepare import common_voice_rows

from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.errors import InputError, exit_on_input_error
from speechbrain_nocasa.text.spelling import is_in_words


def main(folder: Path, table: Path) -> None:
    if table.exists():
        raise InputError(f"{table} already exists: choose another name")
    rows = [
        {
            "audio": audio,
            "prompt": sentence,
            "transcript": sentence,
            "speaker": speaker,
            "rating": "",
        }
        for _, audio, sentence, speaker in common_voice_rows(
            folder / "validated.tsv"
        )
        if is_in_words(sentence)
    ]
    if not rows:
        raise InputError(f"{folder} has no sentence that is written in words")
    write_table(table, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has validated.tsv")
    parser.add_argument("table", type=Path, help="the CSV to write")
    with exit_on_input_error():
        main(**vars(parser.parse_args()))
