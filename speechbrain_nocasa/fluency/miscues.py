"""How a reading departs from its text, word by word."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq

from ..text.spelling import split_letters

_LONGEST_REPEAT = 4


@dataclass(frozen=True)
class Miscues:
    """Words that were not simply read.

    Attributes
    ----------
    misread : tuple
        Pairs of the text's word and the word heard in its place.
    skipped, repeated, added : tuple of str
        In order.
    """

    misread: tuple[tuple[str, str], ...] = ()
    skipped: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()
    added: tuple[str, ...] = ()


def find_miscues(text: Sequence[str], heard: Sequence[str]) -> Miscues:
    """Match as many words as possible, and sort out those that are left.

    Example
    -------
    >>> miscues = find_miscues("the cat sat".split(), "the the cap".split())
    >>> miscues.repeated, miscues.misread, miscues.skipped
    (('the',), (('cat', 'cap'),), ('sat',))
    """
    misread: list[tuple[str, str]] = []
    skipped: list[str] = []
    repeated: list[str] = []
    added: list[str] = []
    in_text = in_heard = 0
    for match in LCSseq.opcodes(text, heard).as_matching_blocks():
        missed = text[in_text : match.a]
        extra: list[str] = []
        reach = match.b - in_heard
        # A repeat echoes a correct word just before this gap, or just after.
        echoes = {
            *heard[max(in_heard - reach, 0) : in_heard],
            *heard[match.b : match.b + reach],
        }
        for word in heard[in_heard : match.b]:
            (repeated if word in echoes else extra).append(word)
        misread += zip(missed, extra, strict=False)
        skipped += missed[len(extra) :]
        added += extra[len(missed) :]
        in_text, in_heard = match.a + match.size, match.b + match.size
    return Miscues(
        tuple(misread), tuple(skipped), tuple(repeated), tuple(added)
    )


def find_correct(text: Sequence[str], heard: Sequence[str]) -> list[bool]:
    """Return whether `find_miscues` matches each of the text's words."""
    edits = LCSseq.editops(text, heard)
    missed = {edit.src_pos for edit in edits if edit.tag == "delete"}
    return [index not in missed for index in range(len(text))]


def find_repeats(transcript: str) -> Miscues:
    """Find the words and phrases that are said twice running, with no text.

    A hyphenated doubling, as in Malay plurals, is no repeat.

    Example
    -------
    >>> find_repeats("Ada dua, ada dua kanak-kanak").repeated
    ('ada', 'dua')
    """
    kept: list[list[str]] = []
    repeated: list[str] = []
    for token in filter(None, map(split_letters, transcript.split())):
        kept.append(token)
        for size in range(1, _LONGEST_REPEAT + 1):
            if kept[-size:] == kept[-2 * size : -size]:
                repeated += [word for words in kept[-size:] for word in words]
                del kept[-size:]
                break
    return Miscues(repeated=tuple(repeated))
