"""How a reading departs from its text, by a transcript or by a phone model."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ..results import Insertion, ReadWord, WordFeedback
from ..text.english.arpabet import IPA
from ..text.sounds import SoundedWord, Sounds, sound_out
from ..text.spelling import split_letters, word_key
from .matching import match_words

_LONGEST_REPEAT = 4
# A reading with fewer of its sounds found may be of another text.
_LEAST_FOUND = 0.5


class Miscues(NamedTuple):
    """A prompt's words, and those that were said besides, each in order."""

    words: tuple[ReadWord, ...]
    repeated: tuple[str, ...] = ()
    added: tuple[str, ...] | None = None


def feedback_miscues(
    words: Sequence[WordFeedback], insertions: Sequence[Insertion] = ()
) -> Miscues:
    """Return the miscues in a pronunciation result's words and insertions."""
    return Miscues(
        tuple(map(_read_word, words)),
        tuple(word_key(w.text) for w in words for _ in range(w.repeats)),
        tuple(f"/{i.heard}/" for i in insertions if i.kind == "word"),
    )


def transcript_miscues(
    prompt: str, transcript: str, ipa_code: str | None
) -> Miscues:
    """Match as many words as possible by sound, and sort out those left.

    Example
    -------
    >>> found = transcript_miscues("Four cats", "for for caps", "cmudict")
    >>> [(word.verdict, word.heard) for word in found.words], found.repeated
    ([('correct', None), ('misread', 'caps')], ('for',))
    """
    text, heard = sound_out(prompt, ipa_code), sound_out(transcript, ipa_code)
    expected = {variant for word in text for variant in word.variants}
    sounds = [
        next((v for v in word.variants if v in expected), word.variants[0])
        for word in heard
    ]
    spans = _without_chance(text, sounds, match_words(text, sounds))
    edges = np.cumsum([0, *map(len, sounds)])
    is_used = np.zeros(edges[-1], bool)
    for span in filter(None, spans):
        is_used[span] = True
    is_spare = [is_used[a:b].mean() < 0.5 for a, b in pairwise(edges)]
    # The heard words whose middles are before a sound.
    count_before = ((edges[:-1] + edges[1:]) / 2).searchsorted

    words = [ReadWord(word.text, word.offset, "correct") for word in text]
    repeated: list[str] = []
    added: list[str] = []
    fences = [
        (-1, range(0, 0)),
        *((index, span) for index, span in enumerate(spans) if span),
        (len(text), range(edges[-1], edges[-1])),
    ]
    for (last, before), (following, after) in pairwise(fences):
        first, stop = count_before([before.stop, after.start])
        extra: list[str] = []
        for index, is_echo in enumerate(echoes(sounds, first, stop), first):
            if is_spare[index]:
                own = repeated if is_echo else extra
                own.append(word_key(heard[index].text))
        for index in range(last + 1, following):
            words[index] = (
                replace(words[index], verdict="misread", heard=extra.pop(0))
                if extra
                else replace(words[index], verdict="skipped")
            )
        added += extra
    return Miscues(tuple(words), tuple(repeated), tuple(added))


def echoes(heard: Sequence[Hashable], first: int, stop: int) -> list[bool]:
    """Return whether each word of a gap repeats one just before, or after."""
    reach = stop - first
    around = {
        *heard[max(first - reach, 0) : first],
        *heard[stop : stop + reach],
    }
    return [word in around for word in heard[first:stop]]


def find_repeats(transcript: str) -> tuple[str, ...]:
    """Find the words and phrases that are said twice running, with no text.

    A hyphenated doubling, as in Malay plurals, is no repeat.

    Example
    -------
    >>> find_repeats("Ada dua, ada dua kanak-kanak")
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
    return tuple(repeated)


def _without_chance(
    text: Sequence[SoundedWord],
    heard: Sequence[Sounds],
    spans: list[range | None],
) -> list[range | None]:
    """Where little else matches, a near match is luck: keep the exact ones."""
    said = tuple(chain.from_iterable(heard))
    length = min(len(said), sum(len(word.variants[0]) for word in text))
    if sum(map(len, filter(None, spans))) >= _LEAST_FOUND * length:
        return spans
    return [
        span if span and said[span.start : span.stop] in word.variants else None
        for word, span in zip(text, spans, strict=True)
    ]


def _read_word(word: WordFeedback) -> ReadWord:
    rest = word.start, word.end, word.repeats
    if word.verdict == "mispronounced":
        heard = _sounds_heard(word)
        return ReadWord(word.text, word.offset, "misread", heard, *rest)
    return ReadWord(word.text, word.offset, word.verdict, None, *rest)


def _sounds_heard(word: WordFeedback) -> str:
    """Return what was said in the IPA, or "" if no sound was singled out."""
    if not word.added and all(u.verdict == "correct" for u in word.units):
        return ""
    said = [unit.heard or "" for unit in word.units]
    for sound in reversed(word.added):
        said.insert(sound.position, sound.unit)
    ipa = "".join(
        IPA.get(unit, unit) if word.units[0].ipa else unit for unit in said
    )
    return ipa and f"/{ipa}/"
