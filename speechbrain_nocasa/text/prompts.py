"""A prompt's words, each with the ways in which it may be said."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ..errors import InputError
from .spelling import check_length
from .vocabulary import Vocabulary
from .words import TypedWord, typed_words

Tokens = tuple[int, ...]
# For each word: its units, as a list or with spaces between, or else None.
Pronunciations = Sequence[Sequence[str] | None]


@dataclass(frozen=True)
class Word:
    """A word of a prompt.

    Attributes
    ----------
    text : str
        As typed, without the punctuation around it.
    offset : int
        Where `text` starts in the prompt.
    variants : tuple
        The tokens of each accepted pronunciation, the usual one first.
    guessed : bool
        Whether the dictionary lacks it.
    stresses : mapping
        For each variant, the places of the units that may bear its main
        stress, where that is known.
    """

    text: str
    offset: int
    variants: tuple[Tokens, ...]
    guessed: bool = False
    stresses: Mapping[Tokens, frozenset[int]] = field(default_factory=dict)


class PromptReader:
    """Turns prompts into a model's units. A subclass knows how words are said.

    Arguments
    ---------
    vocabulary : Vocabulary
        The model's units.
    """

    # What a model folder calls this way of reading.
    name: ClassVar[str]

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        # What each of a phone head's units counts as in these prompts.
        self.heard_as = {unit: unit for unit in vocabulary.units}

    def read(
        self, prompt: str, pronunciations: Pronunciations | None = None
    ) -> list[Word]:
        """Return a prompt's words, or raise an `InputError` with the fault.

        A word's entry in `pronunciations` is used in place of its usual units.
        """
        check_length(prompt)
        found = [*self._split(prompt)]
        if not found:
            raise InputError(f"the prompt {prompt!r} has no letters")
        if pronunciations is None:
            pronunciations = [None] * len(found)
        if isinstance(pronunciations, str) or len(pronunciations) != len(found):
            raise InputError(
                f"give a list of pronunciations, one for each of the prompt's "
                f"{len(found)} word(s)"
            )
        whole = TypedWord(prompt)
        return [
            self._usual_word(whole.part(offset, offset + len(text)))
            if given is None
            else self._given_word(text, offset, _listed(given))
            for (offset, text), given in zip(found, pronunciations, strict=True)
        ]

    def ipa(self, unit: str) -> str | None:
        """Return a unit in the IPA, if its sound is known."""
        return None

    def letters(self, text: str, units: Sequence[str]) -> list[range]:
        """Return where each unit is in a word's text, if that is known."""
        return []

    def syllables(self, units: Sequence[str]) -> list[range]:
        """Return the places of each syllable's units, if those are known."""
        return []

    def _split(self, prompt: str) -> Iterator[tuple[int, str]]:
        return typed_words(prompt)

    def _usual_word(self, typed: TypedWord) -> Word:
        raise NotImplementedError

    def _given_word(self, text: str, offset: int, units: list[str]) -> Word:
        known = self.vocabulary.units
        found = []
        for unit in units:
            plain = unit.rstrip("012")
            forms = unit, plain.upper(), plain.lower()
            found.append(next((form for form in forms if form in known), unit))
        self._refuse_unknown([unit for unit in found if unit not in known])
        return Word(text, offset, (tuple(known[unit] for unit in found),))

    def _refuse_unknown(self, units: Sequence[str]) -> None:
        if units:
            raise InputError(
                f"the model has no unit {units[0]!r}: it has "
                f"{' '.join(sorted(self.vocabulary.units))}"
            )


class AlphabetReader(PromptReader):
    """Reads a prompt in a backbone's own letters, or in its phones.

    Phones are written with spaces between them, and | between words.

    Example
    -------
    >>> ab = Vocabulary({"a": 1, "b": 2}, blank=0, word_boundary=None)
    >>> [word.variants for word in AlphabetReader(ab).read("Ab, ba!")]
    [((1, 2),), ((2, 1),)]
    """

    name = "alphabet"

    def _split(self, prompt: str) -> Iterator[tuple[int, str]]:
        in_phones = self.vocabulary.reads_as_phones(prompt)
        return _phone_groups(prompt) if in_phones else typed_words(prompt)

    def _usual_word(self, typed: TypedWord) -> Word:
        tokens = tuple(self.vocabulary.encode(typed.text))
        return Word(typed.text, typed.offset, (tokens,))


def join_words(
    words: Iterable[Sequence[int]], vocabulary: Vocabulary
) -> list[int]:
    """Return words' tokens in a row, with any word boundary between them."""
    boundary = vocabulary.word_boundary
    between = [] if boundary is None else [boundary]
    return [t for word in words for t in (*between, *word)][len(between) :]


def split_pronunciations(text: str) -> Pronunciations | None:
    """Read pronunciations that are written with | between words.

    Example
    -------
    >>> split_pronunciations("W IY | | B EH R")
    ['W IY', None, 'B EH R']
    """
    return [p.strip() or None for p in text.split("|")] if text else None


def _phone_groups(prompt: str) -> Iterator[tuple[int, str]]:
    for match in re.finditer(r"[^|\s]([^|]*[^|\s])?", prompt):
        yield match.start(), match[0]


def _listed(given: Sequence[str]) -> list[str]:
    units = given.split() if isinstance(given, str) else [*map(str, given)]
    if not units:
        raise InputError("a pronunciation is empty: None keeps the usual one")
    return units
