"""Measure how the multilingual model follows readers of Common Voice.

python benchmarks/languages.py COMMON_VOICE ta id [--model M] [--childlike]
python benchmarks/languages.py COMMON_VOICE --children SPEECHOCEAN762

The recordings are correct readings. The mistakes are synthetic: each is a
change to the prompt. docs/languages.md has the results.
"""

import argparse
import csv
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import regex
import torch
from figures import Figure, share, show

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.audio import SAMPLE_RATE, load_audio
from speechbrain_nocasa.fluency.augmentation import ChildlikeVoice
from speechbrain_nocasa.results import WordFeedback
from speechbrain_nocasa.text.english.arpabet import IPA
from speechbrain_nocasa.text.words import typed_words

RECIPE = Path(__file__).parents[1] / "recipes/speechocean762/scoring"
sys.path.append(str(RECIPE))
from speechocean762_prepare import read_sentences, resplit  # noqa: E402

CHILDLIKE = ChildlikeVoice([1.2, 1.1], [150, 250], [1.0, 1.1], [100, 7000], 0.8)
# English in the vowels and glides that Malay has.
AS_MALAY = IPA | {"EY": "e", "OW": "o", "AY": "aj", "AW": "aw", "OY": "oj"}
AS_MALAY |= {"ER": "e", "AE": "e"}
WELL_RATED = 8

Reading = tuple[np.ndarray, list[str], list[str] | None]


def measure(
    scorer: PronunciationScorer, readings: Sequence[Reading], name: str
) -> Iterator[Figure]:
    draw = random.Random(0)
    pool = [
        pair for _, words, phones in readings for pair in paired(words, phones)
    ]
    letters = [
        letter for word, _ in pool for letter in regex.findall(r"\X", word)
    ]
    hits: dict[str, list[bool]] = {}
    for samples, words, phones in readings:
        own = paired(words, phones)

        def judge(
            prompt: list, samples: np.ndarray = samples
        ) -> Sequence[WordFeedback | None]:
            texts, given = zip(*prompt, strict=True)
            result = scorer.score(
                (samples, SAMPLE_RATE), " ".join(texts), given
            )
            return result.words or [None] * len(prompt)

        def note(kind: str, *found: bool) -> None:
            hits.setdefault(kind, []).extend(found)

        note("correctly read words credited", *map(is_credited, judge(own)))
        index = draw.randrange(len(own))
        before, (text, _), after = own[:index], own[index], own[index + 1 :]
        alike = [
            p
            for p in pool
            if abs(len(p[0]) - len(text)) <= 1 and p[0] not in words
        ]
        other = draw.choice(alike or pool)
        note(
            "a replaced word found",
            not is_credited(judge([*before, other, *after])[index]),
        )
        unread = draw.choice([p for p in pool if p[0] not in words])
        note(
            "a word not read found",
            not is_credited(judge([*before, unread, *own[index:]])[index]),
        )
        if phones:
            continue
        spelt = regex.findall(r"\X", text)
        place = draw.randrange(len(spelt))
        spelt[place] = draw.choice([c for c in letters if c != spelt[place]])
        try:
            word = judge([*before, ("".join(spelt), None), *after])[index]
        except InputError:
            continue
        note("one letter changed, word marked", not is_credited(word))
        if word and word.verdict == "mispronounced":
            start = word.offset + len("".join(spelt[:place]))
            for unit in (u for u in word.units if u.verdict != "correct"):
                assert unit.offset is not None and unit.letters
                is_right = (
                    unit.offset <= start < unit.offset + len(unit.letters)
                )
                note("a marked sound is that letter's", is_right)
    return (share(f"{name}: {kind}", found) for kind, found in hits.items())


def paired(
    words: list[str], phones: list[str] | None
) -> list[tuple[str, str | None]]:
    return [*zip_longest(words, phones or ())]


def is_credited(word: WordFeedback | None) -> bool:
    return word is not None and word.verdict == "correct"


def common_voice(folder: Path, childlike: bool) -> Iterator[Reading]:
    torch.manual_seed(0)
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if not regex.search(r"\d", row["sentence"]):
                samples = load_audio(folder / "clips" / row["path"])
                words = [
                    text.lower() for _, text in typed_words(row["sentence"])
                ]
                yield CHILDLIKE(samples) if childlike else samples, words, None


def children(corpus: Path) -> Iterator[Reading]:
    """Give well-rated children's English, with its phones as Malay's."""
    for s in resplit([*read_sentences(corpus)], RECIPE / "speakers.csv"):
        is_wanted = (s.split, s.group) == ("test", "children")
        if is_wanted and s.ratings["total"][0] >= WELL_RATED:
            phones = [" ".join(AS_MALAY[p] for p in word) for word in s.phones]
            yield load_audio(s.audio), s.text.lower().split(), phones


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("common_voice", type=Path)
    parser.add_argument("codes", nargs="*", help="the languages' folders")
    parser.add_argument("--model", help="by default the shipped one")
    parser.add_argument("--childlike", action="store_true")
    parser.add_argument("--children", type=Path)
    args = parser.parse_args()

    def figures() -> Iterator[Figure]:
        for code in args.codes:
            scorer = PronunciationScorer.from_pretrained(
                args.model, language=code
            )
            readings = [*common_voice(args.common_voice / code, args.childlike)]
            yield from measure(scorer, readings, code)
        if args.children:
            scorer = PronunciationScorer.from_pretrained(
                args.model, language="Malay"
            )
            yield from measure(scorer, [*children(args.children)], "children")

    show(figures())


if __name__ == "__main__":
    main()
