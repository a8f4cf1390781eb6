"""The mistakes that learners of English often make."""

import random
from collections.abc import Sequence

from .arpabet import IPA, Phones, is_vowel

_PAIRS = """
    TH-S TH-T TH-F DH-D DH-Z DH-V R-L R-W L-N V-W V-B V-F F-P F-HH F-S P-B T-D
    K-G T-K D-G B-D P-T T-CH S-SH S-Z Z-JH SH-CH CH-JH JH-Y JH-G ZH-SH ZH-JH N-M
    N-NG IY-IH IY-EY IH-EH EH-AE EH-EY AE-AH AE-AA AH-AA AA-OW AO-OW AO-ER OW-UW
    UW-UH UH-AH ER-AA EY-AY AY-AA AW-OW AW-AA OY-AY
"""
_LINKS = [pair.split("-") for pair in _PAIRS.split()]
NEIGHBOURS = {
    phone: [b if a == phone else a for a, b in _LINKS if phone in (a, b)]
    for phone in IPA
}
_FULL_VOWELS = "AE", "EH", "AA", "AH", "IH"


def substitutions(phones: Sequence[str]) -> list[Phones]:
    """Return a word with each sound swapped for a like one.

    Unstressed vowels stay, since fluent speakers vary them freely.

    Example
    -------
    >>> substitutions(["AH0", "M"])
    [('AH0', 'N')]
    """
    return [
        (*phones[:place], other + phone[2:], *phones[place + 1 :])
        for place, phone in enumerate(phones)
        if not phone.endswith("0")
        for other in NEIGHBOURS[phone[:2]]
    ]


def deletions(phones: Sequence[str]) -> list[Phones]:
    """Return a word without each consonant at an end or in a cluster."""
    return [
        (*phones[:place], *phones[place + 1 :])
        for place, phone in enumerate(phones)
        if len(phones) > 2
        and not is_vowel(phone)
        and (
            place in (0, len(phones) - 1)
            or not (is_vowel(phones[place - 1]) and is_vowel(phones[place + 1]))
        )
    ]


def insertions(phones: Sequence[str]) -> list[Phones]:
    """Return a word with a vowel inside each cluster, or after its end."""
    return [
        (*phones[:place], vowel, *phones[place:])
        for place in range(1, len(phones) + 1)
        if not any(map(is_vowel, phones[place - 1 : place + 1]))
        for vowel in ("AH0", "IH0")
    ]


def move_stress(phones: Sequence[str], draw: random.Random) -> Phones | None:
    """Stress another syllable, if there is one. Half the time vowels follow."""
    others = [i for i, phone in enumerate(phones) if phone[2:] in ("0", "2")]
    stressed = [i for i, phone in enumerate(phones) if phone[2:] == "1"]
    if not others or len(stressed) != 1:
        return None
    moved = [p[:2] + "0" if is_vowel(p) else p for p in phones]
    place = draw.choice(others)
    moved[place] = moved[place][:2] + "1"
    if draw.random() < 0.5:
        if moved[place] == "AH1":
            moved[place] = draw.choice(_FULL_VOWELS) + "1"
        if moved[stressed[0]][:2] in _FULL_VOWELS and draw.random() < 0.6:
            moved[stressed[0]] = "AH0"
    return tuple(moved)
