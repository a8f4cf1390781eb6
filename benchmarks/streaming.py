"""Measure how soon a stream settles words, and how it agrees with `score`.

    OMP_NUM_THREADS=1 python benchmarks/streaming.py TABLE [--language L]

TABLE has the columns audio, text and speaker. A passage is one speaker's rows
in a row. Audio comes in tenths of a second, by a clock that counts the work.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import passage, show, timed

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio
from speechbrain_nocasa.corpus import Clip, read_clips
from speechbrain_nocasa.results import PronunciationResult, WordFeedback

TENTH = SAMPLE_RATE // 10


class Settled(NamedTuple):
    """A word, the seconds of audio that were fed, and the clock's seconds."""

    word: WordFeedback
    fed: float
    clock: float


class Streamed(NamedTuple):
    result: PronunciationResult
    settled: list[Settled]
    wait: float
    work: float


def in_real_time(
    scorer: PronunciationScorer, samples: np.ndarray, prompt: str
) -> Streamed:
    """Feed each piece once it is due, or later if the last pass runs on."""
    reading, clock, work = scorer.stream(prompt), 0.0, 0.0
    settled: list[Settled] = []
    for start in range(0, len(samples), TENTH):
        piece = samples[start : start + TENTH]
        took, words = timed(reading.feed, piece, SAMPLE_RATE)
        fed = (start + len(piece)) / SAMPLE_RATE
        clock = max(clock, fed) + took
        settled += [Settled(w, fed, clock) for w in words[len(settled) :]]
        work += took
    took, result = timed(reading.finish)
    return Streamed(
        result, settled, clock + took - len(samples) / SAMPLE_RATE, work
    )


def passages(
    clips: Sequence[Clip], count: int, length: float
) -> Iterator[tuple[np.ndarray, str]]:
    speakers = [*dict.fromkeys(clip.speaker for clip in clips)]
    for speaker in speakers[:count]:
        # The others fill in, if the speaker has too few.
        yield passage(sorted(clips, key=lambda c: c.speaker != speaker), length)


def wait_at_the_end(clips: Sequence[Clip]) -> None:
    """The row of speed.py."""
    scorer = PronunciationScorer.from_pretrained()
    scorer.score(clips[0].audio, clips[0].text)
    times = [
        (
            timed(scorer.score, (samples, SAMPLE_RATE), prompt)[0],
            in_real_time(scorer, samples, prompt).wait,
        )
        for samples, prompt in passages(clips, 4, 60)
    ]
    show("The wait after a stream's end", "4 x 60 s", *np.mean(times, 0))


def report(
    scorer: PronunciationScorer, readings: Sequence[tuple[np.ndarray, str]]
) -> None:
    final, early, delays, gaps, waits, work = [], [], [], [0.0], [], 0.0
    for samples, prompt in readings:
        took, whole = timed(scorer.score, (samples, SAMPLE_RATE), prompt)
        streamed = in_real_time(scorer, samples, prompt)
        assert streamed.result.status == whole.status
        if whole.scores and (own := streamed.result.scores):
            gaps.append(abs(float(own["total"]) - float(whole.scores["total"])))
        words, end = whole.words or (), len(samples) / SAMPLE_RATE
        last = streamed.result.words or ()
        final += [
            a.verdict == b.verdict for a, b in zip(words, last, strict=True)
        ]
        given = streamed.settled + [
            Settled(word, end, end + streamed.wait)
            for word in last[len(streamed.settled) :]
        ]
        for word, (first, *seconds) in zip(words, given, strict=False):
            early.append((first.verdict, word.verdict))
            delays += [np.subtract(seconds, word.end)] if word.end else []
        waits.append((took, streamed.wait))
        work += streamed.work
    marked = [last != "correct" for first, last in early if first != "correct"]
    length = sum(len(samples) for samples, _ in readings) / SAMPLE_RATE
    whole_time, wait = np.mean(waits, 0)
    print(
        f"  {len(final)} words. At the end, {np.mean(final):.1%} have the "
        f"verdict of score, and totals differ by at most {max(gaps):.3f}\n"
        f"  As first given, {np.mean([a == b for a, b in early]):.1%} have it,"
        f" and {sum(marked)} of {len(marked)} marks stay\n"
        f"  Busy {work / length:.0%} of the time. The wait at the end is "
        f"{wait:.3f} s, and score takes {whole_time / wait:.1f} times that"
    )
    for name, own in zip(
        ("audio", "the clock"), np.transpose(delays), strict=True
    ):
        print(
            f"  Delay by {name}: median {np.median(own):.2f} s, longest "
            f"{own.max():.2f} s, within 1 s {np.mean(own < 1):.1%}, within "
            f"2.5 s {np.mean(own < 2.5):.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--language")
    parser.add_argument("--sentences", type=int, default=40)
    parser.add_argument("--passages", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = read_clips(args.table, False)
    random.Random(args.seed).shuffle(rows)
    model = PronunciationScorer.from_pretrained(language=args.language)
    model.score(rows[0].audio, rows[0].text)
    for name, some in (
        (
            "Sentences",
            [(load_audio(c.audio), c.text) for c in rows[: args.sentences]],
        ),
        ("Passages", [*passages(rows, args.passages, args.seconds)]),
    ):
        if some:
            print(name)
            report(model, some)
