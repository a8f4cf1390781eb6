"""Clips, the manifests that list them, and users' tables."""

from .clips import Clip, clip_fields, read_clips, speaker_key
from .manifest import (
    MANIFEST,
    SPLITS,
    choose_speakers,
    read_manifest,
    speaker_folds,
    write_manifest,
)

__all__ = [
    "MANIFEST",
    "SPLITS",
    "Clip",
    "choose_speakers",
    "clip_fields",
    "read_clips",
    "read_manifest",
    "speaker_folds",
    "speaker_key",
    "write_manifest",
]
