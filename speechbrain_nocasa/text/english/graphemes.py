"""Which letters of an English word spell each of its phones."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from .arpabet import Phones, is_vowel

# Phones, joined by -, and their usual spellings. A vowel may end in an R that
# is not said.
_GRAPHEME_TABLE = """
    AA: a o al au aw ah ar ear aa augh ough | AE: a au | AW: ou ow ough au ao
    AH: a e i o u y ou oo ai ia ie io eo er or ar ur our re ure ough ah
    AO: o a au aw al oa ou augh ough or ore oor our oar ar
    AY: i y ie igh ei eigh ye eye uy ai ay | EH: e ea a ai ay ie ei ae
    ER: er ir ur or ar ear our re ure r yr err urr irr orr arr eur olo
    EY: a ai ay e ea ei ey eigh aigh et ae | IH: i y e a u o ee ea ie ei ui ai
    IY: e ee ea i y ie ei ey eo ae oe | OW: o oa oe ow ou ough oh au eau ol
    OY: oi oy | UH: oo u o ou oul | UW: oo u o ou ue ui ew oe eu ough wo
    B: b bb | CH: ch tch t c cc cz ti | D: d dd ed | DH: th | F: f ff ph gh
    G: g gg gh gu gue | HH: h wh j | JH: j g dg dge d dj gg gi
    K: c k ck ch cc q qu que kk kh cq | L: l ll | M: m mm mb mn
    N: n nn kn gn pn | NG: ng n ngue | P: p pp | R: r rr wr rh
    S: s ss c sc ps z st | SH: sh ti ci ssi si ch s ss c sch t sci
    T: t tt ed th bt pt d dt | TH: th | V: v f w ph | W: w wh u o
    Y: y i j e ll | Z: z zz s ss x | ZH: s si g z j zh
    K-S: x xc | G-Z: x | K-SH: x xi | G-ZH: x | T-S: z zz | W-AH: o | W-AA: oi
    Y-UW: u ue ew eu eau iew ewe | Y-UH: u eu | Y-AH: u | Y-ER: ur ure
    AH-W: u | UW-W: u
"""
# A weak vowel with no letter of its own, as in "little", "prism" and "Max's".
_SYLLABIC_TABLE = "AH-L: le l | AH-M: m | AH-N: n | AH-Z: s | IH-Z: s | AH-K: c"
_NAME_TABLE = """
    EY B-IY S-IY D-IY IY EH-F JH-IY EY-CH AY JH-EY K-EY EH-L EH-M EH-N OW P-IY
    K-Y-UW AA-R EH-S T-IY Y-UW V-IY D-AH-B-AH-L-Y-UW EH-K-S W-AY Z-IY
"""
LETTER_NAMES = {
    letter: tuple(name.split("-"))
    for letter, name in zip(
        "abcdefghijklmnopqrstuvwxyz", _NAME_TABLE.split(), strict=True
    )
}
# What each step of an alignment costs.
_USUAL, _SILENT_E, _RARE, _SILENT = 2, 3, 5, 6
_ODD_VOWEL, _ODD, _UNSPELLED = 6, 14, 15


class Grapheme(NamedTuple):
    """Letters and the phones that they spell. Either may be empty."""

    letters: str
    phones: Phones


def _spellings() -> dict[str, dict[Phones, int]]:
    costs = {letter: {name: _RARE} for letter, name in LETTER_NAMES.items()}
    costs["z"]["Z", "EH", "D"] = _RARE
    for table, cost in (_GRAPHEME_TABLE, _USUAL), (_SYLLABIC_TABLE, _RARE):
        for row in table.strip().replace("\n", "|").split("|"):
            phones, graphemes = row.split(":")
            for letters in graphemes.split():
                own = costs.setdefault(letters, {})
                # A doubled letter is seldom split.
                is_double = letters == letters[0] * 2
                own[tuple(phones.strip().split("-"))] = cost - is_double
    return costs


_SPELLINGS = _spellings()
_LONGEST = max(map(len, _SPELLINGS))


@lru_cache(maxsize=2**14)
def align(word: str, phones: Phones) -> tuple[Grapheme, ...]:
    """Cut a lower-case word into graphemes, or none if it is not so spelled.

    Example
    -------
    >>> [letters for letters, _ in align("knight", ("N", "AY", "T"))]
    ['kn', 'igh', 't']
    """
    # By the letters and phones used: the least cost, and the place before.
    best = {(0, 0): (0, (0, 0))}
    for i in range(len(word) + 1):
        for j in range(len(phones) + 1):
            for size, count, cost in _steps(word, phones, i, j):
                cost += best[i, j][0]
                after = i + size, j + count
                if after not in best or cost <= best[after][0]:
                    best[after] = cost, (i, j)
    path = [(len(word), len(phones))]
    # Such letters stand for the word, as "Dr" does, and do not spell it.
    if best[path[0]][0] > _RARE * len(phones) + _SILENT:
        return ()
    while any(path[-1]):
        path.append(best[path[-1]][1])
    return tuple(
        Grapheme(word[i:stop], phones[j:end])
        for (i, j), (stop, end) in pairwise(reversed(path))
    )


def letter_spans(word: str, phones: Phones) -> list[range]:
    """Return the letters of each phone. One that has none takes a neighbour's.

    Example
    -------
    >>> letter_spans("axe", ("AE", "K", "S"))
    [range(0, 1), range(1, 2), range(1, 2)]
    """
    spans, start = [], 0
    for letters, own in align(word, phones):
        spans += [range(start, start + len(letters))] * len(own)
        start += len(letters)
    last = next(filter(None, spans), None)
    return [last := span or last for span in spans] if last else []


def _steps(
    word: str, phones: Phones, i: int, j: int
) -> Iterator[tuple[int, int, int]]:
    """Give each next grapheme's number of letters and of phones, and cost."""
    for size in range(1, min(_LONGEST, len(word) - i) + 1):
        for own, cost in _SPELLINGS.get(word[i : i + size], {}).items():
            if phones[j : j + len(own)] == own:
                yield size, len(own), cost
    if j < len(phones):
        yield 0, 1, _UNSPELLED
    if i == len(word):
        return
    if not word[i].isalpha():
        yield 1, 0, 0
        return
    yield 1, 0, _SILENT_E if word[i] == "e" else _SILENT
    if j < len(phones):
        are_vowels = word[i] in "aeiouy" and is_vowel(phones[j])
        yield 1, 1, _ODD_VOWEL if are_vowels else _ODD
