"""The one way in for sound: any recording becomes 16 kHz mono."""

import io
import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby
from numbers import Real
from typing import Any, BinaryIO

import av
import numpy as np

from ..errors import InputError, TooLongError
from ..limits import RECORDING_SECONDS
from .damage import check_size, playable_frames

SAMPLE_RATE = 16000

# A path, a file's bytes, or (samples, sample rate).
Recording = str | os.PathLike | bytes | tuple[Any, int]

# A codec fills up its last frame, and may start with one of its own.
_PADDING_SECONDS = 0.3
# The correlation under which a channel is another one, wired the wrong way.
_INVERTED = -0.5
# Samples at a time. A codec's own frames are so short that Python would show.
_BLOCK = 2**15
_NOT_FINITE = "it has NaN or infinite samples"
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
        float32 samples at 16 kHz, the mean of the channels. One that is
        inverted, and would cancel another, is turned back first.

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
        kind = TooLongError if isinstance(error, TooLongError) else InputError
        raise kind(f"cannot read {name}: {reason}") from error
    if not np.isfinite(samples).all():
        raise InputError(f"cannot read {name}: {_NOT_FINITE}")
    return samples


class LiveAudio:
    """Gathers arrays as they come, into what `load_audio` gives for them all.

    Example
    -------
    >>> audio = LiveAudio()
    >>> audio.add(np.zeros(4000), 8000), audio.add(np.zeros(4000), 8000)
    (None, None)
    >>> audio.seconds, audio.end().shape
    (1.0, (16000,))
    """

    def __init__(self, longest: float = RECORDING_SECONDS) -> None:
        self._longest, self._rate, self._count = longest, SAMPLE_RATE, 0
        self._resampler = _to_float(SAMPLE_RATE, block=None)
        self._pieces: list[np.ndarray] = []

    @property
    def seconds(self) -> float:
        """How much has come."""
        return self._count / self._rate

    def add(self, array: Any, rate: int) -> None:
        """Take more samples, or raise an `InputError` and stay as before."""
        try:
            samples = _mono(array, rate)
            if not len(samples):
                return
            if self._count and int(rate) != self._rate:
                raise ValueError(f"its rate went from {self._rate} to {rate}")
            if self._count + len(samples) > self._longest * rate:
                raise TooLongError(_TOO_LONG.format(self._longest))
            if not np.isfinite(samples).all():
                raise ValueError(_NOT_FINITE)
        except ValueError as error:
            raise InputError(f"cannot read the recording: {error}") from error
        self._rate, self._count = int(rate), self._count + len(samples)
        self._resample(_frame(samples, self._rate))

    def so_far(self) -> np.ndarray:
        """Return the samples, less the millisecond that is being resampled."""
        self._pieces = [_join(self._pieces)]
        return self._pieces[0]

    def end(self) -> np.ndarray:
        """Return all the samples. No more can be added."""
        self._resample(None)
        return self.so_far()

    def _resample(self, frame: av.AudioFrame | None) -> None:
        resampled = self._resampler.resample(frame)
        self._pieces += [own.to_ndarray()[0] for own in resampled]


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


def _to_float(
    rate: int | None = None, block: int | None = _BLOCK
) -> av.AudioResampler:
    # A resampler's thread pool outlives it until garbage is collected, and
    # hangs a forked data loader that collects it.
    return av.AudioResampler("flt", rate=rate, frame_size=block, threads=1)


def _join(pieces: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *pieces])


def _from_array(longest: float, array: Any, rate: int) -> np.ndarray:
    samples = _mono(array, rate)
    if len(samples) > longest * rate:
        raise TooLongError(_TOO_LONG.format(longest))
    return resample(samples, int(rate))


def _mono(array: Any, rate: int) -> np.ndarray:
    samples = np.asarray(array)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "if":
        raise ValueError("samples must be a 1-D or 2-D array of signed numbers")
    if not isinstance(rate, Real) or not 4000 <= rate <= 384000:
        raise ValueError(f"{rate} is not a sample rate in Hz")
    if samples.dtype.kind == "i":
        samples = samples / -float(np.iinfo(samples.dtype).min)
    if samples.ndim == 2 and samples.size:
        axis = int(np.argmin(samples.shape))
        signs = _polarities(_scatter(np.moveaxis(samples, axis, 1)))
        samples = (samples * np.expand_dims(signs, 1 - axis)).mean(axis)
    return samples.ravel().astype(np.float32)


def _decode(file: BinaryIO, longest: float) -> np.ndarray:
    check_size(file)
    samples, signs = _mix(file, longest, {})
    if any(own.min() < 0 for own in signs.values()):
        # A second pass costs less than holding every channel of every file.
        file.seek(0)
        samples, _ = _mix(file, longest, signs)
    return samples[: round(longest * SAMPLE_RATE)]


def _mix(
    file: BinaryIO, longest: float, signs: dict[int, np.ndarray]
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Return the mean of the signed channels, and the signs that they need.

    Signs are by part: joined files may differ in their rate and channels.
    """
    # No protocols: a playlist must not open other files or addresses.
    with av.open(
        file,
        "r",
        options={"protocol_whitelist": "none"},
        metadata_errors="ignore",  # Recorders write tags in any encoding.
    ) as container:
        if not container.streams.audio:
            raise ValueError("it has no sound track")
        parts, needed, seconds = [], {}, 0.0
        runs = groupby(playable_frames(container), _form)
        for part, ((rate, channels, _), frames) in enumerate(runs):
            codec = container.streams.audio[0].codec_context.codec
            limit = longest + (_PADDING_SECONDS if codec.lossy else 0)
            pieces, scatter = [], np.zeros((channels, channels))
            for block in _blocks(frames):
                seconds += len(block) / rate
                if round(seconds, 3) > limit:
                    raise TooLongError(_TOO_LONG.format(longest))
                if channels > 1:
                    scatter += _scatter(block)
                pieces.append((block * signs.get(part, 1)).mean(1))
            parts.append(resample(_join(pieces), rate))
            needed[part] = _polarities(scatter)
    return _join(parts), needed


def _form(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _blocks(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Give [time, channels], since FFmpeg's own downmix has a gain of 1.41."""
    to_float = _to_float()
    for joined in chain(_joined(frames), [None]):
        for block in to_float.resample(joined):
            yield block.to_ndarray().reshape(block.samples, -1)


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # Or the queue would refuse a gap.
        queue.write(frame)
        if queue.samples >= _BLOCK and (block := queue.read()):
            yield block
    if queue.samples and (block := queue.read()):
        yield block


def _scatter(block: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):  # NaN samples are refused later.
        centred = block - block.mean(0)
        return centred.T @ centred


def _polarities(scatter: np.ndarray) -> np.ndarray:
    """Return -1 for a channel that opposes the first loud one, and else 1."""
    sizes = np.sqrt(scatter.diagonal())
    first = np.argmax(sizes >= sizes.max() / 3)
    with np.errstate(all="ignore"):
        opposed = scatter[first] < _INVERTED * sizes[first] * sizes
    return np.where(opposed, -1, 1).astype(np.int8)
