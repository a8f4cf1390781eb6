"""Where a prompt's words start and end, in any language."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from .spelling import APOSTROPHES, is_silent

# How many characters on each side of a word may bear on how it is read.
_REACH = 40
# Of a web page, a mailbox or a file.
ADDRESS = regex.compile(
    r"""(?<![\w.@-])
    (?: (?:https?://|www\.|[\w.-]{1,64}@)[\w-]+(?:\.(?![A-Z][a-z])[\w-]+)+
      | (?:[\w-]{1,64}\.){1,4}
        (?:com|org|net|edu|gov|info|io|(?:co|ac)(?=\.[a-z]{2}\b)|pdf|txt|jpg)
        (?:\.[a-z]{2})?\b
    ) (?:/[\w-]+(?:\.[a-z]+)?)*""",
    regex.VERBOSE,
)
# Punctuation that is a part of its word.
_JOINED = rf"""{ADDRESS.pattern}
    | (?<![\w{APOSTROPHES}])                               # U.S., Ph.D., km/h
      (?: (?:\p{{L}}\.){{1,12}}\p{{L}}
        | (?i: ph\.d | [bm]\.(?:sc|ed) | w/o | c/o | n/a
             | (?:[kc]?m|mi|ft|[mk]?g|m?l)/(?:hr?|s|sec|min|kg|[dm]?l) )
      ) (?!\p{{L}}|\p{{M}})
    | (?<!\d) (?:\d{{1,3}}(?:,\d{{3}})+|\d\d?(?:,\d\d){{1,4}},\d{{3}}) (?!\d)
    | (?<=\d) [.:/] (?=\d)
    | (?<![^\s(\[=$£€-]) \. (?=\d)
"""
_PUNCTUATION = regex.compile(
    rf"(?P<joined>{_JOINED}) | -{{2,}} | \p{{P}}", regex.VERBOSE
)
# Hyphens, and the marks inside Catalan and Hebrew words.
_INSIDE_WORDS = {*APOSTROPHES, *"-‐‑·־׳״"}


class TypedWord(NamedTuple):
    """A word, where it starts, and a little of the text on each side of it."""

    text: str
    offset: int = 0
    before: str = ""
    after: str = ""

    def part(self, start: int, stop: int) -> "TypedWord":
        """Return some of the text, with the rest of it as context."""
        before = self.before + self.text[max(start - _REACH, 0) : start]
        after = self.text[stop : stop + _REACH] + self.after
        return TypedWord(
            self.text[start:stop],
            self.offset + start,
            before[-_REACH:],
            after[:_REACH],
        )


def typed_words(prompt: str) -> Iterator[tuple[int, str]]:
    """Give each word's offset and text, less the punctuation around it.

    Example
    -------
    >>> [text for _, text in typed_words("“Go!”said U.S.A.,at 10:30,twice")]
    ['Go', 'said', 'U.S.A', 'at', '10:30', 'twice']
    """
    for match in regex.finditer(r"\S+", _PUNCTUATION.sub(_spaced, prompt)):
        said = [i for i, c in enumerate(match[0]) if not is_mark(c)]
        if said:
            sign = regex.match(r"-?\.?(?=[\d$£€])", match[0])  # As in -3, .5
            first = 0 if sign else said[0]
            yield match.start() + first, match[0][first : said[-1] + 1]


def in_context(prompt: str) -> Iterator[TypedWord]:
    """Give each word with the text around it."""
    for offset, text in typed_words(prompt):
        yield TypedWord(prompt).part(offset, offset + len(text))


def is_mark(character: str) -> bool:
    """Whether a reader passes over a character."""
    return (
        is_silent(character)
        or character in APOSTROPHES
        or unicodedata.category(character) == "Cf"
    )


def _spaced(match: regex.Match[str]) -> str:
    mark = match[0]
    stays = match["joined"] or mark in _INSIDE_WORDS or not is_silent(mark[0])
    return mark if stays else " " * len(mark)
