"""Prompts and transcripts as sounds, so that their spelling does not matter."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from .english.arpabet import ARPABET, IPA
from .english.numerals import readings
from .english.reader import EnglishReader
from .languages import CMUDICT
from .phonemes import epitran_for
from .phonemic.inventory import common_phones
from .prompts import typed_words
from .spelling import is_in_words, split_letters, spoken_words

Sounds = tuple[str, ...]
# A number may have these inside it, and a word may not.
_BETWEEN_WORDS = re.compile(r"[^,;:!?\"“”()\[\]/]+")


class SoundedWord(NamedTuple):
    """A word as typed, where it starts, and the ways in which it is said.

    It `is_listed` if those come from a dictionary, and not from its spelling.
    """

    text: str
    offset: int
    variants: tuple[Sounds, ...]
    is_listed: bool = False


def sound_out(text: str, ipa_code: str | None) -> list[SoundedWord]:
    """Return a text's words. Where no sounds are known, letters stand in.

    Example
    -------
    >>> [word.variants[0] for word in sound_out("For 4!", "cmudict")]
    [('f', 'ɔ', 'ɹ'), ('f', 'ɔ', 'ɹ')]
    """
    return [
        SoundedWord(word, offset, *sounds)
        for offset, word in _words(text)
        if (sounds := _sounds(word, ipa_code))
    ]


def check_prompt(prompt: str, ipa_code: str | None) -> None:
    """Refuse numbers and symbols, unless the language's reader can say them."""
    if not is_in_words(prompt):
        (EnglishReader().read if ipa_code == CMUDICT else spoken_words)(prompt)


def written_out(prompt: str, heard: list[str]) -> list[str]:
    """Return a prompt's words, with English numbers as they were `heard`.

    Example
    -------
    >>> written_out("Room 101", ["room", "one", "oh", "one"])
    ['room', 'one', 'oh', 'one']
    """
    if is_in_words(prompt):
        return split_letters(prompt)
    said = f" {' '.join(heard)} "
    words: list[str] = []
    for _, text in typed_words(prompt):
        for ways in readings(text):
            spelled = [*map(split_letters, ways)]
            found = [way for way in spelled if f" {' '.join(way)} " in said]
            longest = max(found or spelled[:1], key=len)
            words += longest
    return words


def _words(text: str) -> Iterator[tuple[int, str]]:
    for offset, word in typed_words(text):
        if re.search(r"\d", word):
            yield offset, word
            continue
        for part in _BETWEEN_WORDS.finditer(word):
            for inner, piece in typed_words(part[0]):
                yield offset + part.start() + inner, piece


@lru_cache(maxsize=2**14)
def _sounds(
    text: str, ipa_code: str | None
) -> tuple[tuple[Sounds, ...], bool] | None:
    if ipa_code == CMUDICT:
        with suppress(InputError):
            [word, *_] = EnglishReader().read(text)
            variants = (
                tuple(IPA[phone] for phone in ARPABET.decode(tokens))
                for tokens in word.variants
            )
            return (*variants,), not word.guessed
    parts = split_letters(text)
    if ipa_code and ipa_code != CMUDICT:
        ipa = "".join(map(epitran_for(ipa_code).transliterate, parts))
        if phones := common_phones(ipa):
            return (tuple(phones),), False
    letters = unicodedata.normalize("NFD", "".join(parts))
    return ((tuple(letters),), False) if letters else None
