#!/usr/bin/env python3
"""Cut single rated words out of speechocean762.

python make_word_corpus.py /path/to/speechocean762 words

The folder is laid out like NOCASA's, with the labels and the speakers that the
challenge withholds. Its table.csv lists the same words for the Custom recipe.
"""

import argparse
import random
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import welch

from speechbrain_nocasa.audio import SAMPLE_RATE, encode_audio, load_audio
from speechbrain_nocasa.corpus.speechocean762 import read_sentences
from speechbrain_nocasa.errors import InputError, exit_on_input_error
from speechbrain_nocasa.storage.files import replacing

SEGMENTS = Path(__file__).with_name("word_segments.csv")
# The challenge's clips last this long, and are mostly not the word.
CLIP_SECONDS = 5, 8
QUIET_SAMPLES = SAMPLE_RATE // 5


def main(args: argparse.Namespace) -> None:
    if args.out.exists():
        raise InputError(f"{args.out} already exists: choose another name")
    sentences = {s.id: s for s in read_sentences(args.corpus)}
    words = pd.read_csv(SEGMENTS, dtype=str, keep_default_na=False)
    if not {*words.utterance} <= sentences.keys():
        raise InputError(f"{args.corpus} lacks sentences of {SEGMENTS.name}")
    order = [*words.index]
    random.Random(0).shuffle(order)  # A file's name must not tell its speaker.
    words["name"] = pd.Series([f"{n:04}.wav" for n in words.index], order)
    words["audio"] = words.split + "/" + words.name
    words["group"] = [sentences[name].group for name in words.utterance]
    if args.per_level:
        words = words.loc[order].groupby(["split", "score"])
        words = words.head(args.per_level).sort_index()

    decode, draw = lru_cache(1)(load_audio), np.random.default_rng(0)
    with replacing(args.out) as folder:
        for word in words.to_dict("records"):
            sentence = decode(sentences[word["utterance"]].audio)
            start, end = (
                round(float(word[edge]) * SAMPLE_RATE)
                for edge in ("start", "end")
            )
            samples = sentence[start:end]
            if args.room_tone:
                samples = in_room_tone(samples, sentence, draw)
            path = folder / word["audio"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                encode_audio(samples.clip(-1, 1), "wav", "pcm_s16le")
            )
        write_tables(words.sort_values("name"), folder)
    print(f"Wrote {len(words):,} words to {args.out}")


def in_room_tone(
    word: np.ndarray, sentence: np.ndarray, draw: np.random.Generator
) -> np.ndarray:
    """Put a word anywhere in noise like its sentence's quietest moment."""
    count = len(sentence) // QUIET_SAMPLES
    moments = sentence[: count * QUIET_SAMPLES].reshape(count, -1)
    moments = moments[moments.std(1) > 1e-5]  # Not the padding of a recorder.
    quiet = moments[moments.std(1).argmin()]
    size = round(draw.uniform(*CLIP_SECONDS) * SAMPLE_RATE)
    gains = np.interp(np.fft.rfftfreq(size), *welch(quiet)) ** 0.5
    clip = np.fft.irfft(np.fft.rfft(draw.normal(size=size)) * gains, size)
    clip *= quiet.std() / clip.std()
    start = draw.integers(size - len(word))
    clip[start : start + len(word)] = word
    return clip.astype(np.float32)


def write_tables(words: pd.DataFrame, folder: Path) -> None:
    own = words.rename(columns={"word": "text"})
    columns = ["audio", "text", "score", "speaker", "split", "group"]
    own[columns].to_csv(folder / "table.csv", index=False)
    named = words.rename(columns=str.title).rename(
        columns={"Name": "File Name"}
    )
    train, test = (named[named.Split == split] for split in ("train", "test"))
    for name, rows, columns in (
        ("train", train, ["Word", "Score"]),
        ("test", test, ["Word"]),
        ("test_labels", test, ["Word", "Score"]),
        ("speakers", named, ["Speaker"]),
    ):
        rows[["File Name", *columns]].to_csv(
            folder / f"{name}.csv", index=False
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--room-tone",
        action="store_true",
        help="set each word in 5 to 8 s of its own recording's background",
    )
    parser.add_argument(
        "--per-level", type=int, help="keep this many of each score in a split"
    )
    with exit_on_input_error():
        main(parser.parse_args())
