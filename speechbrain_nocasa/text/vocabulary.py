"""A CTC model's letters or phones, and text spelt in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from ..errors import InputError
from .spelling import check_length, is_silent, lower_case, split_phones, tidy


@dataclass(frozen=True)
class Vocabulary:
    """What a CTC head's outputs stand for.

    Arguments
    ---------
    units : dict
        The output index of each letter or phone. No special tokens.
    blank : int
        The output index of the CTC blank.
    word_boundary : int or None
        The output index of the space between words, if the model has one.

    Example
    -------
    >>> vocabulary = Vocabulary({"A": 2, "B": 3}, blank=0, word_boundary=1)
    >>> vocabulary.encode("Ab, ba!")
    [2, 3, 1, 3, 2]
    """

    units: dict[str, int]
    blank: int
    word_boundary: int | None

    @property
    def alternatives(self) -> list[int]:
        """The tokens that can stand in a prompt."""
        boundary = [] if self.word_boundary is None else [self.word_boundary]
        return sorted([*self.units.values(), *boundary])

    @cached_property
    def names(self) -> dict[int, str]:
        """The letter or phone of each token that has one."""
        return {token: unit for unit, token in self.units.items()}

    def can_spell(self, letter: str) -> bool:
        """Whether the model has this letter, in either case."""
        return bool(self._spell(letter))

    def reads_as_phones(self, prompt: str) -> bool:
        """Whether a prompt lists phones, which in X-SAMPA are punctuation."""
        phones = split_phones(prompt) if self.word_boundary is None else []
        return bool(phones) and all(phone in self.units for phone in phones)

    def encode(self, prompt: str) -> list[int]:
        """Return a prompt's tokens, whatever its case and Unicode form.

        Punctuation separates words. Anything else that the model cannot spell
        raises an `InputError` that names it.
        """
        check_length(prompt)
        if self.reads_as_phones(prompt):
            return [self.units[phone] for phone in split_phones(prompt)]
        words: list[list[int]] = [[]]
        unknown = []
        for piece in self._pieces.findall(tidy(prompt)):
            if spelling := self._spell(piece):
                words[-1] += spelling
            elif piece == "'" or unicodedata.category(piece[0]) == "Cf":
                continue
            elif piece.isspace() or is_silent(piece):
                words.append([])
            else:
                unknown.append(piece)
        if unknown:
            listed = ", ".join(map(repr, dict.fromkeys(unknown)))
            raise InputError(
                f"the model cannot spell {listed} in {prompt!r}: write "
                "numbers and symbols as words, in the model's alphabet"
            )
        boundary = [] if self.word_boundary is None else [self.word_boundary]
        tokens = [token for word in words if word for token in boundary + word]
        if not tokens:
            raise InputError(f"the prompt {prompt!r} has no letters")
        return tokens[len(boundary) :]

    def decode(self, tokens: Iterable[int]) -> list[str]:
        """Return the units, with " " between words and no special tokens.

        Example
        -------
        >>> Vocabulary({"A": 2}, 0, 1).decode([1, 2, 1, 1, 9, 2, 2, 1])
        ['A', ' ', 'A', 'A']
        """
        names = self.names
        known = (t for t in tokens if t in names or t == self.word_boundary)
        units: list[str] = []
        for in_word, run in groupby(known, names.__contains__):
            if in_word:
                units += [" ", *(names[token] for token in run)]
        return units[1:]

    def translate(self, other: "Vocabulary") -> dict[int, int]:
        """Return the token in `other` of each token here that has one."""
        pairs = {self.blank: other.blank}
        if self.word_boundary is not None and other.word_boundary is not None:
            pairs[self.word_boundary] = other.word_boundary
        for unit, token in self.units.items():
            if unit in other.units:
                pairs[token] = other.units[unit]
            elif len(spelling := other._spell(unit)) == 1:
                pairs[token] = spelling[0]
        return pairs

    @cached_property
    def _pieces(self) -> re.Pattern[str]:
        """Matches the longest unit, since a phone can be several characters."""
        long_units = sorted((u for u in self.units if len(u) > 1), key=len)
        choices = [*map(re.escape, reversed(long_units)), "."]
        return re.compile("|".join(choices), re.DOTALL | re.IGNORECASE)

    def _spell(self, piece: str) -> list[int]:
        if piece != "'" and is_silent(piece):
            return []
        # Some alphabets have the apostrophe as a letter of its own.
        other = piece.replace("'", "ʼ")
        for cased in piece, lower_case(piece), piece.upper(), other:
            for units in [cased], unicodedata.normalize("NFD", cased):
                if all(unit in self.units for unit in units):
                    return [self.units[unit] for unit in units]
        return []


def frames_needed(tokens: Sequence[int]) -> int:
    """Return CTC's least: a frame a token, and a blank inside each repeat."""
    return len(tokens) + sum(a == b for a, b in pairwise(tokens))
