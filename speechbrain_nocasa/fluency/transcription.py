"""Transcribes whole recordings of any length, where there is speech."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..audio import SAMPLE_RATE
from ..audio.activity import has_speech, split_at_pauses, trim_silence
from ..lobes.whisper import WINDOW_SECONDS, Whisper
from ..text.spelling import split_letters

_PIECES_AT_A_TIME = 16
# Speech in a shorter piece cannot fill Whisper's tokens: that is a loop.
_CAN_FILL_TOKENS = 8 * SAMPLE_RATE


def transcribe(
    whisper: Whisper, recordings: Sequence[np.ndarray]
) -> list[str | None]:
    """Return each recording's text, or None where Whisper failed.

    It has failed if it finds no word, or never stops on some piece.
    """
    pieces = [
        _spoken_pieces(samples, _longest(whisper)) for samples in recordings
    ]
    texts = iter(_decode(whisper, [p for own in pieces for p in own]))
    joined = [_join([next(texts) for _ in own]) for own in pieces]
    return [text if text and split_letters(text) else None for text in joined]


def sayable(transcript: str | None) -> str | None:
    """Return a transcript less what an English prompt cannot have, or None.

    Example
    -------
    >>> sayable("Café, 好 isn’t it? ♪"), sayable("♪ ...")
    ("Cafe, isn't it?", None)
    """
    plain = unicodedata.normalize("NFKD", transcript or "").replace("’", "'")
    kept = re.sub("[\u0300-\u036f]", "", plain)
    kept = " ".join(re.sub("[^A-Za-z.,;:!?'-]", " ", kept).split())
    return kept if re.search("[A-Za-z]", kept) else None


def hear_voice(whisper: Whisper, samples: np.ndarray) -> np.ndarray:
    """Return Whisper's pooled states, averaged over a recording's pieces."""
    pieces = split_at_pauses(trim_silence(samples), _longest(whisper))
    pooled = [whisper.pool_states(piece) for piece in pieces]
    return np.average(pooled, 0, [*map(len, pieces)])


def _longest(whisper: Whisper) -> int:
    return (whisper.short_windows_up_to or WINDOW_SECONDS) * SAMPLE_RATE - 1


def _spoken_pieces(samples: np.ndarray, longest: int) -> list[np.ndarray]:
    pieces = split_at_pauses(trim_silence(samples), longest)
    if len(pieces) == 1:
        return pieces
    # Whisper writes words on silence.
    return [trim_silence(p) for p in pieces if has_speech(p)]


def _decode(whisper: Whisper, pieces: list[np.ndarray]) -> list[str | None]:
    texts: list[str | None] = []
    for first in range(0, len(pieces), _PIECES_AT_A_TIME):
        texts += whisper.transcribe(pieces[first : first + _PIECES_AT_A_TIME])
    for index, piece in enumerate(pieces):
        if texts[index] is None and len(piece) > _CAN_FILL_TOKENS:
            smaller = _spoken_pieces(piece, 2 * len(piece) // 3)
            texts[index] = _join(_decode(whisper, smaller))
    return texts


def _join(texts: list[str | None]) -> str | None:
    return None if None in texts else " ".join(filter(None, texts))
