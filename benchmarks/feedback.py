"""Measure the English model's feedback on speechocean762, through the API.

python benchmarks/feedback.py RUN [--model M] [--split dev]

RUN is the output folder of recipes/speechocean762/scoring, whose manifest names
the sentences. Planted mistakes, skips, repeats and faults are synthetic.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_score, recall_score

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import (
    SAMPLE_RATE,
    Recording,
    encode_audio,
    load_audio,
)
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.results import PronunciationResult
from speechbrain_nocasa.scale import WRONG_WORD
from speechbrain_nocasa.text.english.arpabet import ARPABET

GOOD, WEAK = 8, 5
Classified = list[tuple[RatedSentence, PronunciationResult]]


def agreement(scored: Classified) -> None:
    """Report on prompts as users give them, with the dictionary's phones."""
    weak = [r.status == "ok" for s, r in scored if total(s) <= WEAK]
    show("weak readers who are scored", weak)
    show("all who are scored", [r.status == "ok" for _, r in scored])
    ok = [(s, r) for s, r in scored if r.scores and r.words]
    for key in "total", "accuracy", "fluency":
        pairs = [(s.ratings[key][0], (r.scores or {})[key]) for s, r in ok]
        print(f"{key} Pearson: {np.corrcoef(np.transpose(pairs))[0, 1]:.3f}")
    words = [word for _, r in ok for word in r.words or ()]
    scores = [word.score or 0.0 for word in words]
    rated = np.concatenate([s.ratings["word_accuracy"] for s, _ in ok])
    print(f"word Pearson: {np.corrcoef(rated, scores)[0, 1]:.3f}")
    # A refused sentence's wrong words count as missed.
    missed = sum(
        rating < WRONG_WORD
        for s, r in scored
        if not r.words
        for rating in s.ratings["word_accuracy"]
    )
    wrong = [*(rated < WRONG_WORD), *[True] * missed]
    marked = [w.verdict != "correct" for w in words] + [False] * missed
    for metric in f1_score, precision_score, recall_score:
        print(f"wrong words, {metric.__name__}: {metric(wrong, marked):.3f}")
    show("words called skipped", [w.verdict == "skipped" for w in words])
    show("words called repeated", [w.repeats > 0 for w in words])
    judged = [
        (w.confidence, (w.verdict != "correct") == (rating < WRONG_WORD))
        for w, rating in zip(words, rated, strict=True)
        if w.confidence is not None
    ]
    print(f"word confidence, ECE: {calibration_error(judged):.3f}")
    near = [abs(total_of(r) - total(s)) <= 1 for s, r in ok]
    sure = [(r.confidence, hit) for (_, r), hit in zip(ok, near, strict=True)]
    print(f"total confidence, ECE: {calibration_error(sure):.3f}")
    flags = np.array([r.needs_review for _, r in ok])
    show("flagged for a teacher", flags)
    show("within a point, if flagged", np.array(near)[flags])
    show("within a point, if not", np.array(near)[~flags])


def planted(scorer: PronunciationScorer, good: Classified) -> None:
    """Change one phone of each prompt, to any other."""
    draw, outcomes = random.Random(0), []
    for sentence, _ in good:
        phones = [list(word) for word in sentence.phones]
        places = [
            (w, i) for w, word in enumerate(phones) for i in range(len(word))
        ]
        place = draw.randrange(len(places))
        word, index = places[place]
        original = phones[word][index]
        phones[word][index] = draw.choice(
            [p for p in ARPABET.units if p != original]
        )
        result = scorer.score(sentence.audio, sentence.text, phones)
        units = [unit for w in result.words or () for unit in w.units]
        if not units:
            outcomes.append((False, False, False))
            continue
        own = units.pop(place)
        lowest = all(own.score < unit.score for unit in units)
        outcomes.append(
            (lowest, own.verdict != "correct", own.heard == original)
        )
    names = "lowest scored", "marked wrong", "heard as the original"
    for name, hits in zip(names, zip(*outcomes, strict=True), strict=True):
        show(f"planted phone, {name}", hits)


def other_prompts(scorer: PronunciationScorer, good: Classified) -> None:
    """Give each recording the prompt of another."""
    draw, texts = random.Random(0), sorted({s.text for s, _ in good})
    prompts = [draw.choice([t for t in texts if t != s.text]) for s, _ in good]
    results = scorer.score_batch([s.audio for s, _ in good], prompts)
    show(
        "another prompt is off_prompt",
        [r.status == "off_prompt" for r in results],
    )


