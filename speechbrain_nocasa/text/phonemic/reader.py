"""Prompts as common phones, in a language that is spelled as it sounds."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import regex
from rapidfuzz.distance import Levenshtein

from ...errors import InputError
from ..phonemes import epitran_for
from ..prompts import PromptReader, Word
from ..spelling import split_letters
from ..vocabulary import Vocabulary
from ..words import TypedWord, is_mark
from .inventory import INVENTORY, VOWELS, common_phones, nearest_phones

_MOST_VARIANTS = 16


@dataclass(frozen=True)
class Orthography:
    """How a language is read aloud.

    Arguments
    ---------
    name : str
        In English.
    code : str
        Its ISO 639-1 code, or Common Voice's.
    epitran : str
        Epitran's code for it.
    merges : dict
        Phones that it does not tell apart, each with the one it counts as.
    variants : list
        Other usual ways to say a word: pairs of a regular expression over its
        phones, with spaces between, and the replacement.
    """

    name: str
    code: str
    epitran: str
    merges: dict[str, str] = field(default_factory=dict)
    variants: Sequence[Sequence[str]] = ()


class EpitranReader(PromptReader):
    """Reads words by Epitran's rules, into the phones that the language has.

    Example
    -------
    >>> malay = EpitranReader(Orthography("Malay", "ms", "msa-Latn"))
    >>> units = malay.vocabulary.decode(malay.read("Nyanyi!")[0].variants[0])
    >>> units, malay.letters("Nyanyi", units)[:2]
    (['ɲ', 'a', 'ɲ', 'i'], [range(0, 2), range(2, 3)])
    """

    name = "epitran"

    def __init__(self, orthography: Orthography) -> None:
        self.orthography = orthography
        self._epitran = epitran_for(orthography.epitran)
        spellings = [*self._epitran.epi.g2p]
        self._scripts = {_script(letter) for letter in "".join(spellings)} - {
            ""
        }
        said = [*map(self._epitran.transliterate, spellings)]
        own = {phone for ipa in said for phone in common_phones(ipa)}
        merges = orthography.merges
        heard_as = {
            phone: merges.get(phone) or merges.get(nearest, nearest)
            for phone, nearest in nearest_phones(own).items()
        }
        units = {phone: INVENTORY.units[phone] for phone in heard_as.values()}
        super().__init__(Vocabulary(units, INVENTORY.blank, None))
        self.heard_as = heard_as

    def ipa(self, unit: str) -> str:
        """Return the unit, which is in the IPA already."""
        return unit

    def syllables(self, units: Sequence[str]) -> list[range]:
        """Start a syllable at each vowel, or at the consonant before it."""
        vowels = [place for place, unit in enumerate(units) if unit in VOWELS]
        starts = [max(vowel - 1, last + 1) for last, vowel in pairwise(vowels)]
        return [range(*edges) for edges in pairwise([0, *starts, len(units)])]

    def letters(self, text: str, units: Sequence[str]) -> list[range]:
        """Return the letters of each unit, with any signs that they bear."""
        spans: list[range] = []
        said: list[str] = []
        # A letter that adds no sound belongs with the last, as the g of "ng".
        for letter in regex.finditer(r"\X", text):
            if is_mark(letter[0][0]):
                continue
            so_far = self._phones(text[: letter.end()])
            if len(so_far) <= len(said) and spans:
                last = spans[-1]
                longer = range(last.start, letter.end())
                spans = [longer if span == last else span for span in spans]
            spans += [range(*letter.span())] * (len(so_far) - len(spans))
            said = so_far
        places = [0] * len(units)
        for edit in Levenshtein.opcodes(said, units):
            for step, place in enumerate(range(edit.dest_start, edit.dest_end)):
                places[place] = min(
                    edit.src_start + step, max(edit.src_end - 1, 0)
                )
        return [spans[place] if spans else range(len(text)) for place in places]

    def _usual_word(self, typed: TypedWord) -> Word:
        text, offset = typed.text, typed.offset
        if foreign := [
            repr(c)
            for c in dict.fromkeys(text)
            if not (is_mark(c) or _is_sign(c) or _script(c) in self._scripts)
        ]:
            raise InputError(
                f"{self.orthography.name} has no {', '.join(foreign)}, as in "
                f"{text!r}: write numbers and symbols as words, or give the "
                "prompt's language with --language"
            )
        forms = [" ".join(self._phones(text))]
        if not forms[0]:
            raise InputError(f"{text!r} has nothing to say")
        for pattern, replacement in self.orthography.variants:
            forms += [re.sub(pattern, replacement, form) for form in forms]
            forms = [*dict.fromkeys(forms)][:_MOST_VARIANTS]
        variants = (self._tokens(form.split()) for form in forms if form)
        return Word(text, offset, (*dict.fromkeys(variants),))

    def _given_word(self, text: str, offset: int, units: list[str]) -> Word:
        tied = re.sub("(t(?=[ʃs])|d(?=ʒ))", "\\1\u0361", " ".join(units))
        if not (phones := self._own(common_phones(tied))):
            self._refuse_unknown(units)
        return Word(text, offset, (self._tokens(phones),))

    def _phones(self, text: str) -> list[str]:
        words = map(self._epitran.transliterate, split_letters(text))
        return self._own(common_phones("".join(words)))

    def _own(self, phones: Sequence[str]) -> list[str]:
        return [
            self.heard_as[phone] for phone in phones if phone in self.heard_as
        ]

    def _tokens(self, phones: Sequence[str]) -> tuple[int, ...]:
        return tuple(
            self.vocabulary.units[phone] for phone in self._own(phones)
        )


def _script(character: str) -> str:
    """Return "LATIN", "TAMIL" or the like, and for what is no letter ""."""
    name = unicodedata.name(character, "") if character.isalpha() else ""
    return name.partition(" ")[0]


def _is_sign(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
