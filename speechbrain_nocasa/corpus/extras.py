"""What an English model trains on besides rated sentences, with its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..scale import BEST, BEST_PHONE
from ..text.english.arpabet import unstressed
from .copies import Copier, cut_out
from .fluent_speech import FluentClip
from .rated_sentences import PHONE, WORD_KEYS, RatedSentence
from .tables import read_table


@dataclass(frozen=True)
class ExtraClip(RatedSentence):
    """A clip whose labels are borrowed or synthetic. It may lack some.

    Attributes
    ----------
    origin : str
        A degraded "copy" of a sentence, a "word" cut out of one, or "fluent"
        speech.
    original : str
        That sentence's id.
    said : str
        Of fluent speech, its phones with their stress, and | between words.
    """

    origin: Literal["copy", "word", "fluent"] = "copy"
    original: str = ""
    said: str = ""

    def mistakes(self) -> list[str]:
        """Return nothing, as its source has been checked."""
        return []


def copies_of(
    sentence: RatedSentence, copiers: Sequence[Copier]
) -> Iterator[ExtraClip]:
    """Give degraded copies of a sentence, which keep its ratings."""
    paths = [path for make in copiers for path in make(sentence.audio)]
    for number, audio in enumerate(paths):
        fields: dict = vars(sentence) | {
            "id": f"{sentence.id} copy {number}",
            "audio": audio,
        }
        yield ExtraClip(**fields, original=sentence.id)


def cut_words(
    sentences: Sequence[RatedSentence], table: Path, folder: Path
) -> Iterator[ExtraClip]:
    """Give single words, by a table of utterance, word, start and end.

    Each keeps its ratings, which also stand for the clip's.
    """
    by_id = {sentence.id: sentence for sentence in sentences}
    for row in read_table(table, ["utterance", "word", "start", "end"]):
        sentence = by_id.get(row.cells["utterance"])
        words = sentence.text.lower().split() if sentence else []
        if not sentence or words.count(word := row.cells["word"]) != 1:
            continue
        index = words.index(word)
        first = sum(map(len, sentence.phones[:index]))
        phones = sentence.phones[index]
        marks = {PHONE: sentence.ratings[PHONE][first : first + len(phones)]}
        start, end = (float(row.cells[edge]) for edge in ("start", "end"))
        yield replace(
            ExtraClip(**vars(sentence), origin="word", original=sentence.id),
            id=f"{sentence.id} word {index}",
            audio=cut_out(sentence.audio, start, end, folder),
            text=word,
            phones=[phones],
            ratings=marks | _of_word(sentence.ratings, index),
            experts=_of_word(sentence.experts, index),
        )


def as_perfect(clip: FluentClip) -> ExtraClip:
    """Label fluent speech as a perfect reading of the phones that it has."""
    phones = [[*unstressed(word.split())] for word in clip.phones.split("|")]
    ratings = {key: [float(BEST)] * len(phones) for key in WORD_KEYS}
    ratings[PHONE] = [BEST_PHONE] * sum(map(len, phones))
    return ExtraClip(
        *(
            clip.place,
            clip.id,
            clip.audio,
            clip.text,
            "",
            f"fluent {clip.speaker}",
        ),
        split="train",
        phones=phones,
        ratings=ratings,
        origin="fluent",
        said=clip.phones,
    )


def _of_word(by_key: dict, index: int) -> dict:
    own = {key: [by_key[key][index]] for key in WORD_KEYS if key in by_key}
    whole = {name: own.get(f"word_{name}") for name in ("total", "accuracy")}
    return own | {name: value for name, value in whole.items() if value}
