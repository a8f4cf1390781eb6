#!/usr/bin/env python3
"""Speak English sentences with learners' mistakes in them, in Kokoro's voices.

Real speech says only real words, so a head that has heard nothing else learns
to expect them. Here some words have a wrong sound or a wrong stress, and the
table's `phones` column has what was said.

npm pack kokoro-js && tar xf kokoro-js-*.tgz    # the voices
python make_synthetic.py package/voices synthetic LibriSpeech/*/*/*/*.txt
"""

import argparse
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tqdm import trange

from speechbrain_nocasa.audio import encode_audio, resample
from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.storage.files import read_json
from speechbrain_nocasa.text.english import accents, confusions
from speechbrain_nocasa.text.english.arpabet import (
    IPA,
    Phones,
    is_vowel,
    unstressed,
)
from speechbrain_nocasa.text.english.lexicon import look_up

MODEL, RATE = "onnx-community/Kokoro-82M-v1.0-ONNX", 24000
SINGLE_WORDS, SOUND_MISTAKES, STRESS_MISTAKES = 0.15, 0.3, 0.35
# A stress drill has the most long words of this many phrases, and they tell
# little of their stress, so that a head must listen for it.
DRILL_PHRASES, DRILL_STRESS_MISTAKES = 12, 0.65
# Kokoro's symbols, where they are not the IPA's.
AMERICAN = IPA | {"AW": "W", "AY": "I", "EY": "A", "OW": "O", "OY": "Y"}
AMERICAN |= {"CH": "ʧ", "JH": "ʤ", "AH0": "ə", "ER": "ɜɹ", "ER0": "əɹ"}
BRITISH = AMERICAN | {"AE": "a", "OW": "Q", "AA": "ɑː", "AO": "ɔː"}
BRITISH |= {"IY1": "iː", "UW1": "uː", "ER": "ɜː", "ER0": "ə"}


class Kokoro:
    def __init__(self, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(
            hf_hub_download(MODEL, "onnx/model.onnx"), options
        )
        tokenizer = read_json(Path(hf_hub_download(MODEL, "tokenizer.json")))
        self.ids = tokenizer["model"]["vocab"]

    def __call__(self, symbols: str, voice: Path, speed: float) -> np.ndarray:
        styles = np.fromfile(voice, np.float32).reshape(-1, 1, 256)
        inputs = {
            "input_ids": np.array([[0, *map(self.ids.get, symbols), 0]]),
            "style": styles[len(symbols)],
            "speed": np.array([speed], np.float32),
        }
        return resample(self.session.run(None, inputs)[0].ravel(), RATE)


def read_lines(transcripts: Sequence[Path]) -> list[list[str]]:
    return [
        line.lower().split()[1:]
        for path in transcripts
        for line in path.read_text(encoding="utf-8").splitlines()
    ]


def draw_words(lines: Sequence[list[str]], draw: random.Random) -> list[str]:
    """Return a few words in a row, or one, that the dictionary has."""
    size = 1 if draw.random() < SINGLE_WORDS else draw.randint(5, 9)
    while True:
        line = draw.choice(lines)
        first = draw.randint(0, max(len(line) - size, 0))
        words = line[first : first + size]
        if all(map(look_up, words)) and not {*words} <= accents.WEAK_WORDS:
            return words


def long_words(words: Sequence[str]) -> int:
    return sum(sum(map(is_vowel, look_up(word)[0])) > 1 for word in words)


def pronounce(
    word: str, is_british: bool, stress_mistakes: float, draw: random.Random
) -> Phones:
    """Return a word's phones, at times with a mistake."""
    right = look_up(word)[0]
    if is_british:
        vowels = accents.british_vowels(word, " ".join(right))
        right = tuple(accents.without_r(vowels).split())
    if word in accents.WEAK_WORDS:
        return tuple(re.sub("[12]", "0", phone) for phone in right)
    if draw.random() < stress_mistakes and (
        moved := confusions.move_stress(right, draw)
    ):
        return moved
    [change] = draw.choices(
        [confusions.substitutions, confusions.deletions, confusions.insertions],
        [8, 1.3, 0.7],
    )
    accepted = {*map(unstressed, look_up(word))}
    wrong = [p for p in change(right) if unstressed(p) not in accepted]
    is_wrong = wrong and draw.random() < SOUND_MISTAKES
    return draw.choice(wrong) if is_wrong else right


def symbols_of(word: str, phones: Phones, is_british: bool) -> str:
    table = BRITISH if is_british else AMERICAN
    if is_british and not re.search("or|a[ulw]|ough|oo|oa|war", word):
        table = table | {"AO": "ɒ"}
    symbols = ""
    for place, phone in enumerate(phones):
        around = phones[max(place - 1, 0) : place + 2]
        is_flap = phone == "T" and len(around) == 3 and not is_british
        if is_flap and is_vowel(around[0]) and around[2].endswith("0"):
            symbols += "T"
        else:
            symbols += {"1": "ˈ", "2": "ˌ"}.get(phone[2:], "")
            symbols += table.get(phone) or table[phone[:2]]
    return symbols


def main(args: argparse.Namespace) -> None:
    lines = read_lines(args.transcripts)
    voices, speak = sorted(args.voices.glob("[ab]*.bin")), Kokoro(args.threads)
    args.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for number in trange(args.clips + args.stress_drills):
        draw, voice = random.Random(number), voices[number % len(voices)]
        is_british = voice.name.startswith("b")
        phrases, moved = 1, STRESS_MISTAKES
        if number >= args.clips:
            phrases, moved = DRILL_PHRASES, DRILL_STRESS_MISTAKES
        words = max(
            (draw_words(lines, draw) for _ in range(phrases)), key=long_words
        )
        said = [pronounce(word, is_british, moved, draw) for word in words]
        path = args.out / f"{number:05d}.flac"
        if not path.exists():
            symbols = " ".join(
                symbols_of(*pair, is_british)
                for pair in zip(words, said, strict=True)
            )
            samples = speak(symbols + ".", voice, draw.uniform(0.9, 1.15))
            path.write_bytes(encode_audio(samples, "flac", "flac"))
        rows.append(
            {
                "audio": path.name,
                "text": " ".join(words),
                "phones": " | ".join(map(" ".join, said)),
                "speaker": voice.stem,
            }
        )
    write_table(args.out / "table.csv", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, help="Kokoro's voice files")
    parser.add_argument("out", type=Path, help="a folder for the speech")
    parser.add_argument(
        "transcripts", type=Path, nargs="+", help="lines of an id and words"
    )
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--stress-drills", type=int, default=600)
    parser.add_argument("--threads", type=int, default=0)
    main(parser.parse_args())
