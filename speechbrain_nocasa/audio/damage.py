"""Notices a file that is cut short, or has lost part of its sound.

FFmpeg plays what is left, which would be marked as words left out.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import av

_CUT_SHORT = "the file is cut short"
# Writers that stream cannot know the size, and put a huge one in the header.
_UNKNOWN_WAV_SIZE = 0x7F000000
# Some writers count their headers wrongly.
_WAV_SLACK, _MP3_SLACK = 64, 512
_LONGEST_OGG_PAGE = 65307
# A frame or two, which is less than a syllable.
_HARMLESS_SECONDS = 0.15
# For other formats, FFmpeg's duration is a guess from the file's size.
_STATE_A_DURATION = {"aiff", "flac", "matroska", "mov"}
_TAGS = b"ID3", b"TAG", b"APETAGEX", b"LYRICS"


def check_size(file: BinaryIO) -> None:
    """Raise a `ValueError` if a file has fewer bytes than it says."""
    start = file.read(10)
    size = file.seek(0, os.SEEK_END)
    if start.startswith(b"RIFF"):
        declared = int.from_bytes(start[4:8], "little")
        is_cut = size + _WAV_SLACK < declared < _UNKNOWN_WAV_SIZE
    elif start.startswith(b"OggS"):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        is_cut = _ends_inside_a_page(file.read())
    else:
        first_frame = file.seek(_id3_size(start))
        is_cut = size + _MP3_SLACK < first_frame + _mp3_size(file.read(64))
    file.seek(0)
    if is_cut:
        raise ValueError(_CUT_SHORT)


def playable_frames(container: Any) -> Iterator[av.AudioFrame]:
    """Decode past a bad frame, as players do, unless speech may be lost."""
    stream = container.streams.audio[0]
    form = container.format.name.partition(",")[0]
    decoded, reached, tick = 0.0, 0.0, float(stream.time_base or 0)
    good_bytes = bad_bytes = 0
    ends_badly = False
    # An MP3 frame's size follows from its first three bytes.
    frame_sizes: dict[bytes, int] = {}
    for packet in container.demux(stream):
        try:
            frames, is_bad = packet.decode(), False
        except av.FFmpegError:
            frames, is_bad = [], True
        decoded += sum(frame.samples / frame.sample_rate for frame in frames)
        yield from frames
        if not packet.size:  # It flushes the decoder.
            continue
        if packet.pts is not None:
            reached = max(reached, (packet.pts + (packet.duration or 0)) * tick)
        start = bytes(memoryview(packet)[:8])
        if not is_bad:
            good_bytes += packet.size
        elif not start.startswith(_TAGS):  # Joined files have tags inside.
            bad_bytes += packet.size
        if form != "mp3":
            ends_badly = is_bad
        elif start.startswith(b"\xff"):
            usual = frame_sizes.setdefault(start[:3], packet.size)
            ends_badly = packet.size < usual
    if bad_bytes and not decoded:
        raise ValueError("damaged, or not audio")
    declared = _declared_seconds(container) if form in _STATE_A_DURATION else 0
    if ends_badly or max(reached, decoded) < declared - _HARMLESS_SECONDS:
        raise ValueError(_CUT_SHORT)
    lost = decoded * bad_bytes / max(good_bytes, 1)
    if form == "flac":  # Its parser drops bad frames without a word.
        lost = max(lost, declared - decoded)
    if lost > _HARMLESS_SECONDS:
        raise ValueError(f"it is damaged, and {lost:.1f} s of it is lost")


def _declared_seconds(container: Any) -> float:
    stream = container.streams.audio[0]
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base
    return 0.0


def _ends_inside_a_page(tail: bytes) -> bool:
    """An Ogg page has a 27-byte header, its segments' sizes, and those."""
    _, mark, rest = tail.rpartition(b"OggS\0")
    page = mark + rest
    if len(page) < 27:
        return True
    body = 27 + page[26]
    return bool(mark) and len(page) < body + sum(page[27:body])


def _id3_size(start: bytes) -> int:
    if not start.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * i for i, byte in enumerate(start[:5:-1]))


def _mp3_size(frame: bytes) -> int:
    """Return the size that an MP3's first frame states, or else 0."""
    if not frame.startswith(b"\xff"):
        return 0
    if frame[36:40] == b"VBRI":
        return int.from_bytes(frame[46:50])
    for at in 13, 21, 36:  # By MPEG version and channels.
        if frame[at : at + 4] in (b"Xing", b"Info"):
            flags = int.from_bytes(frame[at + 4 : at + 8])
            at += 12 if flags & 1 else 8
            return int.from_bytes(frame[at : at + 4]) if flags & 2 else 0
    return 0
