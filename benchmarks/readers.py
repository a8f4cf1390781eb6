"""Measure how the English model follows readers who are not one clean sentence.

python benchmarks/readers.py SPEECHOCEAN762 [--model M] [--only other_talk ...]

Learners' real sentences are joined, cut and given other prompts.
docs/readers.md says what each figure means.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from figures import Figure, share
from hearing import GOOD, RECIPE, rated, run_trials
from make_moved_stress import VOICES, Piper, symbols_of

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.apps.rated_corpus import corpus_items
from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.corpus.speechocean762 import read_sentences, resplit
from speechbrain_nocasa.evaluation.agreement import measure_agreement
from speechbrain_nocasa.evaluation.predictions import prediction_table
from speechbrain_nocasa.results import PronunciationResult
from speechbrain_nocasa.text.english.lexicon import look_up

# A passage is made just shorter than this, which the backbone hears in one go.
PIECE_SECONDS = 20
TIMED_SECONDS = 15


class Trials:
    """Each public method gives the figures of one kind of reading."""

    def __init__(
        self, scorer: PronunciationScorer, args: argparse.Namespace
    ) -> None:
        every = resplit([*read_sentences(args.data)], RECIPE / "speakers.csv")
        self.sentences = [s for s in every if s.split == args.split]
        self.scorer, self.some = scorer, args.some
        self.by_speaker: dict[str, list[RatedSentence]] = defaultdict(list)
        for sentence in self.sentences:
            self.by_speaker[sentence.speaker].append(sentence)

    def other_talk(self) -> Iterator[Figure]:
        draw, kept = random.Random(0), []
        for n, (sentence, alone) in enumerate(self.good):
            others = [*self.by_speaker[sentence.speaker]]
            others.remove(sentence)
            both = [
                load_audio(s.audio) for s in (sentence, draw.choice(others))
            ]
            result = self._score(both[:: (1, -1)[n % 2]], sentence.text)
            kept.append(
                verdicts(result) == verdicts(alone)
                and abs(score(result) - score(alone)) <= 0.5
            )
        yield share("With other talk, a reading keeps its result", kept)

    def insertions(self) -> Iterator[Figure]:
        draw, found = random.Random(0), []
        for sentence, whole in self.good:
            words, before = sentence.text.split(), verdicts(whole)
            n = draw.randrange(len(words))
            del words[n], before[n]
            result = self.scorer.score(sentence.audio, " ".join(words))
            beside = slice(max(n - 1, 0), n + 1)
            found.append(
                n - 1 in [added.after for added in result.insertions or ()]
                and not any(
                    new != "correct" == old
                    for new, old in zip(
                        verdicts(result)[beside], before[beside], strict=True
                    )
                )
            )
        yield share("An added word is found, with neighbours unharmed", found)
        yield share(
            "A good reading is given an insertion",
            [bool(result.insertions) for _, result in self.good],
        )

    def skips(self) -> Iterator[Figure]:
        draw, found = random.Random(0), []
        for sentence, whole in self.good:
            words, samples = whole.words or (), load_audio(sentence.audio)
            n = draw.choice([n for n, w in enumerate(words) if w.end])
            start, end = (
                round((edge or 0) * SAMPLE_RATE)
                for edge in (words[n].start, words[n].end)
            )
            result = self._score(
                [samples[:start], samples[end:]], sentence.text
            )
            found.append(verdicts(result)[n : n + 1] == ["skipped"])
        yield share("A word cut out is skipped", found)
        yield share(
            "A word of a good reading is called skipped",
            [v == "skipped" for _, r in self.good for v in verdicts(r)],
        )

    def lengths(self) -> Iterator[Figure]:
        gaps, steps, rises = [], [], []
        for own in self.by_speaker.values():
            takes = [load_audio(sentence.audio) for sentence in own]
            ends = np.cumsum([*map(len, takes)]) / SAMPLE_RATE
            count = max(int(ends.searchsorted(PIECE_SECONDS - 0.1)), 2)
            own, takes = own[:count], takes[:count]
            text = ". ".join(sentence.text for sentence in own)
            # The trimmed passage is first under that length, and then over it.
            spare = (PIECE_SECONDS - ends[count - 1]) / (count - 1)
            passages = [
                self._score(with_pauses(takes, max(spare + more, 0)), text)
                for more in (-0.1, 0.1, 0.3, 0.5)
            ]
            totals, fluencies = (
                [score(passage, key) for passage in passages]
                for key in ("total", "fluency")
            )
            steps.append(np.abs(np.diff(totals)).max())
            rises.append(np.diff(fluencies).max())
            alone = [self.scorer.score(s.audio, s.text) for s in own]
            sizes = [len(sentence.ratings["phone"]) for sentence in own]
            joined = self._score(takes, text)
            gaps += [
                score(joined, key)
                - np.average([score(r, key) for r in alone], weights=sizes)
                for key in ("total", "fluency")
            ]
        yield worst("A passage is off its sentences' mean by", np.abs(gaps))
        yield worst("The total steps, as pauses take it past 20 s, by", steps)
        yield worst("Fluency rises, as those pauses grow, by", rises)

    def hesitations(self) -> Iterator[Figure]:
        draw, rises, marked = random.Random(0), [], []
        for sentence, whole in self.good[: self.some // 2]:
            words, samples = whole.words or (), load_audio(sentence.audio)
            n = draw.randrange(len(words) - 1)
            if not (words[n].end and (start := words[n + 1].start)):
                continue
            halves = np.split(samples, [round(start * SAMPLE_RATE)])
            results = [
                self._score(with_pauses(halves, seconds), sentence.text)
                for seconds in (0.3, 1, 3)
            ]
            rises.append(np.diff([score(r, "fluency") for r in results]).max())
            pauses = results[1].measures.pauses if results[1].measures else ()
            marked.append(any(p.is_hesitation and p.after == n for p in pauses))
        yield worst("Fluency rises, as a pause in a phrase grows, by", rises)
        yield share("A second's pause there is marked, at its word", marked)

    def timed(self) -> Iterator[Figure]:
        scored = []
        for own in self.by_speaker.values():
            takes = [load_audio(sentence.audio) for sentence in own]
            samples = np.concatenate(takes)[: TIMED_SECONDS * SAMPLE_RATE]
            result = self._score([samples], ". ".join(s.text for s in own))
            scored.append(verdicts(result)[-1:] == ["unrecorded"])
        yield share("A reading cut at 15 s is scored as far as it got", scored)

    def word_edges(self) -> Iterator[Figure]:
        draw = random.Random(0)
        errors: dict[float, list[float]] = defaultdict(list)
        known = {w for s in self.sentences for w in s.text.lower().split()}
        choices = sorted(filter(look_up, known))
        for speak in [Piper(voice) for voice in VOICES]:
            for pause in [0.0, 0.2] * 8:
                words = draw.sample(choices, 6)
                takes = [
                    sounding(speak(symbols_of("", look_up(word)[0])))
                    for word in words
                ]
                lengths = np.array([*map(len, takes)]) / SAMPLE_RATE
                ends = np.cumsum(lengths + pause) - pause
                result = self._score(with_pauses(takes, pause), " ".join(words))
                times = [(w.start, w.end) for w in result.words or ()]
                errors[pause] += [
                    *np.ravel(
                        np.array(times or [(None, None)], float)
                        - np.c_[ends - lengths, ends]
                    )
                ]
        for pause, own in errors.items():
            for limit in 60, 30:
                yield share(
                    f"Word edges within {limit} ms, with pauses of {pause} s",
                    [abs(error) <= limit / 1000 for error in own],
                )

    def free_answers(self) -> Iterator[Figure]:
        results = self.scorer.score_batch([s.audio for s in self.sentences])
        # The transcripts' words are not those that the experts rated.
        fields = [replace(result, words=None).to_dict() for result in results]
        items = corpus_items(self.sentences, fields, self.scorer)
        report = measure_agreement(prediction_table(items))
        for aspect in "total", "fluency":
            value = f"{report[f'{aspect}_Pearson']['value']:.3f}"
            yield Figure(
                f"With no prompt, Pearson: {aspect}", value, len(results)
            )
        yield share("Scored", [result.status == "ok" for result in results])

    @cached_property
    def good(self) -> list[tuple[RatedSentence, PronunciationResult]]:
        """Readings that the experts rated well, in any order."""
        good = [s for s in self.sentences if rated(s) >= GOOD]
        random.Random(0).shuffle(good)
        scored = [(s, self.scorer.score(s.audio, s.text)) for s in good]
        return [(s, r) for s, r in scored if len(verdicts(r)) > 2]

    def _score(
        self, takes: Sequence[np.ndarray], text: str
    ) -> PronunciationResult:
        return self.scorer.score((np.concatenate(takes), SAMPLE_RATE), text)


def verdicts(result: PronunciationResult) -> list[str]:
    return [word.verdict for word in result.words or ()]


def score(result: PronunciationResult, key: str = "total") -> float:
    return float((result.scores or {}).get(key, 0))


def with_pauses(
    takes: Sequence[np.ndarray], seconds: float
) -> list[np.ndarray]:
    """Put noise between takes, as faint as the first one's quietest 20 ms."""
    windows = takes[0][: len(takes[0]) // 320 * 320].reshape(-1, 320)
    level = min(windows.std(1).min(), np.abs(takes[0]).max() / 1000)
    pause = np.random.default_rng(0).normal(0, level, round(seconds * 16000))
    return [part for take in takes for part in (pause, take)][1:]


def sounding(samples: np.ndarray) -> np.ndarray:
    """Cut a synthetic word where it is 35 dB below its loudest 10 ms."""
    power = samples[: len(samples) // 160 * 160].reshape(-1, 160).var(1)
    first, last = np.flatnonzero(power > power.max() / 10**3.5)[[0, -1]]
    return samples[160 * first : 160 * (last + 1)]


def worst(name: str, values: Sequence[float] | np.ndarray) -> Figure:
    value = f"{np.mean(values):.2f}, and at most {np.max(values):.2f}"
    return Figure(name, value, len(values))


if __name__ == "__main__":
    run_trials(Trials, argparse.ArgumentParser(description=__doc__))
