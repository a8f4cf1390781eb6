"""Measure how the time and memory of scoring grow with a recording's length.

python benchmarks/passages.py RUN [--model M]

RUN is the output folder of the speechocean762 recipe. A passage is its test
sentences in a row, with every tenth left unread and every tenth read twice.
Each runs in a new process.
"""

import argparse
import multiprocessing
import resource
import time
from pathlib import Path

import numpy as np

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence


def measure(run: Path, model: str | None, seconds: int) -> None:
    sentences = read_manifest(run / "save", False, RatedSentence)["test"]
    takes: list[np.ndarray] = []
    words, times_read = [], []
    for number, sentence in enumerate(sentences):
        count = {4: 0, 9: 2}.get(number % 10, 1)
        take = load_audio(sentence.audio)
        length = len(take) * max(count, 1)
        if sum(map(len, takes)) + length > seconds * SAMPLE_RATE:
            continue
        takes += [take] * count
        words += sentence.text.split()
        times_read += [count] * len(sentence.text.split())
    samples = np.concatenate(takes)

    scorer = PronunciationScorer.from_pretrained(model)
    scorer.score(sentences[0].audio, sentences[0].text)
    start = time.perf_counter()
    result = scorer.score((samples, SAMPLE_RATE), " ".join(words))
    took = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # On Linux.
    size = f"{len(samples) / SAMPLE_RATE:.1f} s, {len(words)} words"
    print(f"{size}: {took:.1f} s, {peak:.2f} GB")
    found = np.array(
        [
            0 if w.verdict == "skipped" else 1 + w.repeats
            for w in result.words or ()
        ]
    )
    for name, count in ("skipped", 0), ("repeated", 2):
        true, called = np.equal(times_read, count), found == count
        print(
            f"  {name}: {(true & called).sum()} of {true.sum()} found, "
            f"{(called & ~true).sum()} others"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--model", help="by default the English model")
    args = parser.parse_args()
    for length in 6, 60, 600:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(measure, (args.run, args.model, length))
