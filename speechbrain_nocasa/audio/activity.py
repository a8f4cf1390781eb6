"""Where a recording is silent, and whether anyone speaks in it."""

from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch

from ..storage.runtimes import import_onnxruntime, keep_no_convolution_plans
from .decoding import SAMPLE_RATE

_WINDOW = SAMPLE_RATE // 50
# Kept on each side, for the weak sounds that begin and end words.
_MARGIN = SAMPLE_RATE // 4
_ABOVE_NOISE_DB = 10
_BELOW_PEAK_DB = 25
_HOP = SAMPLE_RATE // 100
_SPEECH_RANGE_DB, _FAINTEST = 30, 1e-8
_SHORTEST_SPAN_HOPS = 5
_QUIET_SPAN = SAMPLE_RATE // 4
# In windows: the pause that ends an utterance, and the one that will do past
# `_MOST_LOUD` of speech. Each keeps enough speech to be its own context.
_PAUSE_DB, _LONG_PAUSE, _SHORT_PAUSE = 22, 32, 8
_FEWEST_LOUD, _MOST_LOUD = 30, 250
# The windows of a sound in fast speech, and the sentences that are too many.
_LOUD_A_SOUND, _RUN_ON = 3, 1.4
_VAD_FRAME = 512
# So many samples show a recording's level.
_ENOUGH = 2**14
_OPENING = 16 * _VAD_FRAME
# The detector answers a few frames late, which matters in a short word.
_VAD_DELAY = SAMPLE_RATE // 8


def trim_silence(samples: np.ndarray) -> np.ndarray:
    """Cut leading and trailing silence, and keep whatever is in doubt.

    Example
    -------
    >>> one_second = np.sin(np.arange(16000))
    >>> len(trim_silence(np.pad(one_second, 32000))) / 16000
    1.5
    """
    return samples[sounding_part(samples)]


def sounding_part(samples: np.ndarray) -> slice:
    """Return the samples that `trim_silence` keeps."""
    power = window_power(samples)
    if not power.any():
        return slice(0, len(samples))
    # A recorder's exact zeros say nothing about the noise of the room.
    noise = np.percentile(power[power > 0], 10)
    threshold = min(
        noise * 10 ** (_ABOVE_NOISE_DB / 10),
        power.max() / 10 ** (_BELOW_PEAK_DB / 10),
    )
    first, last = np.flatnonzero(power > threshold)[[0, -1]]
    start = max(first * _WINDOW - _MARGIN, 0)
    return slice(start, (last + 1) * _WINDOW + _MARGIN)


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
        from scipy.ndimage import uniform_filter1d  # Slow, and seldom needed.

        squares = np.square(samples[: longest + _QUIET_SPAN], dtype=float)
        power = uniform_filter1d(squares, _QUIET_SPAN)
        least = longest // 3
        most = min(longest, len(samples) - least)
        cut = least + int(power[least:most].argmin())
        pieces.append(samples[:cut])
        samples = samples[cut:]
    return [*pieces, samples]


