"""Notices a prompt that is plainly in another language than its model's.

Names and a made-up word or two say nothing about a language, so they pass.
"""

import re
import unicodedata

from ..errors import InputError
from .english.lexicon import look_up
from .english.readings import is_short_form
from .spelling import check_length, split_letters
from .words import in_context

# The dictionary has most short strings, as names, so the commonest words of a
# language tell more than it does. Other languages have the _SHARED ones too.
_ENGLISH_WORDS = """
    about and are be been but can could did does for from had has have he her
    him his how i'm it it's its like likes my not of our out please said saw she
    should that the their them there these they this those up very was went were
    what when where which who why will with would you your
"""
_MALAY_WORDS = """
    ada adalah adik akan aku anak anda apa atau awak ayah bagi baik banyak belum
    besar bisa boleh buku dalam dan dapat dari dengan di dia hari ia ialah ibu
    ini itu jangan juga kakak kami kamu kasih kau ke kepada kita lagi makan mana
    mereka nama oleh orang pada pagi pergi rumah saja sangat satu saya sedang
    selamat semua siapa sini sudah suka tak telah terima tidak untuk yang
"""
_ENGLISH, _MALAY = set(_ENGLISH_WORDS.split()), set(_MALAY_WORDS.split())
_SHARED = {"a", "am", "at", "i", "in", "is", "it", "on", "to", "we"}
_ENGLISH_SPELLING = re.compile(
    r"th|wh|ck|ee|oo|ou|ea|ow|ew|igh|tion|ll|[^aeiouns]y\b|ay\b|[^aeioun][st]\b"
)
_LEAST_EVIDENCE = 2
_ADVICE = "give its language with --language, or in a language column or field"


def check_english(prompt: str, is_assumed: bool = True) -> None:
    """Refuse another script, and if English `is_assumed` another language.

    Example
    -------
    >>> check_english("Siti and Muthu saw a blicket")
    >>> check_english("Saya suka buku")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    speechbrain_nocasa.errors.InputError: the prompt is not English: ...
    """
    check_length(prompt)
    letters = [c for c in prompt if c.isalpha()]
    latin = sum("LATIN" in unicodedata.name(c, "") for c in letters)
    if 2 * latin < len(letters):
        raise InputError(f"the prompt is not in English letters: {_ADVICE}")
    if is_assumed and _is_foreign(prompt):
        raise InputError(
            f"the prompt is not English: {_ADVICE}. For made-up English "
            "words, give English"
        )


def check_not_english(prompt: str, language: str) -> None:
    """Refuse an English prompt that is to be read in another language."""
    check_length(prompt)
    words = _without_names(prompt)
    signs = sum(
        (word in _ENGLISH) + bool(_ENGLISH_SPELLING.search(word))
        for word in words
    )
    if (
        len(words) >= _LEAST_EVIDENCE
        and signs
        and _MALAY.isdisjoint(words)
        # One sign will do only where the dictionary has every word.
        and sum(not look_up(word) for word in words) <= (signs - 1) // 2
    ):
        raise InputError(f"the prompt is English, not {language}: {_ADVICE}")


def _is_foreign(prompt: str) -> bool:
    words = set(_without_names(prompt))
    foreign = {word for word in words if word in _MALAY or not look_up(word)}
    # With a capital, "Dan" and "Ada" may be names.
    sure = {w for w in words & _MALAY if not look_up(w) or w in prompt.split()}
    evidence = len(foreign) + len(sure) * (len(prompt.split()) > 1)
    against = sum(
        2 if word in _ENGLISH | _SHARED or len(word) > 4 else 0.5
        for word in words - foreign
    )
    return evidence >= _LEAST_EVIDENCE and evidence > against


def _without_names(prompt: str) -> list[str]:
    """Return the words, less short forms and any whose capital marks a name."""
    typed = [w.text for w in in_context(prompt) if not is_short_form(w)]
    is_name = [text[0].isupper() and not prompt.isupper() for text in typed]
    if is_name[1:] and not is_name[1]:
        is_name[0] = False  # Its capital may only start the sentence.
    return [
        word
        for text, is_capital in zip(typed, is_name, strict=True)
        for word in split_letters(text)
        if not is_capital or word in _ENGLISH or word in _MALAY
    ]
