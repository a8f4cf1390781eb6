"""Measure the guessed pronunciations of English words.

    python benchmarks/guessed_words.py [--lexicon us_gold.json [--spoken N]]

A guesser is trained without a fiftieth of the dictionary, and tested on that.
The lexicon is in `misaki/data/` of `pip download --no-deps misaki`. The
shipped guesser is tested on its words that the dictionary lacks. With --spoken,
Piper says N of those rightly and N with a wrong sound, and each is scored.
"""

import argparse
import random
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from make_moved_stress import VOICES, Piper, symbols_of
from rapidfuzz.distance import Levenshtein

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.storage.files import read_json
from speechbrain_nocasa.text.english import confusions, lexicon
from speechbrain_nocasa.text.english.arpabet import (
    Phones,
    from_ipa,
    is_vowel,
    unstressed,
)
from speechbrain_nocasa.text.english.guesser import Guesser
from speechbrain_nocasa.text.english.train_guesser import train

# Settings were chosen on fold 1.
FOLDS, TEST_FOLD = 50, 0
SENTENCE = "we talked about {} today"
MISAKI = {"A": "eɪ", "I": "aɪ", "O": "oʊ", "W": "aʊ", "Y": "ɔɪ", "ᵊ": "ə"}
MISAKI |= {"T": "t", "ʔ": "t"}
# The baseline: each spelling's commonest sound, by the first rule that fits.
RULE_TABLE = """
    tion=SH-AH-N sion=ZH-AH-N ture=CH-ER igh=AY tch=CH dge=JH ous$=AH-S ^kn=N
    ^wr=R a(?=Ce[sd]?$)=EY i(?=Ce[sd]?$)=AY o(?=Ce[sd]?$)=OW u(?=Ce[sd]?$)=UW
    ai=EY ay=EY au=AO aw=AO ar(?!V)=AA-R or=AO-R [eiu]r(?![aeiou])=ER ea=IY
    ee=IY ie=IY ei=AY ey=IY ew=UW oa=OW oi=OY oy=OY oo=UW ou=AW ow=OW ch=CH
    ck=K ng=NG n(?=k)=NG ph=F qu=K-W sh=SH th=TH wh=W (?<=C)le$=AH-L
    (?<=..)e$= a$=AH i$=IY o$=OW u$=UW i(?=V)=IY ^y=Y y=IY c(?=[eiy])=S
    g(?=e$)=JH a=AE b=B c=K d=D e=EH f=F g=G h=HH i=IH j=JH k=K l=L m=M n=N
    o=AA p=P q=K r=R s=S t=T u=AH v=V w=W x=K-S z=Z
"""
RULES = [rule.rsplit("=", 1) for rule in RULE_TABLE.split()]
RULE = re.compile(
    "|".join(f"({pattern})" for pattern, _ in RULES)
    .replace("C", "[^aeiouwxy]")
    .replace("V", "[aeiouy]")
)
Guess = Callable[[str], list[Phones]]


def by_rules(word: str, known: Mapping[str, str]) -> list[Phones]:
    said = RULE.sub(lambda m: f" {RULES[(m.lastindex or 1) - 1][1]}", word)
    said = re.sub(r"\b(\w+)( +\1\b)+", r"\1", said.replace("-", " "))
    guesses = [*lexicon.from_known_words(word, known), said]
    return [*dict.fromkeys(unstressed(phones.split()) for phones in guesses)]


def fold(key: str) -> int:
    return zlib.crc32(key.partition("(")[0].encode()) % FOLDS


def print_errors(
    name: str, guess: Guess, truths: Mapping[str, list[Phones]]
) -> None:
    rows = []
    for word, right in truths.items():
        errors = np.array(
            [
                [Levenshtein.distance(said, unstressed(own)) for own in right]
                for said in guess(word)
            ]
        )
        length = len(right[errors[0].argmin()])
        rows.append([length, errors[0].min(), errors.min(), len(errors)])
    lengths, first, nearest, counts = np.array(rows).T
    print(
        f"| {name} | {len(rows)} | {first.sum() / lengths.sum():.1%} "
        f"| {np.mean(first == 0):.1%} | {np.mean(nearest == 0):.1%} "
        f"| {counts.mean():.1f} |"
    )


def unlisted_words(path: Path) -> Iterator[tuple[str, Phones]]:
    for word, ipa in read_json(path).items():
        is_word = re.fullmatch("[A-Za-z][a-z]{3,}", word)
        if (
            is_word
            and isinstance(ipa, str)
            and not lexicon.look_up(word.lower())
        ):
            # An R after a schwa is a vowel of its own in ARPAbet.
            ipa = ipa.translate(str.maketrans(MISAKI)).replace("əɹ", "ɚ")
            if phones := from_ipa([ipa]):
                yield word.lower(), tuple(map(with_stress, phones))


def with_stress(phone: str) -> str:
    return (phone + "0")[:3] if is_vowel(phone) else phone


def print_marked(words: list[tuple[str, Phones]], draw: random.Random) -> None:
    scorer, voices = (
        PronunciationScorer.from_pretrained(),
        [*map(Piper, VOICES)],
    )
    around = SENTENCE.split()
    place = around.index("{}")
    marked: dict[str, list[bool]] = {"rightly": [], "with a wrong sound": []}
    with TemporaryDirectory() as folder:
        path = Path(folder, "take.flac")
        for n, (word, right) in enumerate(words):
            wrong = draw.choice(confusions.substitutions(right))
            for how, own in zip(marked, (right, wrong), strict=True):
                said = [(lexicon.look_up(w) or [own])[0] for w in around]
                speak = voices[n % len(voices)]
                samples = speak(" ".join(map(symbols_of, around, said)))
                path.write_bytes(encode_audio(samples, "flac", "flac"))
                found = scorer.score(path, SENTENCE.format(word)).words
                marked[how].append(
                    not found or found[place].verdict != "correct"
                )
    for how, flags in marked.items():
        print(f"Said {how}: {sum(flags)} of {len(flags)} are marked")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lexicon", type=Path)
    parser.add_argument("--spoken", type=int, metavar="N")
    args = parser.parse_args()
    whole, draw = lexicon.dictionary(), random.Random(2)
    known = {k: said for k, said in whole.items() if fold(k) != TEST_FOLD}
    hidden = {
        word: [tuple(said.split()) for said in lexicon.entries(word, whole)]
        for word in whole
        if word.isalpha() and word not in known
    }
    print("| Guesser | Words | PER | First is right | One is right | Guesses |")
    print("|---|--:|--:|--:|--:|--:|")
    print_errors("Rules", partial(by_rules, known=known), hidden)
    model = Guesser(train(known))
    guess = partial(lexicon.guess, known=known, model=model)
    print_errors("N-grams", guess, hidden)
    if args.lexicon:
        words = draw.sample(sorted(unlisted_words(args.lexicon)), 2000)
        truths = {word: [phones] for word, phones in words}
        print_errors("Rules, lexicon", partial(by_rules, known=whole), truths)
        print_errors("N-grams, lexicon", lexicon.pronounce, truths)
        if args.spoken:
            print_marked(words[: args.spoken], draw)


if __name__ == "__main__":
    main()
