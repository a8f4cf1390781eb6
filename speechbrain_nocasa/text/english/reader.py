"""English prompts as ARPAbet phones."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, zip_longest

import regex

from ..prompts import PromptReader, Word
from ..words import TypedWord, is_mark
from . import lexicon
from .arpabet import ARPABET, IPA, Phones, from_ipa, syllables, unstressed
from .graphemes import letter_spans
from .readings import Reading, combinations, readings

_LONGEST_WORD = 50
_MOST_VARIANTS = 40
_VARIANTS_SHARED, _LEAST_OF_A_READING = 24, 4


class EnglishReader(PromptReader):
    """Reads words by the CMU dictionary, and speaks short forms out.

    Example
    -------
    >>> [word] = EnglishReader().read("“$2!”")
    >>> word.text, word.offset, ARPABET.decode(word.variants[0])
    ('$2', 1, ['T', 'UW', 'D', 'AA', 'L', 'ER', 'Z'])
    """

    name = "english"

    def __init__(self) -> None:
        super().__init__(ARPABET)

    def ipa(self, unit: str) -> str:
        """Return a phone in the IPA."""
        return IPA[unit]

    def letters(self, text: str, units: Sequence[str]) -> list[range]:
        """Return the letters of each phone, unless they do not spell the word.

        Example
        -------
        >>> EnglishReader().letters("Thigh", ["TH", "AY"])
        [range(0, 2), range(2, 5)]
        >>> EnglishReader().letters("2", ["T", "UW"])
        []
        """
        return [*_letters(text, tuple(units))]

    def syllables(self, units: Sequence[str]) -> list[range]:
        """Return the places of each syllable's phones."""
        return syllables(units)

    def _usual_word(self, typed: TypedWord) -> Word:
        return english_word(typed)

    def _given_word(self, text: str, offset: int, units: list[str]) -> Word:
        phones = tuple(unit.upper() for unit in units)
        if not {*unstressed(phones)} <= {*IPA} and (ipa := from_ipa(units)):
            phones = ipa
        self._refuse_unknown([p for p in unstressed(phones) if p not in IPA])
        return word_of_phones(text, offset, [phones])


def english_word(typed: TypedWord) -> Word:
    """Return a word with the pronunciations of all its usual readings."""
    word = _word_of_readings(readings(typed))
    return replace(word, text=typed.text, offset=typed.offset)


def word_of_phones(
    text: str, offset: int, variants: Sequence[Phones], guessed: bool = False
) -> Word:
    """Return a word, given its pronunciations with any stress digits."""
    stresses: dict[tuple[int, ...], frozenset[int]] = {}
    for phones in variants:
        tokens = tuple(ARPABET.units[phone] for phone in unstressed(phones))
        main = {place for place, p in enumerate(phones) if p.endswith("1")}
        stresses[tokens] = stresses.get(tokens, frozenset()) | main
    return Word(
        text, offset, (*stresses,), guessed, {} if guessed else stresses
    )


@lru_cache(maxsize=2**14)
def _letters(text: str, phones: Phones) -> list[range]:
    typed = [*regex.finditer(r"\X", text)]
    plain = "".join(
        unicodedata.normalize("NFD", letter[0].lower())[0] for letter in typed
    )
    is_spelled = all(c.isalpha() or is_mark(c) for c in plain)
    if not is_spelled or max(len(plain), len(phones)) > _LONGEST_WORD:
        return []
    return [
        range(typed[span[0]].start(), typed[span[-1]].end())
        for span in letter_spans(plain, phones)
    ]


@lru_cache(maxsize=2**14)
def _word_of_readings(ways: tuple[Reading, ...]) -> Word:
    share = max(_VARIANTS_SHARED // len(ways), _LEAST_OF_A_READING)
    each = [combinations([*map(lexicon.pronounce, way)], share) for way in ways]
    # Every reading gets a variant before any gets its second.
    variants = [*dict.fromkeys(filter(None, chain(*zip_longest(*each))))]
    guessed = not all(map(lexicon.look_up, ways[0]))
    return word_of_phones("", 0, variants[:_MOST_VARIANTS], guessed)
