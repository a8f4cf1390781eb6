"""English sentences that are rated phone by phone, by word, and as a whole."""

from dataclasses import dataclass, field

from ..scale import BEST, BEST_PHONE, SENTENCE_SCORES, WORD_SCORES
from ..text.english.arpabet import ARPABET
from .clips import Clip

PHONE = "phone"
WORD_KEYS = tuple(f"word_{name}" for name in WORD_SCORES)
SCORE_KEYS = PHONE, *WORD_KEYS, *SENTENCE_SCORES


@dataclass(frozen=True)
class RatedSentence(Clip):
    """A clip with ratings at every level.

    Attributes
    ----------
    group : str
        Speakers to report apart.
    phones : list
        The ARPAbet phones that the raters expected of each word.
    ratings : dict
        For each of `SCORE_KEYS`, the rating of each phone, or of each word, or
        the sentence's one. Phones are rated up to 2, and the rest up to 10.
    experts : dict
        For those keys that have them, every expert's rating of each.
    """

    group: str = ""
    phones: list[list[str]] = field(default_factory=list)
    ratings: dict[str, list[float]] = field(default_factory=dict)
    experts: dict[str, list[list[float]]] = field(default_factory=dict)

    def mistakes(self) -> list[str]:
        """Return what is wrong with the phones and the ratings."""
        phones = [phone for word in self.phones for phone in word]
        found = [
            f"{phone!r} is not an ARPAbet phone"
            for phone in sorted({*phones} - {*ARPABET.units})
        ]
        if len(self.phones) != len(self.text.split()) or not all(self.phones):
            found.append("every word needs its phones")
        counts = {
            PHONE: len(phones),
            **dict.fromkeys(WORD_KEYS, len(self.phones)),
        }
        for key in SCORE_KEYS:
            count, best = (
                counts.get(key, 1),
                BEST_PHONE if key == PHONE else BEST,
            )
            values = self.ratings.get(key, [])
            if len(values) != count or not all(0 <= v <= best for v in values):
                found.append(f"{key} needs {count} rating(s) from 0 to {best}")
        return found
