"""Measure what the English model finds, and what it wrongly marks.

python benchmarks/hearing.py DATA [--model M] [--only learners near_misses ...]

docs/english.md says what the folder DATA holds, and what each figure means.
Everything goes through `PronunciationScorer`, at the default strictness.
"""

import argparse
import csv
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from figures import Figure, share, show
from rapidfuzz.distance import Levenshtein

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.apps.rated_corpus import corpus_items
from speechbrain_nocasa.audio import (
    SAMPLE_RATE,
    Recording,
    encode_audio,
    load_audio,
)
from speechbrain_nocasa.audio.degradation import (
    any_of,
    babble,
    excerpt,
    mix,
    recordings_in,
)
from speechbrain_nocasa.corpus.rated_sentences import RatedSentence
from speechbrain_nocasa.corpus.speechocean762 import read_sentences, resplit
from speechbrain_nocasa.corpus.tables import read_table
from speechbrain_nocasa.evaluation.agreement import measure_agreement
from speechbrain_nocasa.evaluation.predictions import prediction_table
from speechbrain_nocasa.results import PronunciationResult, WordFeedback
from speechbrain_nocasa.text.english.arpabet import is_vowel, unstressed
from speechbrain_nocasa.text.english.lexicon import look_up

RECIPE = Path(__file__).parents[1] / "recipes/speechocean762/scoring"
GOOD, WEAK = 8, 5
LETTER_PAIRS = dict(zip("BPDTMNFSCZV", "PBTDNMSFZCB", strict=True))
TEST_NOISES = "coffee-shop", "city"
TEST_TALKERS = "174", "777", "1272", "2035", "3576", "5694", "6345", "8297"


