"""Measure how fairly fluency counts the words of correct readings.

    python benchmarks/words_credited.py common_voice/ta common_voice/id \
        --whisper openai/whisper-small --cache transcripts.json

A folder is one of Common Voice's languages. With no --whisper, the shipped
models count the words. Mistakes are made in the prompt, never in the speech.
"""

import argparse
import csv
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from speechbrain_nocasa import FluencyScorer
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.fluency.miscues import transcript_miscues
from speechbrain_nocasa.fluency.transcription import transcribe
from speechbrain_nocasa.lobes.whisper import Whisper
from speechbrain_nocasa.models.whisper_source import WhisperSource
from speechbrain_nocasa.storage.files import read_json, write_json
from speechbrain_nocasa.text.languages import Language
from speechbrain_nocasa.text.sounds import sound_out
from speechbrain_nocasa.text.spelling import is_in_words

# Gives whether each word of a prompt is credited to a recording.
Judge = Callable[[Path, str], list[bool]]
HEADER = """\
| Language | Clips | Words | Credited | Replaced word found \
| Unread word found | Another sentence credited |
|---|--:|--:|--:|--:|--:|--:|"""


def read_sentences(folder: Path, most: int) -> dict[Path, str]:
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        rows = [*csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    return {
        folder / "clips" / row["path"]: row["sentence"]
        for row in rows[:most]
        if is_in_words(row["sentence"])
    }


def whisper_judge(
    name: str, language: Language, clips: Sequence[Path], cache: Path | None
) -> Judge:
    kept = read_json(cache) if cache and cache.exists() else {}
    texts = kept.setdefault(name, {})
    if new := [clip for clip in clips if clip.name not in texts]:
        whisper = Whisper(WhisperSource(name, language)).eval()
        heard = transcribe(whisper, [*map(load_audio, new)])
        texts.update(zip([clip.name for clip in new], heard, strict=True))
        if cache:
            write_json(cache, kept)

    def judge(clip: Path, prompt: str) -> list[bool]:
        text = texts[clip.name] or ""
        words = transcript_miscues(prompt, text, language.ipa_code).words
        return [word.verdict == "correct" for word in words]

    return judge


def shipped_judge(language: Language) -> Judge:
    scorer = FluencyScorer.from_pretrained(language=language.name)

    def judge(clip: Path, prompt: str) -> list[bool]:
        [result] = scorer.score_batch([clip], [prompt])
        credited = [word.verdict == "correct" for word in result.words or ()]
        return credited or [False] * len(prompt.split())

    return judge


def tally(
    judge: Judge, sentences: dict[Path, str], repeats: int
) -> dict[str, list[bool]]:
    """Return each trial's outcome, in the order of the table's columns."""
    draw = random.Random(0)
    texts = {
        clip: [word.text for word in sound_out(sentence, None)]
        for clip, sentence in sentences.items()
    }
    every_word = sorted({w.lower() for words in texts.values() for w in words})
    found: dict[str, list[bool]] = defaultdict(list)
    for clip, words in texts.items():
        found["credited"] += judge(clip, " ".join(words))
        own = {word.lower() for word in words}
        others = [word for word in every_word if word not in own]
        for _ in range(repeats):
            at = draw.randrange(len(words))
            gaps = np.array([abs(len(w) - len(words[at])) for w in others])
            like = others[draw.choice(np.flatnonzero(gaps <= gaps.min() + 1))]
            for trial, rest in ("replaced", at + 1), ("unread", at):
                prompt = " ".join([*words[:at], like, *words[rest:]])
                found[trial].append(not judge(clip, prompt)[at])
            other = draw.choice([t for t in texts.values() if t != words])
            found["another"] += judge(clip, " ".join(other))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--whisper", help="a Whisper model")
    parser.add_argument("--cache", type=Path, help="keeps its transcripts")
    parser.add_argument("--ipa-code", help="Epitran's, for another language")
    parser.add_argument("--clips", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5, help="of each trial")
    args = parser.parse_args()
    print(HEADER)
    for folder in args.folders:
        language = Language.named(folder.name, ipa_code=args.ipa_code)
        sentences = read_sentences(folder, args.clips)
        judge = (
            whisper_judge(args.whisper, language, [*sentences], args.cache)
            if args.whisper
            else shipped_judge(language)
        )
        found = tally(judge, sentences, args.repeats)
        shares = " | ".join(f"{np.mean(own):.1%}" for own in found.values())
        counts = f"{len(sentences)} | {len(found['credited'])}"
        print(f"| {language.name} | {counts} | {shares} |", flush=True)
