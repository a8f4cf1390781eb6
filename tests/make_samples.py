"""Writes tests/samples, on which the rows of tests/recipes/*.csv run.

It needs espeak-ng. The speech is synthetic, the scores are arbitrary, and the
models are tiny and random, so a fixed text stands in for what Whisper heard.
Audio is Opus, also under the corpora's .wav names, to keep it small.
"""

import io
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import soundfile
from running import read_json, run_row, train, write_rows
from tiny import ROOT, write_backbone, write_recognizer
from tiny_whisper import hearing, write_whisper

from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.storage.files import write_json

FOLDER = ROOT / "tests/samples"
WORDS = {"bjoern": "bjørn", "takk": "takk", "baat": "båt", "klaer": "klær"}
SENTENCES = ["Bjørn tar båten", "Takk for klærne"]
ENGLISH = {
    "WE CALL IT BEAR": ["W IY0", "K AO0 L", "IH0 T", "B EH0 R"],
    "IT IS NOT FOR YOU": ["IH0 T", "IH0 Z", "N AH0 T", "F AO0", "Y UW0"],
}
SCHOOL_COLUMNS = "audio", "transcript", "prompt", "speaker", "rating"
COMMON_VOICE = {
    "es": ["La casa es blanca.", '"Vamos, dijo ella', "Tengo 2 gatos"],
    "tr": ["Bu bir kitap mı?", "Evde kedi var."],
}
VOICES = ["m1", "f2", "m3", "f4"]


def speak(text, voice, path, language="nb"):
    command = ["espeak-ng", "-v", f"{language}+{voice}", "--stdout", text]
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


def write_school(folder):
    rows = []
    for voice in VOICES:
        for rating, text in (2, "Saya suka buku"), (4, "Ibu masak nasi"):
            name = f"{voice}-{rating}.opus"
            speak(text, voice, folder / name, "ms")
            fields = name, text, text, voice, rating
            rows.append(dict(zip(SCHOOL_COLUMNS, fields, strict=True)))
    return write_rows(folder / "table.csv", rows)


def write_speechocean762(folder):
    """The official layout, in which an expert's phones are one string."""
    scores, details = {}, {}
    for number, voice in enumerate(VOICES):
        split = folder / ("test" if voice == VOICES[-1] else "train")
        split.mkdir(parents=True, exist_ok=True)
        speaker = f"{number + 1:04d}"
        lines = {"spk2age": [f"{speaker}\t{8 + 6 * number}"]}
        for take, (text, phones) in enumerate(ENGLISH.items()):
            name, mark = f"0{speaker}000{take}", 4 + number + 2 * take
            audio = f"WAVE/SPEAKER{speaker}/{name}.WAV"
            speak(text.lower(), voice, folder / audio, "en-us")
            lines.setdefault("wav.scp", []).append(f"{name}\t{audio}")
            lines.setdefault("utt2spk", []).append(f"{name} {speaker}")
            scores[name], details[name] = rate(text, phones, mark)
        for name, own in lines.items():
            with (split / name).open("a") as file:
                file.write("\n".join(own) + "\n")
    (folder / "resource").mkdir()
    for name, rated in ("scores", scores), ("scores-detail", details):
        (folder / f"resource/{name}.json").write_text(json.dumps(rated))


def rate(text, phones, mark):
    names = "accuracy", "fluency", "prosodic", "total"
    agreed = dict.fromkeys(names, mark) | {"text": text, "words": []}
    apart = dict.fromkeys(names, [mark - 1, mark, mark + 1]) | {"words": []}
    for place, word in enumerate(text.split()):
        first, *rest = phones[place].split()
        is_wrong = (mark + place) % 3 == 0
        own = {"accuracy": 3 if is_wrong else 10, "stress": 10, "total": mark}
        agreed["words"].append(
            own
            | {"text": word, "phones": phones[place]}
            | {"phones-accuracy": [1 / 3 if is_wrong else 2, *[2] * len(rest)]}
        )
        marked = ["({})", "({})", "{{{}}} [L]"] if is_wrong else ["{}"] * 3
        apart["words"].append(
            {name: [value, value, value - 1] for name, value in own.items()}
            | {"phones": [" ".join([m.format(first), *rest]) for m in marked]}
        )
    return agreed, apart


def write_whisper_run(folder, table):
    """Keep what the raters need, with paths from the repository root."""
    with tempfile.TemporaryDirectory() as scratch, hearing("saya suka nasi"):
        run = train(
            "MalayTamil",
            "whisper",
            table=table,
            whisper=write_whisper(Path(scratch, "tiny")),
            output_folder=Path(scratch, "run"),
            number_of_epochs=1,
        )
        shutil.copytree(run / "model", folder / "model")
        heard = read_json(run / "heard.json")
    for utterances in heard["splits"].values():
        for utterance in utterances:
            path = Path(utterance["audio"])
            utterance["audio"] = path.relative_to(ROOT).as_posix()
    write_json(folder / "heard.json", heard)


def write_fluent(folder):
    for speaker, voice in enumerate(VOICES[:3], 1):
        chapter = folder / f"LibriSpeech/dev-clean/{speaker}/7"
        lines = {f"{speaker}-7-{n:04d}": text for n, text in enumerate(ENGLISH)}
        for name, text in lines.items():
            speak(text.lower(), voice, chapter / f"{name}.flac", "en-us")
        (chapter / f"{speaker}-7.trans.txt").write_text(
            "".join(f"{name} {text}\n" for name, text in lines.items())
        )
    for code, sentences in COMMON_VOICE.items():
        rows = ["client_id\tpath\tsentence\tup_votes"]
        for number, text in enumerate(sentences):
            name = f"common_voice_{code}_{number}.mp3"
            path = folder / "common_voice" / code / "clips" / name
            speak(text, VOICES[number], path, code)
            rows.append(f"{VOICES[number]}\t{name}\t{text}\t2")
        table = folder / "common_voice" / code / "validated.tsv"
        table.write_text("\n".join(rows) + "\n", encoding="utf-8")


def write_fluent_run(folder):
    """Keep what the English model's recipe needs."""
    run = run_row(
        "Fluent/english", folder, degraded_copies=0, childlike_copies=0
    )
    for path in run.iterdir():
        if path.name not in ("model", "held_out.csv"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


if __name__ == "__main__":
    shutil.rmtree(FOLDER)
    write_nocasa(FOLDER / "NOCASA")
    write_nbtale(FOLDER / "NBTale")
    write_speechocean762(FOLDER / "speechocean762")
    backbone = write_backbone(FOLDER / "backbone", "norwegian")
    write_recognizer(FOLDER / "recognizer", backbone, SENTENCES)
    write_whisper_run(FOLDER / "whisper_run", write_school(FOLDER / "school"))
    write_fluent(FOLDER / "Fluent")
    write_fluent_run(FOLDER / "fluent_run")
