"""Reads speechocean762 (OpenSLR 101, CC BY 4.0), to train or to evaluate."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..scale import SENTENCE_SCORES, WORD_SCORES
from ..storage.files import read_json
from ..text.english.arpabet import is_vowel
from ..text.english.lexicon import look_up
from .kaldi import read_pairs
from .rated_sentences import PHONE, WORD_KEYS, RatedSentence
from .tables import read_table

_ADULT_AGE = 18
# How an expert marks a phone. One in square brackets was added.
_MARKS = {"(": 0, "{": 1}


def read_sentences(root: Path) -> list[RatedSentence]:
    """Return the sentences of the official training and test sets."""
    try:
        return [*_sentences(root)]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{root} is not a whole copy of speechocean762: {error!r}"
        ) from error


def _sentences(root: Path) -> Iterator[RatedSentence]:
    folder = root if (root / "scores.json").is_file() else root / "resource"
    scores = read_json(folder / "scores.json")
    details = read_json(folder / "scores-detail.json")
    for split in "train", "test":
        speakers = read_pairs(root / split / "utt2spk")
        ages = read_pairs(root / split / "spk2age")
        for name, audio in read_pairs(root / split / "wav.scp").items():
            words, speaker = scores[name]["words"], speakers[name]
            marks = [
                score for word in words for score in word["phones-accuracy"]
            ]
            yield RatedSentence(
                place=f"{split}/wav.scp, {name}",
                id=name,
                audio=str((root / audio).absolute()),
                text=" ".join(word["text"] for word in words),
                score="",
                speaker=speaker,
                split=split,
                group="adults"
                if int(ages[speaker]) >= _ADULT_AGE
                else "children",
                phones=[_unstressed(word["phones"]) for word in words],
                ratings={PHONE: marks, **_by_key(scores[name])},
                experts={
                    PHONE: _experts_phones(details[name]),
                    **_by_key(details[name]),
                },
            )


def resplit(sentences: list[RatedSentence], table: Path) -> list[RatedSentence]:
    """Give each speaker the table's split."""
    # A spreadsheet drops the zeros in front of a speaker's number.
    splits = {
        row.cells["speaker"].lstrip("0"): row.cells["split"].lower()
        for row in read_table(table, ["speaker", "split"])
    }
    if unknown := splits.keys() - {s.speaker.lstrip("0") for s in sentences}:
        listed = ", ".join(sorted(unknown))
        raise InputError(
            f"{table} has speakers that the corpus lacks: {listed}"
        )
    return [
        replace(sentence, split=splits[speaker])
        for sentence in sentences
        if (speaker := sentence.speaker.lstrip("0")) in splits
    ]


def with_stress(sentence: RatedSentence) -> list[list[str]]:
    """Return each word's phones, with the dictionary's stress on its vowels.

    A word whose syllables the dictionary does not have is left with none.
    """
    words = []
    for text, phones in zip(
        sentence.text.split(), sentence.phones, strict=True
    ):
        forms = [
            [phone[-1] for phone in form if is_vowel(phone)]
            for form in look_up(text.lower())
        ]
        count = sum(map(is_vowel, phones))
        digits = iter(next((f for f in forms if len(f) == count), []))
        words.append(
            [p + next(digits, "") if is_vowel(p) else p for p in phones]
        )
    return words


def _unstressed(phones: str | list[str]) -> list[str]:
    listed = phones.split() if isinstance(phones, str) else phones
    return [phone.rstrip("012") for phone in listed]


def _by_key(rated: dict) -> dict[str, list]:
    words = {
        key: [word[name] for word in rated["words"]]
        for key, name in zip(WORD_KEYS, WORD_SCORES, strict=True)
    }
    return words | {
        name: [rated[name.replace("prosody", "prosodic")]]
        for name in SENTENCE_SCORES
    }


def _experts_phones(rated: dict) -> list[list[float]]:
    """Return the experts' marks of each phone that they all expected."""
    rows: list = []
    for word in rated["words"]:
        marks = [
            [
                _MARKS.get(phone[0], 2)
                for phone in re.sub(r"\[.*?\]", "", own).split()
            ]
            for own in word.get("phones", [])
        ]
        if len({*map(len, marks)}) == 1:
            rows += map(list, zip(*marks, strict=True))
    return rows
