"""Prompts and transcripts as sounds, so that their spelling does not matter."""

import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ..errors import InputError
from .english.arpabet import ARPABET, IPA, unstressed
from .english.lexicon import american_spelling, look_up, pronounce
from .english.reader import EnglishReader, english_word
from .english.readings import readings
from .languages import CMUDICT
from .phonemes import epitran_for
from .phonemic.inventory import common_phones
from .spelling import is_in_words, split_letters, spoken_words
from .words import TypedWord, in_context

Sounds = tuple[str, ...]
# The words on each side that place a short form in a transcript.
_NEIGHBOURS = 3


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
        SoundedWord(word.text, word.offset, *sounds)
        for word in in_context(text)
        if (sounds := _sounds(word, ipa_code))
    ]


def check_prompt(prompt: str, ipa_code: str | None) -> None:
    """Refuse numbers and symbols, unless the language's reader can say them."""
    if not is_in_words(prompt):
        (EnglishReader().read if ipa_code == CMUDICT else spoken_words)(prompt)


def written_out(prompt: str, heard: list[str]) -> list[str]:
    """Return a prompt's words, with English short forms as they were `heard`.

    Example
    -------
    >>> written_out("Rm. 101", ["room", "one", "oh", "one"])
    ['room', 'one', 'oh', 'one']
    """
    spellings = {american_spelling(word): word for word in heard}
    options = [
        [[_respelled(word, spellings) for word in way] for way in _ways(typed)]
        for typed in in_context(prompt)
    ]
    chosen = [ways[0] for ways in options]
    edges = _edges_in(heard, chosen)
    for n, ways in enumerate(options):
        first, stop = (
            max(n - _NEIGHBOURS, 0),
            min(n + 1 + _NEIGHBOURS, len(chosen)),
        )
        near = heard[edges[first] : edges[stop]]
        before = [*chain(*chosen[first:n])]
        after = [*chain(*chosen[n + 1 : stop])]
        found = [ways[0], *(way for way in ways[1:] if {*way} <= {*near})]
        errors = [Levenshtein.distance(before + w + after, near) for w in found]
        chosen[n] = found[errors.index(min(errors))]
    return [*chain(*chosen)]


def _edges_in(heard: list[str], groups: list[list[str]]) -> list[int]:
    """Return where each group of words starts in a transcript, and its end."""
    places = [
        min(edit.dest_start + step, edit.dest_end)
        for edit in Levenshtein.opcodes([*chain(*groups)], heard)
        for step in range(edit.src_end - edit.src_start)
    ]
    places = [0, *places[1:], len(heard)]
    return [places[n] for n in accumulate(map(len, groups), initial=0)]


def _respelled(word: str, heard: dict[str, str]) -> str:
    """Spell a word as the transcript does, if one is British and one not."""
    other = heard.get(american_spelling(word), word)
    if other == word or not (look_up(word) or look_up(other)):
        return word
    own, others = ({*map(unstressed, pronounce(w))} for w in (word, other))
    return other if own & others else word


def _ways(word: TypedWord) -> list[list[str]]:
    ways = [split_letters(word.text)]
    with suppress(InputError):
        spoken = [split_letters(" ".join(way)) for way in readings(word)]
        ways = ways + spoken if is_in_words(word.text) else spoken
    return ways


def _english_sounds(typed: TypedWord) -> tuple[tuple[Sounds, ...], bool]:
    word = english_word(typed)
    variants = (
        tuple(IPA[ARPABET.names[token]] for token in tokens)
        for tokens in word.variants
    )
    return (*variants,), not word.guessed


def _sounds(
    word: TypedWord, ipa_code: str | None
) -> tuple[tuple[Sounds, ...], bool] | None:
    if ipa_code == CMUDICT:
        with suppress(InputError):
            return _english_sounds(word)
    sounds = _spelled_sounds(word.text, ipa_code)
    return ((sounds,), False) if sounds else None


@lru_cache(maxsize=2**14)
def _spelled_sounds(text: str, ipa_code: str | None) -> Sounds:
    parts = split_letters(text)
    if ipa_code and ipa_code != CMUDICT:
        ipa = "".join(map(epitran_for(ipa_code).transliterate, parts))
        if phones := common_phones(ipa):
            return tuple(phones)
    return tuple(unicodedata.normalize("NFD", "".join(parts)))
