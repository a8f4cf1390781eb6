"""Transcribes whole recordings of any length, where there is speech."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..activity import speech_probability, trim_silence
from ..audio import SAMPLE_RATE
from ..lobes.whisper import WINDOW_SECONDS, Whisper
from ..text import split_letters

_PIECES_AT_A_TIME = 16
_QUIET_SPAN = SAMPLE_RATE // 4
# Speech in a shorter piece cannot fill Whisper's tokens: that is a loop.
_CAN_FILL_TOKENS = 8 * SAMPLE_RATE


def transcribe(
    whisper: Whisper, recordings: Sequence[np.ndarray]
) -> list[str | None]:
    """Return each recording's text, or None where Whisper failed.

    It has failed if it finds no word, or never stops on some piece.
    """
    longest = (whisper.short_windows_up_to or WINDOW_SECONDS) * SAMPLE_RATE - 1
    pieces = [_spoken_pieces(samples, longest) for samples in recordings]
    texts = iter(_decode(whisper, [p for own in pieces for p in own]))
    joined = [_join([next(texts) for _ in own]) for own in pieces]
    return [text if text and split_letters(text) else None for text in joined]


def split_at_pauses(samples: np.ndarray, longest: int) -> list[np.ndarray]:
    """Cut at the quietest moments, into pieces of at most `longest` samples.

    Example
    -------
    >>> speech = np.ones(48000)
    >>> speech[26000:30001] = 0
    >>> [round(len(p) / 16000, 2) for p in split_at_pauses(speech, 32000)]
    [1.75, 1.25]
    """
    pieces = []
    while len(samples) > longest:
        squares = np.square(samples[: longest + _QUIET_SPAN], dtype=float)
        power = uniform_filter1d(squares, _QUIET_SPAN)
        cut = longest // 3 + int(power[longest // 3 : longest].argmin())
        pieces.append(samples[:cut])
        samples = samples[cut:]
    return [*pieces, samples]


def _spoken_pieces(samples: np.ndarray, longest: int) -> list[np.ndarray]:
    pieces = split_at_pauses(trim_silence(samples), longest)
    if len(pieces) == 1:
        return pieces
    # Whisper writes words on silence.
    return [trim_silence(p) for p in pieces if speech_probability(p) >= 0.5]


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
