#!/usr/bin/env python3
"""Write a synthetic school in Malay and Tamil, to try the recipe on.

python make_synthetic.py school

It needs espeak-ng. A rule, not a listener, ties each rating to the pace, pauses
and repeats, so results on it say nothing about children.
"""

import argparse
import random
import subprocess
from pathlib import Path

from speechbrain_nocasa.corpus.tables import write_table

SENTENCES = {
    "ms": {
        "reading": [
            "Saya suka membaca buku cerita",
            "Ibu memasak nasi di dapur",
            "Adik bermain bola di padang",
        ],
        "picture": [
            "Ada seekor kucing di atas meja",
            "Kanak-kanak itu sedang makan buah",
        ],
    },
    "ta": {
        "reading": [
            "நான் தினமும் பள்ளிக்குச் செல்கிறேன்",
            "அம்மா எனக்குப் பால் கொடுத்தார்",
            "சிறிய பூனை மரத்தில் ஏறியது",
        ],
        "picture": [
            "ஒரு நாய் வேகமாக ஓடுகிறது",
            "அவர்கள் பூங்காவில் பந்து விளையாடுகிறார்கள்",
        ],
    },
}
VOICES = "m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4", "m6", "f5"
# By rating: words a minute, and each word's chance of a pause and of a repeat.
HABITS = {
    1: (100, 0.8, 0.3),
    2: (115, 0.6, 0.2),
    3: (140, 0.3, 0.0),
    4: (175, 0.0, 0.0),
}
RATINGS = [1, 2, 3, 3, 4, 4] * 2


def speak(text: str, rating: int, voice: str, path: Path) -> str:
    """Write a take of the text, and return what it says."""
    draw = random.Random(path.name)
    pace, pause_chance, repeat_chance = HABITS[rating]
    words = []
    for word in text.split():
        words += [word] * (1 + (draw.random() < repeat_chance))
    markup = words[0]
    for word in words[1:]:
        if draw.random() < pause_chance:
            markup += f' <break time="{draw.randint(300, 700)}ms"/>'
        markup += f" {word}"
    speed = str(pace + draw.randint(-12, 12))
    subprocess.run(
        ["espeak-ng", "-m", "-v", voice, "-s", speed, "-w", str(path), markup],
        check=True,
    )
    return " ".join(words)


def main(folder: Path) -> None:
    (folder / "audio").mkdir(parents=True)
    rows = []
    for language, tasks in SENTENCES.items():
        texts = [(task, text) for task in tasks for text in tasks[task]]
        for first, voice in enumerate(VOICES):
            for take, rating in enumerate(RATINGS):
                task, text = texts[(first + take) % len(texts)]
                audio = f"audio/{language}-{voice}-{take:02d}.wav"
                said = speak(
                    text, rating, f"{language}+{voice}", folder / audio
                )
                rows.append(
                    {
                        "audio": audio,
                        "transcript": said,
                        "prompt": text if task == "reading" else "",
                        "speaker": voice,
                        "task": task,
                        "language": language,
                        "rating": rating,
                    }
                )
    write_table(folder / "table.csv", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    main(parser.parse_args().folder)
