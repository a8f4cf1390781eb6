"""Recordings: decoding them, finding speech, and judging their quality."""

from .decoding import SAMPLE_RATE, Recording, encode_audio, load_audio, resample

__all__ = ["SAMPLE_RATE", "Recording", "encode_audio", "load_audio", "resample"]
