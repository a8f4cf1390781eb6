"""Writes tests/samples, on which the rows of tests/recipes/*.csv run.

It needs espeak-ng. The speech is synthetic, the scores are arbitrary, and the
models are tiny and random. Audio is Opus under the corpora's .wav names, to
keep it small.
"""

import io
import shutil
import subprocess

import soundfile
from running import write_rows
from tiny import ROOT, write_backbone, write_recognizer

from speechbrain_nocasa.audio import load_audio

FOLDER = ROOT / "tests/samples"
WORDS = {"bjoern": "bjørn", "takk": "takk", "baat": "båt", "klaer": "klær"}
SENTENCES = ["Bjørn tar båten", "Takk for klærne"]
VOICES = ["m1", "f2", "m3", "f4"]


def speak(text, voice, path):
    command = ["espeak-ng", "-v", f"nb+{voice}", "--stdout", text]
    wave = subprocess.run(command, capture_output=True, check=True).stdout
    samples = load_audio(soundfile.read(io.BytesIO(wave)))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000, "OPUS", format="OGG")


def write_nocasa(folder):
    tables = {"train": [], "test": [], "speakers": []}
    takes = [(voice, word) for voice in VOICES for word in WORDS]
    for number, (voice, word) in enumerate(takes):
        name = f"{number:04d}.wav"
        split = "test" if voice == VOICES[-1] else "train"
        speak(WORDS[word], voice, folder / split / name)
        score = {"Score": number % 5 + 1} if split == "train" else {}
        tables[split].append({"File Name": name, "Word": word, **score})
        tables["speakers"].append({"File Name": name, "Speaker": voice})
    for name, rows in tables.items():
        write_rows(folder / f"{name}.csv", rows)


def write_nbtale(folder):
    (folder / "Annotation").mkdir(parents=True)
    for module, group, voices in (1, 1, VOICES[:2]), (2, 13, VOICES[2:]):
        lines = ["#!TRANSCRIPTION!#"]
        for voice in voices:
            split = "x" if voice == VOICES[-1] else "t"
            speaker = f"p{module}_g{group:02d}_{voice}_1_{split}"
            for number, sentence in enumerate(SENTENCES, 1):
                name = f"part_{module}/group_{group:02d}/{speaker}-a000{number}"
                speak(sentence, voice, folder / f"{name}.wav")
                lines += [f'"{name}"', "0\t10\t<start>\t<start>"]
                for word in sentence.split():
                    lines += [f"10\t20\tt\t{word}", '20\t30\t""A:']
                lines.append(".")
        path = folder / f"Annotation/part_{module}.trans"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    shutil.rmtree(FOLDER)
    write_nocasa(FOLDER / "NOCASA")
    write_nbtale(FOLDER / "NBTale")
    backbone = write_backbone(FOLDER / "backbone", "norwegian")
    write_recognizer(FOLDER / "recognizer", backbone, SENTENCES)