def miscues(scorer: PronunciationScorer, good: Classified) -> None:
    """Cut a word out of each recording, and then play it twice."""
    draw, skips, repeats = random.Random(0), [], []
    for sentence, result in good:
        words = result.words or ()
        if len(words) < 3 or any(word.start is None for word in words):
            continue
        index = draw.randrange(1, len(words) - 1)
        start, stop = (
            round(((w.start or 0) - 0.03) * SAMPLE_RATE)
            for w in words[index : index + 2]
        )
        samples = load_audio(sentence.audio)
        takes = [
            np.r_[samples[:start], samples[stop:]],
            np.r_[samples[:stop], samples[start:]],
        ]
        cut, doubled = (
            scorer.score((take, SAMPLE_RATE), sentence.text).words
            for take in takes
        )
        skips.append(bool(cut and cut[index].verdict == "skipped"))
        repeats.append(bool(doubled and doubled[index].repeats))
    show("a cut word is called skipped", skips)
    show("a doubled word is called repeated", repeats)


def microphones(scorer: PronunciationScorer, scored: Classified) -> None:
    """Report how far each change to the sound moves the total."""
    changes: dict[str, Callable[[np.ndarray], Recording]] = {
        "20 dB quieter, 16-bit": lambda x: encode_audio(
            x / 10, "wav", "pcm_s16le", 16000
        ),
        "20 dB louder, float": lambda x: (x * 10, SAMPLE_RATE),
        "2 s of leading silence": lambda x: (
            np.pad(x, (32000, 0)),
            SAMPLE_RATE,
        ),
        "44.1 kHz": lambda x: encode_audio(x, "wav", "pcm_s16le", 44100),
        "AAC": lambda x: encode_audio(x, "ipod", "aac", 44100),
        "8 kHz": lambda x: encode_audio(x, "wav", "pcm_s16le", 8000),
        "20 dB louder, clipped": lambda x: (
            np.clip(x * 10, -1, 1),
            SAMPLE_RATE,
        ),
        "white noise, 20 dB below": lambda x: with_noise(x, 20),
        "white noise, 10 dB below": lambda x: with_noise(x, 10),
    }
    for name, change in changes.items():
        results = [
            scorer.score(change(load_audio(s.audio)), s.text) for s, _ in scored
        ]
        moves = np.array(
            [
                total_of(after) - total_of(before)
                for (_, before), after in zip(scored, results, strict=True)
                if after.scores
            ]
        )
        flagged = sum(bool(result.needs_review) for result in results)
        print(
            f"{name}: moves {abs(moves).mean():.2f} ({moves.mean():+.2f}); "
            f"of {len(scored)}, {len(moves)} scored and {flagged} flagged"
        )


def with_noise(samples: np.ndarray, decibels: float) -> Recording:
    noise = np.random.default_rng(0).normal(0, samples.std(), len(samples))
    return samples + noise / 10 ** (decibels / 20), SAMPLE_RATE


def calibration_error(pairs: list) -> float:
    """Return the expected calibration error, over five bins of equal size."""
    ordered = np.array(sorted(pairs, key=lambda pair: pair[0]), float)
    gaps = [
        abs(np.subtract(*rows.mean(0))) for rows in np.array_split(ordered, 5)
    ]
    return float(np.mean(gaps))


def total(sentence: RatedSentence) -> float:
    return sentence.ratings["total"][0]


def total_of(result: PronunciationResult) -> float:
    return float((result.scores or {})["total"])


def show(name: str, hits: list | tuple | np.ndarray) -> None:
    print(f"{name}: {np.mean(hits):.1%} of {len(hits)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--model", help="by default the English model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--some", type=int, default=50, help="clips to alter")
    args = parser.parse_args()

    scorer = PronunciationScorer.from_pretrained(args.model)
    sentences = read_manifest(args.run / "save", False, RatedSentence)[
        args.split
    ]
    results = scorer.score_batch(
        [s.audio for s in sentences], [s.text for s in sentences]
    )
    scored = [*zip(sentences, results, strict=True)]
    good = [(s, r) for s, r in scored if total(s) >= GOOD]
    agreement(scored)
    planted(scorer, good)
    other_prompts(scorer, good)
    draw, ok = random.Random(0), [(s, r) for s, r in scored if r.scores]
    miscues(scorer, draw.sample(good, min(args.some, len(good))))
    microphones(scorer, draw.sample(ok, min(args.some, len(ok))))


if __name__ == "__main__":
    main()