def utterances(
    samples: np.ndarray, longest: int, sentences: int, sounds: int
) -> list[slice]:
    """Return a passage's parts, as if each had been recorded and trimmed alone.

    It is cut at long pauses, and at short ones where it runs on for longer than
    a sentence of its text would, given the text's counts of `sentences` and
    `sounds`. No part has more than `longest` samples.

    Example
    -------
    >>> speech = np.sin(np.arange(32000))
    >>> parts = utterances(np.r_[speech, np.zeros(32000), speech], 10**6, 2, 9)
    >>> [2.2 < (part.stop - part.start) / 16000 < 2.3 for part in parts]
    [True, True]
    """
    levels = frame_levels(samples, np.arange(0, len(samples), _WINDOW))
    loud = np.flatnonzero(levels > -_PAUSE_DB)
    sentence = max(len(loud), _LOUD_A_SOUND * sounds) / sentences
    most = min(_RUN_ON * sentence, _MOST_LOUD)
    cuts, waiting = [0, len(samples)], [loud]
    while waiting:
        own = waiting.pop()
        pauses = np.diff(own)[_FEWEST_LOUD:-_FEWEST_LOUD]
        least = _SHORT_PAUSE if len(own) > most else _LONG_PAUSE
        if len(pauses) and pauses.max() >= least:
            n = _FEWEST_LOUD + 1 + int(pauses.argmax())
            cuts.append(int(own[n - 1] + own[n]) // 2 * _WINDOW)
            waiting += [own[:n], own[n:]]
    parts = []
    for start, stop in pairwise(sorted(cuts)):
        kept = range(start, stop)[_around_peak(samples[start:stop])]
        pieces = split_at_pauses(samples[kept.start : kept.stop], longest)
        edges = accumulate(map(len, pieces), initial=kept.start)
        parts += [slice(*pair) for pair in pairwise(edges)]
    return parts


def _around_peak(samples: np.ndarray) -> slice:
    """Trim by the loudest sample, so that more silence moves no frame."""
    phase = int(np.abs(samples).argmax()) % _WINDOW
    power = window_power(samples[phase:])
    if not power.any():
        return slice(None)
    is_loud = power > power.max() / 10 ** (_SPEECH_RANGE_DB / 10)
    first, last = phase + _WINDOW * np.flatnonzero(is_loud)[[0, -1]]
    start = max(first - _MARGIN, (first - _MARGIN) % _WINDOW)
    return slice(start, last + _WINDOW + _MARGIN)


def has_speech(samples: np.ndarray, threshold: float = 0.5) -> bool:
    """Whether Silero VAD's probability reaches `threshold`, at any loudness.

    Example
    -------
    >>> has_speech(np.zeros(16000, np.float32))
    False
    """
    # It never looks ahead, and most recordings are settled by their opening.
    lengths = {min(len(samples), n * _OPENING) for n in (1, 3, 30)}
    return any(
        _frame_probabilities(samples, up_to).max() >= threshold
        for up_to in sorted({*lengths, len(samples)})
    )


def trim_to_speech(samples: np.ndarray) -> np.ndarray:
    """Cut what lies outside the first and last speech that Silero VAD hears."""
    heard = np.flatnonzero(_frame_probabilities(samples) >= 0.5)
    if not len(heard):
        return samples
    start = max(heard[0] * _VAD_FRAME - _VAD_DELAY, 0)
    return samples[start : (heard[-1] + 1) * _VAD_FRAME]


def speech_spans(samples: np.ndarray) -> list[tuple[float, float]]:
    """Return the start and end of each stretch of speech, in seconds.

    Silero VAD tells speech from noise, and loudness sharpens its edges.
    """
    frames = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP)
    heard = _frame_probabilities(samples) >= 0.5
    heard = heard[
        np.minimum(np.arange(len(frames)) * _HOP // _VAD_FRAME, len(heard) - 1)
    ]
    spans = []
    if heard.any():
        power = frames.var(1, dtype=np.float64)
        power = np.convolve(np.pad(power, 1, "edge"), np.ones(3) / 3, "valid")
        floor = np.percentile(power[heard], 95) / 10 ** (_SPEECH_RANGE_DB / 10)
        edges = np.flatnonzero(np.diff(np.pad(heard & (power > floor), 1)))
        spans = [
            (start * _HOP / SAMPLE_RATE, stop * _HOP / SAMPLE_RATE)
            for start, stop in edges.reshape(-1, 2).tolist()
            if stop - start >= _SHORTEST_SPAN_HOPS
        ]
    return spans


def frame_levels(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the level of the frame at each sample, in dB above loud speech."""
    power = window_power(samples)
    loud = max(np.percentile(power, 90), power.max() * _FAINTEST, _FAINTEST**2)
    levels = 10 * np.log10(power / loud + _FAINTEST)
    return levels.take(np.rint(starts / _WINDOW).astype(int), mode="clip")


def window_power(samples: np.ndarray) -> np.ndarray:
    """Return the power of each 20 ms."""
    windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    return windows.var(1, dtype=np.float64)


def _frame_probabilities(
    samples: np.ndarray, up_to: int | None = None
) -> np.ndarray:
    if not len(samples) or not np.ptp(samples):
        return np.zeros(1)
    mean, some = samples.mean(), samples[:: len(samples) // _ENOUGH + 1]
    sizes = np.abs((some if np.ptp(some) else samples) - mean)
    # Not by the peak, or one click would hide a quiet child.
    level = np.percentile(sizes[sizes != 0], 99)
    levelled = np.clip((samples[:up_to] - mean) * (0.3 / level), -1, 1)
    padded = np.pad(levelled, (0, _VAD_DELAY)).astype(np.float32)
    is_whole = up_to is None or up_to >= len(samples)
    return _detector().audio_forward(padded if is_whole else padded[:up_to])


@cache
def _detector() -> Any:
    import_onnxruntime()
    keep_no_convolution_plans()  # Setting the threads makes PyTorch read it.
    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)  # Importing it sets one thread.
    return load_silero_vad(sequence=True)
