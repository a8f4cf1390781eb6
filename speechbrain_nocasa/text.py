"""The one way in for prompts: text becomes a CTC model's tokens."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from .errors import InputError

MAX_PROMPT_CHARACTERS = 2000

_APOSTROPHES = str.maketrans("’‘´`", "''''")
# Unicode files these under punctuation, but a reader says them aloud.
_SPOKEN_MARKS = "#%&@§‰"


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

    def can_spell(self, letter: str) -> bool:
        """Whether the model has this letter, in either case."""
        return bool(self._spell(letter))

    def encode(self, prompt: str) -> list[int]:
        """Return a prompt's tokens, whatever its case and Unicode form.

        Punctuation separates words. Anything else that the model cannot spell
        raises an `InputError` that names it.
        """
        if len(prompt) > MAX_PROMPT_CHARACTERS:
            raise InputError(
                f"the prompt has {len(prompt)} characters, "
                f"and the limit is {MAX_PROMPT_CHARACTERS}"
            )
        text = unicodedata.normalize("NFC", prompt.translate(_APOSTROPHES))
        text = re.sub(r"(?<!\w)'|'(?!\w)", " ", text)  # Quotation marks.
        words: list[list[int]] = [[]]
        unknown = []
        for piece in self._pieces.findall(text):
            if spelling := self._spell(piece):
                words[-1] += spelling
            elif piece == "'" or unicodedata.category(piece[0]) == "Cf":
                continue
            elif piece.isspace() or _is_silent(piece):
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

    @cached_property
    def _pieces(self) -> re.Pattern[str]:
        """Matches the longest unit, since a phone can be several characters."""
        long_units = sorted((u for u in self.units if len(u) > 1), key=len)
        choices = [*map(re.escape, reversed(long_units)), "."]
        return re.compile("|".join(choices), re.DOTALL | re.IGNORECASE)

    def _spell(self, piece: str) -> list[int]:
        if piece != "'" and _is_silent(piece):
            return []
        # "İ".lower() keeps a combining dot that no vocabulary has.
        for cased in piece, piece.replace("İ", "i").lower(), piece.upper():
            for units in [cased], unicodedata.normalize("NFD", cased):
                if all(unit in self.units for unit in units):
                    return [self.units[unit] for unit in units]
        return []


def _is_silent(piece: str) -> bool:
    return (
        len(piece) == 1
        and unicodedata.category(piece).startswith("P")
        and piece not in _SPOKEN_MARKS
    )
