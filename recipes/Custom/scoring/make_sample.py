#!/usr/bin/env python3
"""Write the synthetic sample: eSpeak NG voices reading with planted errors.

No person speaks in it or rated it. Every prompt has four words, and a clip's
score is 5 minus the number of words that the voice was made to misread.
Needs the `espeak-ng` program.

    python make_sample.py [FOLDER]
"""

import csv
import random
import subprocess
import sys
from pathlib import Path

import av

from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio

# Each prompt, with a misreading of each of its words.
READINGS = {
    "the big red bus": "zoo peg lid pass",
    "she likes green tea": "sigh looks grown key",
    "my dog can swim": "knee duck gun slam",
    "we saw three ships": "view show free sips",
    "open the small box": "happen day smell pigs",
    "birds sing at night": "boards thin it light",
    "he found five coins": "who fond wife cones",
    "pass me that cup": "boss knee sat keep",
    "rain fell all day": "line fill ill tie",
    "this fish looks good": "these fuss likes cod",
    "take your blue coat": "deck year glow goat",
    "cats drink cold milk": "cuts drank gold mask",
    "look at those stars": "lake it toes stores",
    "they play with sand": "say pray wish send",
    "I want some bread": "oh went same plead",
}
# Whole voices are held out for the test, and training sets dev voices aside.
# British English is "en": under the name "en-gb", every variant sounds alike.
VOICES = {
    "train": [
        "en-us+m1",
        "en-us+m3",
        "en-us+m7",
        "en-us+f2",
        "en-us+f4",
        "en+m2",
        "en+m6",
        "en+f3",
        "en-gb-x-rp+m4",
        "en-gb-x-rp+f5",
    ],
    "test": ["en-us+m2", "en+f2"],
}
CLIPS_PER_VOICE = 30


def speak(text: str, voice: str, speed: int, path: Path) -> None:
    """Write `text` to `path` as Opus."""
    command = [
        "espeak-ng",
        "--stdout",
        "-z",
        "-v",
        voice,
        "-s",
        str(speed),
        text,
    ]
    samples = load_audio(subprocess.check_output(command))
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(path, "w", options={"fflags": "+bitexact"}) as file:
        stream = file.add_stream("libopus", SAMPLE_RATE, layout="mono")
        stream.bit_rate = 20000
        file.mux(stream.encode(frame) + stream.encode(None))


def main(folder: Path) -> None:
    chance = random.Random(0)
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    rows = [["audio", "text", "score", "speaker", "split", "said"]]
    for split, voices in VOICES.items():
        for voice in voices:
            prompts = list(READINGS) * (CLIPS_PER_VOICE // len(READINGS))
            chance.shuffle(prompts)
            for index, prompt in enumerate(prompts):
                words, errors = prompt.split(), index % 5
                for position in chance.sample(range(len(words)), errors):
                    words[position] = READINGS[prompt].split()[position]
                said, name = " ".join(words), f"audio/{len(rows):03d}.opus"
                speak(said, voice, chance.randint(160, 190), folder / name)
                rows.append([name, prompt, str(5 - errors), voice, split, said])
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    default = Path(__file__).parent / "sample"
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else default)
