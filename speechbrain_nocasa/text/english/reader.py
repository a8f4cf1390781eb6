"""English prompts as ARPAbet phones."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice, product

import regex

from ...errors import InputError
from ..prompts import PromptReader, Word, is_mark
from ..spelling import split_letters
from . import lexicon
from .arpabet import ARPABET, IPA, Phones, from_ipa, syllables, unstressed
from .graphemes import letter_spans
from .numerals import readings

_LONGEST_WORD = 50
_MOST_VARIANTS = 24
_VARIANTS_OF_A_READING = 4


class EnglishReader(PromptReader):
    """Reads words by the CMU dictionary, and speaks numbers and symbols out.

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

    def _usual_word(self, text: str, offset: int) -> Word:
        decomposed = unicodedata.normalize("NFD", text)
        plain = "".join(
            c for c in decomposed if unicodedata.category(c) != "Mn"
        )
        parts, guessed = [], False
        for ways in readings(plain):
            variants: list[Phones] = []
            for way in ways:
                _refuse_foreign(way, text)
                spoken = split_letters(way)
                guessed |= not all(map(lexicon.look_up, spoken))
                each = [lexicon.look_up(w) or lexicon.guess(w) for w in spoken]
                variants += _joined(
                    each, _VARIANTS_OF_A_READING if ways[1:] else _MOST_VARIANTS
                )
            parts.append(variants)
        whole = _joined(parts, _MOST_VARIANTS)
        if not all(whole):
            raise InputError(f"{text!r} has nothing to say")
        return word_of_phones(text, offset, whole, guessed)

    def _given_word(self, text: str, offset: int, units: list[str]) -> Word:
        phones = tuple(unit.upper() for unit in units)
        if not {*unstressed(phones)} <= {*IPA} and (ipa := from_ipa(units)):
            phones = ipa
        self._refuse_unknown([p for p in unstressed(phones) if p not in IPA])
        return word_of_phones(text, offset, [phones])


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


def _refuse_foreign(spoken: str, text: str) -> None:
    if unknown := [
        repr(c)
        for c in dict.fromkeys(spoken)
        if not (c == " " or is_mark(c) or (c.isascii() and c.isalpha()))
    ]:
        raise InputError(
            f"the model cannot say {', '.join(unknown)} in {text!r}: write it "
            "in English letters, or give its pronunciation"
        )


def _joined(parts: list[list[Phones]], most: int) -> list[Phones]:
    choices = islice(product(*parts), most)
    return [tuple(chain.from_iterable(choice)) for choice in choices]
