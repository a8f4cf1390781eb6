"""Typed text as words: its case, punctuation and Unicode form."""

import re
import unicodedata

from ..errors import InputError
from ..limits import PROMPT_CHARACTERS

APOSTROPHES = "'’‘‛´`ʼ′＇"
_PLAIN_APOSTROPHES = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
# Unicode files these under punctuation, but a reader says them aloud.
_SPOKEN_MARKS = "#%&@§‰"


def split_letters(text: str) -> list[str]:
    """Return a text's words, in the letters that a new model should have.

    Example
    -------
    >>> split_letters("“It’s 5 o-clock, Åse!”")
    ["it's", 'o', 'clock', 'åse']
    """
    return "".join(
        lower_case(c) if c == "'" or unicodedata.category(c)[0] in "LM" else " "
        for c in tidy(text)
        if unicodedata.category(c) != "Cf"
    ).split()


def spoken_words(text: str) -> list[str]:
    """Return `split_letters`, but refuse what that would drop and a reader say.

    Example
    -------
    >>> spoken_words("Dua, tiga!")
    ['dua', 'tiga']
    """
    check_length(text)
    if unsaid := [
        repr(c)
        for c in dict.fromkeys(tidy(text))
        if c in _SPOKEN_MARKS or unicodedata.category(c).startswith(("N", "Sc"))
    ]:
        raise InputError(
            f"{text!r} has {', '.join(unsaid)}: write numbers and symbols as "
            "words"
        )
    if not (words := split_letters(text)):
        raise InputError(f"{text!r} has no letters")
    return words


def is_in_words(text: str) -> bool:
    """Whether `spoken_words` takes a text."""
    try:
        return bool(spoken_words(text))
    except InputError:
        return False


def word_key(text: str) -> str:
    """Return a typed word as lists of words show it: in NFC and lower case."""
    return lower_case(tidy(text))


def split_phones(text: str) -> list[str]:
    """Return phones that are written with spaces, and perhaps |, between."""
    return unicodedata.normalize("NFC", text).replace("|", " ").split()


def check_length(prompt: str) -> None:
    """Refuse a prompt that is past the limit."""
    if len(prompt) > PROMPT_CHARACTERS:
        raise InputError(
            f"the prompt has {len(prompt)} characters, "
            f"and the limit is {PROMPT_CHARACTERS}"
        )


def tidy(text: str) -> str:
    """Return text in NFC, with plain apostrophes and no single quotes."""
    text = unicodedata.normalize("NFC", text.translate(_PLAIN_APOSTROPHES))
    return re.sub(r"(?<!\w)'|'(?!\w)", " ", text)  # Quotation marks.


def lower_case(text: str) -> str:
    """Lower the case, without the combining dot that "İ" would leave."""
    return text.replace("İ", "i").lower()


def without_accents(text: str) -> str:
    """Return text less its diacritics and its invisible characters."""
    return "".join(
        c
        for c in unicodedata.normalize("NFD", text)
        if unicodedata.category(c) not in ("Mn", "Cf")
    )


def is_silent(piece: str) -> bool:
    """Whether this is a punctuation mark that a reader does not say."""
    return (
        len(piece) == 1
        and unicodedata.category(piece).startswith("P")
        and piece not in _SPOKEN_MARKS
    )
