"""Chooses a language of a checkpoint that has many, as MMS does."""

from collections.abc import Collection

from ..errors import InputError


def language_code(language: str, codes: Collection[str], source: str) -> str:
    """Return which of a checkpoint's ISO 639-3 codes a language has.

    Arguments
    ---------
    language : str
        An English name, or any ISO 639 code.
    codes : collection of str
        The checkpoint's. Some end in a script or a dialect.
    source : str
        Names the checkpoint in errors.

    Example
    -------
    >>> language_code("Malay", ["ind", "tam", "zlm"], "MMS")
    'zlm'
    """
    if language in codes:
        return language
    own, related = _iso_codes(language.strip())
    found = [code for code in codes if code.partition("-")[0] in own]
    if len(found) == 1:
        return found[0]
    near = found or [c for c in codes if c.partition("-")[0] in related]
    advice = (
        f"choose from {', '.join(sorted(near))}"
        if near
        else f"give a name, or one of its codes, such as {min(codes)}"
    )
    raise InputError(f"{source} has no one language {language!r}: {advice}")


def _iso_codes(language: str) -> tuple[set[str], set[str]]:
    """Return a language's own codes, and those of the varieties under it."""
    from iso639 import Lang, is_language  # Its tables are large.

    spellings = language.lower(), language, language.title()
    known = next(filter(is_language, spellings), None)
    if known is None:
        return set(), set()
    entry = Lang(known)
    varieties = entry.individuals()
    # "Malay (macrolanguage)" is msa, and "Malay (individual language)" zlm.
    name = entry.name.partition(" (")[0]
    namesakes = {v.pt3 for v in varieties if v.name.startswith(f"{name} (")}
    return {entry.pt3, *namesakes}, {v.pt3 for v in varieties}
