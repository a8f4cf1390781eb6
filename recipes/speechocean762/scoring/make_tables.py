#!/usr/bin/env python3
"""List speechocean762 as the tables that other recipes were measured on.

python make_tables.py /path/to/speechocean762 tables

sentences.csv has the well-read sentences, for the recogniser of recipes/NBTale.
fluency.csv has every sentence as a rated reading, for recipes/MalayTamil.
"""

import argparse
from pathlib import Path

import pandas as pd

from speechbrain_nocasa.corpus.speechocean762 import read_sentences, resplit
from speechbrain_nocasa.errors import InputError, exit_on_input_error
from speechbrain_nocasa.storage.files import replacing

SPEAKERS = Path(__file__).with_name("speakers.csv")
WELL_READ = 8
# The highest fluency of each level.
LEVELS = {"low": 5, "medium": 7, "high": 10}


def main(corpus: Path, out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} already exists: choose another name")
    sentences = resplit(read_sentences(corpus), SPEAKERS)
    table = pd.DataFrame(
        vars(s) | {n: s.ratings[n][0] for n in ("accuracy", "fluency")}
        for s in sentences
    )
    known = ["id", "audio", "speaker", "split"]
    # The corpus has no transcripts, so each prompt stands in for one.
    well_read = table.query(f"accuracy >= {WELL_READ} and split != 'test'")
    readings = table[[*known, "group"]].assign(
        prompt=table["text"],
        transcript=table["text"],
        rating=pd.cut(
            table["fluency"], [-1, *LEVELS.values()], labels=[*LEVELS]
        ),
    )
    with replacing(out) as folder:
        folder.mkdir()
        well_read[[*known, "text"]].to_csv(
            folder / "sentences.csv", index=False
        )
        readings.to_csv(folder / "fluency.csv", index=False)
    print(f"Wrote {len(well_read)} sentences and {len(readings)} readings")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    with exit_on_input_error():
        main(**vars(parser.parse_args()))