class Trials:
    """Each public method gives the figures of one kind of recording."""

    def __init__(
        self, scorer: PronunciationScorer, args: argparse.Namespace
    ) -> None:
        self.scorer, self.data, self.some = scorer, args.data, args.some
        self.split, self.moved_stress = args.split, args.moved_stress

    def near_misses(self) -> Iterator[Figure]:
        folder = self.data / "near_misses"
        rows = table(
            folder / "table.csv", "audio", "text", "said", "word", "wrong"
        )
        marked: dict[str, list[bool]] = {"0": [], "1": []}
        blamed, chosen = [], []
        for row in rows:
            audio, index = folder / row["audio"], int(row["word"])
            word = word_at(self.scorer.score(audio, row["text"]), index)
            marked[row["wrong"]].append(is_marked(word))
            if row["wrong"] == "1" and word and is_marked(word):
                blamed.append(names_mistake(word, row["said"].split()[index]))
            texts = {r["said"] for r in rows if r["text"] == row["text"]}
            chosen.append(
                self.scorer.choose(audio, sorted(texts)).choice == row["said"]
            )
        yield share("Near misses: the wrong word is marked", marked["1"])
        yield share("The same word said rightly is marked", marked["0"])
        yield share(
            "Of those found, the sound and what was heard are right", blamed
        )
        yield share("A drill between the two is answered rightly", chosen)

    def letters(self) -> Iterator[Figure]:
        folder, draw = self.data / "an4", random.Random(0)
        rows = table(folder / "table.csv", "audio", "text", "split")
        own, swapped, chosen = [], [], []
        for row in (row for row in rows if row["split"] == "test"):
            take, words = decoded(folder / row["audio"]), row["text"].split()
            places = [n for n, word in enumerate(words) if word in LETTER_PAIRS]
            for index in draw.sample(places, min(len(places), 1)):
                other = [
                    *words[:index],
                    LETTER_PAIRS[words[index]],
                    *words[index + 1 :],
                ]
                texts = [row["text"], " ".join(other)]
                right, wrong = (
                    word_at(self.scorer.score(take, t), index) for t in texts
                )
                own.append(is_marked(right))
                swapped.append(is_marked(wrong))
                chosen.append(
                    self.scorer.choose(take, texts).choice == texts[0]
                )
        yield share("AN4: a letter swapped in the prompt is marked", swapped)
        yield share("AN4: the same letter, not swapped, is marked", own)
        yield share("AN4: a drill between the two is answered rightly", chosen)

    def fluent(self) -> Iterator[Figure]:
        folder = self.data / "common_voice/en"
        with (folder / "validated.tsv").open(encoding="utf-8") as file:
            rows = [
                *csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            ]
        results = [
            self.scorer.score(folder / "clips" / r["path"], r["sentence"])
            for r in rows
        ]
        marked = [is_marked(word) for r in results for word in every_word(r)]
        yield share("Common Voice English: fluent words marked", marked)

    def learners(self) -> Iterator[Figure]:
        perfect, wrong = [], []
        for sentence, result in self.scored:
            marks = iter(sentence.ratings["phone"])
            for phones, rating, word in zip(
                sentence.phones,
                sentence.ratings["word_accuracy"],
                every_word(result),
                strict=True,
            ):
                if min([next(marks) for _ in phones]) == 2:
                    perfect.append(is_marked(word))
                if rating < WEAK:
                    wrong.append(bool(word) and is_marked(word))
        yield share("Learners' words with every phone rated 2, marked", perfect)
        yield share("Learners' words rated below 5, marked", wrong)
        weak = [r.status == "ok" for s, r in self.scored if rated(s) <= WEAK]
        yield share("Weak readers who get a score", weak)
        yield share(
            "Learners flagged for a teacher",
            [bool(r.needs_review) for _, r in self.scored],
        )
        results = [result.to_dict() for _, result in self.scored]
        items = corpus_items(self.sentences, results, self.scorer)
        predictions = prediction_table(items)
        report = measure_agreement(predictions)
        for aspect in "word_accuracy", "total", "fluency":
            yield Figure(
                f"Pearson with the experts: {aspect.replace('_accuracy', 's')}",
                f"{report[f'{aspect}_Pearson']['value']:.3f}",
                int((predictions["aspect"] == aspect).sum()),
            )

    def other_prompts(self) -> Iterator[Figure]:
        draw, texts = random.Random(0), sorted({s.text for s, _ in self.scored})
        long: list[bool] = []
        short: list[bool] = []
        for sentence, _ in self.scored[
            :: max(len(self.scored) // (2 * self.some), 1)
        ]:
            other = draw.choice(
                [text for text in texts if text != sentence.text]
            )
            for outcomes, text in (long, other), (short, "How are you"):
                outcomes.append(
                    self.scorer.score(sentence.audio, text).status
                    == "off_prompt"
                )
        yield share("Another sentence's prompt is off_prompt", long)
        yield share('The prompt "How are you" is off_prompt', short)

    def single_words(self) -> Iterator[Figure]:
        columns = "utterance", "start", "end", "word", "score"
        audio = {sentence.id: sentence.audio for sentence in self.sentences}
        rows = table(RECIPE / "word_segments.csv", *columns)
        draw, types = random.Random(0), sorted({row["word"] for row in rows})
        own, unrelated = [], []
        for row in rows:
            if row["utterance"] not in audio or row["score"] != "5":
                continue
            start, end = (
                round(float(row[e]) * SAMPLE_RATE) for e in columns[1:3]
            )
            take = load_audio(audio[row["utterance"]])[start:end], SAMPLE_RATE
            other = draw.choice(
                [w for w in types if not is_like(w, row["word"])]
            )
            own.append(
                not is_marked(word_at(self.scorer.score(take, row["word"]), 0))
            )
            result = self.scorer.score(take, other)
            total = float((result.scores or {}).get("total", 0))
            unrelated.append(total > WEAK or not is_marked(word_at(result, 0)))
        yield share("A learner's well-said word, cut out, is correct", own)
        yield share(
            "Against an unrelated word it is correct, or totals over 5",
            unrelated,
        )

    def recording_faults(self) -> Iterator[Figure]:
        draw = np.random.default_rng(0)
        talkers = [
            path
            for path in recordings_in(self.data / "LibriSpeech")
            if path.parts[-3] in TEST_TALKERS
        ]
        noises = [
            p
            for p in recordings_in(self.data / "noise")
            if p.stem in TEST_NOISES
        ]
        changes: dict[str, Callable[[np.ndarray], Recording]] = {
            "Babble 15 dB below": lambda x: (
                mix(x, babble(talkers, len(x), draw), 15),
                SAMPLE_RATE,
            ),
            "Noise 15 dB below": lambda x: (
                mix(
                    x,
                    excerpt(any_of(noises, draw), len(x), draw),
                    15,
                ),
                SAMPLE_RATE,
            ),
            "8 kHz": lambda x: encode_audio(x, "wav", "pcm_s16le", 8000),
        }
        ok = [(s, r.scores["total"]) for s, r in self.scored if r.scores]
        ok = random.Random(0).sample(ok, min(self.some, len(ok)))
        for name, change in changes.items():
            after = [
                self.scorer.score(change(load_audio(s.audio)), s.text).scores
                for s, _ in ok
            ]
            moves = [
                abs(float(a["total"]) - float(t))
                for a, (_, t) in zip(after, ok, strict=True)
                if a
            ]
            yield Figure(
                f"{name} moves the total by",
                f"{np.mean(moves):.2f}",
                len(moves),
            )
            yield share(
                f"{name}: still scored", [bool(scores) for scores in after]
            )

    def stress(self) -> Iterator[Figure]:
        if not self.moved_stress:
            return
        marked: dict[bool, list[bool]] = {True: [], False: []}
        for row in table(self.moved_stress, "audio", "text", "phones"):
            result = self.scorer.score(
                self.moved_stress.parent / row["audio"], row["text"]
            )
            for text, phones, word in zip(
                row["text"].split(),
                row["phones"].split("|"),
                every_word(result),
                strict=True,
            ):
                said, forms = tuple(phones.split()), look_up(text)
                if sum(map(is_vowel, said)) < 2:
                    continue
                if said in forms:
                    marked[False].append(is_misstressed(word))
                elif is_stress_moved(said, forms):
                    marked[True].append(is_marked(word))
        yield share("A word with its stress moved is marked", marked[True])
        yield share("A word with the right stress has it marked", marked[False])

    @cached_property
    def sentences(self) -> list[RatedSentence]:
        every = read_sentences(self.data / "speechocean762")
        return [
            s
            for s in resplit(every, RECIPE / "speakers.csv")
            if s.split == self.split
        ]

    @cached_property
    def scored(self) -> list[tuple[RatedSentence, PronunciationResult]]:
        return [(s, self.scorer.score(s.audio, s.text)) for s in self.sentences]


def table(path: Path, *columns: str) -> list[dict[str, str]]:
    return [row.cells for row in read_table(path, columns)]


def decoded(path: Path) -> Recording:
    return load_audio(path), SAMPLE_RATE


def every_word(result: PronunciationResult) -> Sequence[WordFeedback | None]:
    return result.words or [None] * len(str(result.prompt).split())


def word_at(result: PronunciationResult, index: int) -> WordFeedback | None:
    return result.words[index] if result.words else None


def is_marked(word: WordFeedback | None) -> bool:
    """A word of a refused recording is not credited either."""
    return word is None or word.verdict != "correct"


def is_misstressed(word: WordFeedback | None) -> bool:
    syllables = word.syllables if word else ()
    return any(s.heard_stressed and not s.stressed for s in syllables)


def is_stress_moved(
    said: tuple[str, ...], forms: Sequence[tuple[str, ...]]
) -> bool:
    def stresses(phones: Sequence[str]) -> list[bool]:
        return [phone.endswith("1") for phone in phones if is_vowel(phone)]

    alike = [
        stresses(f) for f in forms if len(stresses(f)) == len(stresses(said))
    ]
    return bool(alike) and stresses(said) not in alike


def is_like(first: str, second: str) -> bool:
    """Whether two words share half of their phones."""
    phones = (unstressed((look_up(w) or [()])[0]) for w in (first, second))
    return Levenshtein.normalized_similarity(*phones) >= 0.5


def names_mistake(word: WordFeedback, said: str) -> bool:
    """Whether the marked sounds, as they were heard, spell what was said."""
    heard = [[unit.heard] if unit.heard else [] for unit in word.units]
    for sound in word.added[::-1]:
        heard.insert(sound.position, [sound.unit])
    forms = look_up(said.lower().strip(".,?!"))
    return tuple(sum(heard, [])) in map(unstressed, forms)


def rated(sentence: RatedSentence, key: str = "total") -> float:
    return sentence.ratings[key][0]


def run_trials(kind: type, parser: argparse.ArgumentParser) -> None:
    """Print the figures of a class's public methods, as the options ask."""
    names = [n for n, f in vars(kind).items() if callable(f) and n[0] != "_"]
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="by default the English model")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--split", default="test", help="of the learners")
    parser.add_argument("--some", type=int, default=100, help="clips to alter")
    args = parser.parse_args()
    trials = kind(PronunciationScorer.from_pretrained(args.model), args)
    show(figure for name in args.only for figure in getattr(trials, name)())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--moved-stress", type=Path, help="from make_moved_stress.py"
    )
    run_trials(Trials, parser)


if __name__ == "__main__":
    main()
