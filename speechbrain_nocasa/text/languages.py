"""Languages, as Whisper and the IPA converters name them."""

from dataclasses import dataclass
from typing import Any, Self

from ..errors import InputError

CMUDICT = "cmudict"
# The name, ISO 639-3 code and `ipa_code` of the shipped models' languages,
# which must not wait seconds for transformers to give Whisper's table.
_SHIPPED = {
    "en": ("English", "eng", CMUDICT),
    "id": ("Indonesian", "ind", "ind-Latn"),
    "ms": ("Malay", "msa", "msa-Latn"),
    "ta": ("Tamil", "tam", "tam-Taml"),
}


def language_key(name: str) -> str:
    """Return what all spellings of a language's name or code share.

    Example
    -------
    >>> language_key("Malay"), language_key("MS-my"), language_key("Iban")
    ('ms', 'ms', 'iban')
    """
    name = name.strip().lower()
    plain = name.replace("_", "-").partition("-")[0]  # Less any region.
    for key, (title, long_code, _) in _SHIPPED.items():
        if plain in (key, title.lower(), long_code):
            return key
    return name and _whisper().TO_LANGUAGE_CODE.get(name, name)


def is_shipped(name: str) -> bool:
    """Whether a language is one that the shipped models are for."""
    return language_key(name) in _SHIPPED


def whisper_knows(key: str) -> bool:
    """Whether a `language_key` is that of one of Whisper's languages."""
    return key in _SHIPPED or key in _whisper().LANGUAGES


@dataclass(frozen=True)
class Language:
    """A language of recordings.

    Attributes
    ----------
    name : str
        In English.
    whisper_code : str
        What Whisper is told that it hears.
    ipa_code : str or None
        An Epitran code or "cmudict". With None there is no PER.
    """

    name: str
    whisper_code: str
    ipa_code: str | None

    @classmethod
    def named(
        cls,
        name: str,
        whisper_language: str | None = None,
        ipa_code: str | None = None,
    ) -> Self:
        """Look a language up by its English name or its Whisper code.

        Example
        -------
        >>> Language.named("ta")
        Language(name='Tamil', whisper_code='ta', ipa_code='tam-Taml')
        """
        key, code = language_key(name), language_key(whisper_language or name)
        if not whisper_knows(code):
            raise InputError(
                f"Whisper does not know the language {code!r}. Give a name "
                "or code like Malay or ta; a recipe can also borrow a related "
                "one as whisper_language."
            )
        if key in _SHIPPED:
            title, _, usual = _SHIPPED[key]
            return cls(title, code, ipa_code or usual)
        return cls(_whisper().LANGUAGES.get(key, key).title(), code, ipa_code)


def _whisper() -> Any:
    from transformers.models.whisper import tokenization_whisper  # Slow.

    return tokenization_whisper
