"""The one way in for sound: any recording becomes 16 kHz mono."""

import io
import os
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from typing import Any, BinaryIO

import av
import numpy as np

from ..errors import InputError
from ..limits import RECORDING_SECONDS

SAMPLE_RATE = 16000

# A path, a file's bytes, or (samples, sample rate).
Recording = str | os.PathLike | bytes | tuple[Any, int]

# Writers that stream cannot know the size, and put a huge one in the header.
_UNKNOWN_WAV_SIZE = 0x7F000000
# Some writers count the header wrongly.
_WAV_HEADER_SLACK = 64
# Samples at a time. A codec's own frames are so short that Python would show.
_BLOCK = 2**15
_TOO_LONG = "it is longer than the limit of {} s"


def load_audio(
    recording: Recording, longest: float = RECORDING_SECONDS
) -> np.ndarray:
    """Decode a recording by its content, whatever its name.

    Arguments
    ---------
    recording : path, bytes, or (array, int)
        An array is [time], [time, channels] or [channels, time].
    longest : float
        The limit in seconds, at which decoding stops with an error.

    Returns
    -------
    numpy.ndarray
        float32 samples at 16 kHz, the mean of the channels.

    Example
    -------
    >>> load_audio((np.zeros((8000, 2)), 8000)).shape
    (16000,)
    """
    name: object = "the recording"
    try:
        if isinstance(recording, tuple):
            samples = _from_array(longest, *recording)
        elif isinstance(recording, bytes):
            samples = _decode(io.BytesIO(recording), longest)
        elif isinstance(recording, str | os.PathLike):
            name = recording
            with open(recording, "rb") as file:
                samples = _decode(file, longest)
        else:
            raise ValueError("give a path, bytes, or (samples, sample rate)")
    except av.FFmpegError as error:
        raise InputError(
            f"cannot read {name}: damaged, or not audio"
        ) from error
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from error
    if not np.isfinite(samples).all():
        raise InputError(f"cannot read {name}: it has NaN or infinite samples")
    return samples


def encode_audio(
    samples: np.ndarray,
    container: str,
    codec: str,
    rate: int = SAMPLE_RATE,
    bit_rate: int = 64000,
) -> bytes:
    """Return the file of 16 kHz mono samples, in FFmpeg's names for formats.

    Example
    -------
    >>> encode_audio(np.zeros(160, np.float32), "wav", "pcm_s16le")[:4]
    b'RIFF'
    """
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(
            codec, rate, layout="mono", bit_rate=bit_rate
        )
        assert isinstance(stream, av.AudioStream)
        frame = _frame(samples, SAMPLE_RATE)
        frame.pts, frame.time_base = 0, Fraction(1, SAMPLE_RATE)
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def resample(samples: np.ndarray, rate: int) -> np.ndarray:
    """Bring mono float32 samples from `rate` to 16 kHz."""
    if rate == SAMPLE_RATE or not len(samples):
        return samples
    frame = _frame(samples, rate)
    resampler = _to_float(SAMPLE_RATE)
    frames = resampler.resample(frame) + resampler.resample(None)
    return _join(frame.to_ndarray()[0] for frame in frames)


def _frame(samples: np.ndarray, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(
        np.ascontiguousarray(samples)[None], format="flt", layout="mono"
    )
    frame.sample_rate = rate
    return frame


def _to_float(rate: int | None = None) -> av.AudioResampler:
    # A resampler's thread pool outlives it until garbage is collected, and
    # hangs a forked data loader that collects it.
    return av.AudioResampler("flt", rate=rate, frame_size=_BLOCK, threads=1)


def _join(pieces: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *pieces])


def _from_array(longest: float, array: Any, rate: int) -> np.ndarray:
    samples = np.asarray(array)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "if":
        raise ValueError("samples must be a 1-D or 2-D array of signed numbers")
    if not 4000 <= rate <= 384000:
        raise ValueError(f"{rate} is not a sample rate in Hz")
    if samples.dtype.kind == "i":
        samples = samples / -float(np.iinfo(samples.dtype).min)
    if samples.ndim == 2 and samples.size:
        samples = samples.mean(int(np.argmin(samples.shape)))
    if len(samples) > longest * rate:
        raise ValueError(_TOO_LONG.format(longest))
    return resample(samples.ravel().astype(np.float32), int(rate))


def _decode(file: BinaryIO, longest: float) -> np.ndarray:
    _refuse_truncated_wav(file)
    # No protocols: a playlist must not open other files or addresses.
    with av.open(
        file,
        "r",
        options={"protocol_whitelist": "none"},
        metadata_errors="ignore",  # Recorders write tags in any encoding.
    ) as container:
        if not container.streams.audio:
            raise ValueError("it has no sound track")
        # FFmpeg's own downmix has a gain of 1.41, so keep the channels apart.
        to_float = _to_float()
        pieces, seconds, rate = [], 0.0, SAMPLE_RATE
        decoded = chain(container.decode(audio=0), [None])
        for frame in chain.from_iterable(map(to_float.resample, decoded)):
            rate = frame.sample_rate
            seconds += frame.samples / rate
            if round(seconds, 3) > longest:
                raise ValueError(_TOO_LONG.format(longest))
            pieces.append(frame.to_ndarray().reshape(frame.samples, -1).mean(1))
    return resample(_join(pieces), rate)


def _refuse_truncated_wav(file: BinaryIO) -> None:
    """FFmpeg plays what is left, which would be marked as sounds left out."""
    header = file.read(8)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    declared = int.from_bytes(header[4:], "little")
    if (
        header[:4] == b"RIFF"
        and size + _WAV_HEADER_SLACK < declared < _UNKNOWN_WAV_SIZE
    ):
        raise ValueError("the file is cut short")
