"""Measure what a shipped model learns from 200 rated words, and from all.

python benchmarks/adapting.py WORDS [--language Malay] [--draw-to table.csv]

WORDS is from recipes/speechocean762/scoring/make_word_corpus.py. Its words are
English, so for Malay each is respelt as a Malay reader would sound it out.
"""

import argparse
import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from speechbrain_nocasa.brains.adaptation import Adaptation
from speechbrain_nocasa.corpus import (
    Clip,
    read_clips,
    read_manifest,
    speaker_folds,
    write_manifest,
)
from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.evaluation.outcome import Outcome
from speechbrain_nocasa.evaluation.table import markdown, report_cells
from speechbrain_nocasa.metrics import digits_of
from speechbrain_nocasa.models.adapted import base_folder, open_adaptable
from speechbrain_nocasa.scale import Scale
from speechbrain_nocasa.text.english.arpabet import ARPABET
from speechbrain_nocasa.text.english.reader import EnglishReader

SCALE, FEW, DRAWS = Scale([1, 2, 3, 4, 5]), 200, 10
SHOWN = "UAR", "accuracy", "MAE", "QWK"
RESPELLINGS = """
    AA=a AE=e AH=a AO=o AW=au AY=ai CH=c DH=d EH=e ER=er EY=ei HH=h IH=i IY=i
    JH=j OW=o OY=oi SH=sy TH=t UH=u UW=u ZH=sy
"""
IN_MALAY = dict(pair.split("=") for pair in RESPELLINGS.split())


def main(args: argparse.Namespace) -> None:
    clips = read_clips(args.words / "table.csv", rated=True)
    if args.draw_to:
        few = draw([clip for clip in clips if clip.split == "train"], 0)
        columns = "audio", "text", "score", "speaker", "split"
        rows = [{name: getattr(c, name) for name in columns} for c in few]
        return write_table(args.draw_to, rows)
    if args.language:
        clips = [replace(clip, text=respelt(clip.text)) for clip in clips]
    folder = base_folder(args.model, args.language)
    model = open_adaptable(folder, args.language, SCALE, "cpu")
    with tempfile.TemporaryDirectory() as save:
        write_manifest(clips, Path(save), model.intake, SCALE, 0, 0)
        splits = read_manifest(Path(save), False)
    settings = {"class_weights": True, "seed": 1234}
    adaptation = Adaptation(model, splits, settings, "cpu")
    train, test = splits["train"], splits["test"]

    def measure(*trials: tuple[Sequence[Clip], Sequence[Clip]]) -> dict:
        chances: dict = {}
        for fitted, held_out in trials:
            own = {"dev": [], "test": held_out}
            chances |= adaptation.predict(adaptation.fit(fitted), own)
        return Outcome(splits, chances, SCALE).metrics("test")

    def among_test(seed: int) -> dict:
        """As at a school, where the shipped model has heard no speaker."""
        return measure(
            *(
                (
                    draw([c for c in test if c.speaker not in fold], seed),
                    [c for c in test if c.speaker in fold],
                )
                for fold in speaker_folds(test, 5, seed)
            )
        )

    cells = report_cells(measure((train, test)))
    drawn = {
        f"{FEW} training words": [
            measure((draw(train, seed), test)) for seed in range(DRAWS)
        ],
        f"{FEW} words of the other test speakers": [
            *map(among_test, range(DRAWS))
        ],
    }
    print(
        markdown(
            [{"Fitted to": f"All {len(train):,} training words"} | cells]
            + [{"Fitted to": name} | spread(own) for name, own in drawn.items()]
        )
    )


def draw(clips: Sequence[Clip], seed: int) -> list[Clip]:
    return random.Random(seed).sample(clips, FEW)


def respelt(word: str) -> str:
    phones = ARPABET.decode(EnglishReader().read(word)[0].variants[0])
    return "".join(IN_MALAY.get(phone, phone.lower()) for phone in phones)


def spread(reports: Sequence[dict]) -> dict[str, str]:
    values = pd.DataFrame({n: r[n]["value"] for n in SHOWN} for r in reports)
    return {
        name[0].upper() + name[1:]: " ± ".join(
            f"{value:.{digits_of(name)}f}"
            for value in values[name].agg(["mean", "std"])
        )
        for name in SHOWN
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", type=Path)
    parser.add_argument("--model", help="by default the language's")
    parser.add_argument("--language", choices=["Malay"])
    parser.add_argument(
        "--draw-to",
        type=Path,
        help="only write the first draw as a table, to train on",
    )
    main(parser.parse_args())
