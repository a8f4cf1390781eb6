"""Applies a YAML's `wav_augment` to training clips."""

from collections.abc import Sequence
from typing import Any

import torch
from speechbrain.augment.augmenter import Augmenter
from speechbrain.augment.time_domain import SpeedPerturb
from speechbrain.utils.callchains import lengths_arg_exists
from torch import Tensor

from ..audio import SAMPLE_RATE
from ..errors import InputError
from ..lobes.augment import SpeedPerturbation
from .data import unpad
from .settings import trying

_BY_PLACE_IN_BATCH = (
    "parallel_augment_fixed_bs",
    "augment_start_index",
    "augment_end_index",
    "concat_start_index",
    "concat_end_index",
)


class ClipAugmentation:
    """Gives each clip to `wav_augment` as a batch of its own.

    So a clip draws its own changes, none is mixed with padding or with a clip
    that has another label, and all that comes back is a copy of that clip.

    Arguments
    ---------
    wav_augment : callable or None
        An `Augmenter`, or one of SpeechBrain's augmentations of waveforms.

    Attributes
    ----------
    repeats : bool
        Whether a clip has only a few versions, which are worth caching.

    Example
    -------
    >>> faster = [SpeedPerturb(16000, [200])]
    >>> both = Augmenter(concat_original=True, augmentations=faster)
    >>> clips, rows = ClipAugmentation(both)([torch.ones(8), torch.ones(4)])
    >>> [len(clip) for clip in clips], rows
    ([8, 4, 4, 2], [0, 0, 1, 1])
    """

    def __init__(self, wav_augment: Any) -> None:
        self.wav_augment = wav_augment
        steps = [] if wav_augment is None else [wav_augment]
        if isinstance(wav_augment, Augmenter):
            steps = [*wav_augment.augmentations.values()]
            for name in _BY_PLACE_IN_BATCH:
                if getattr(wav_augment, name):
                    raise InputError(
                        f"wav_augment is given one clip at a time, so {name} "
                        "has no meaning: use augment_prob for a share of them"
                    )
        self.repeats = all(
            isinstance(step, SpeedPerturb | SpeedPerturbation) for step in steps
        )
        tone = torch.arange(SAMPLE_RATE).sin() / 2
        with (
            trying("wav_augment", "an augmentation of sound, made by !new:"),
            torch.random.fork_rng(devices=[]),
        ):
            for step in steps:
                if any(copy.ndim != 1 for copy in _versions(step, tone)):
                    raise ValueError("what it gives is not a waveform")

    def __call__(
        self, clips: Sequence[Tensor]
    ) -> tuple[list[Tensor], list[int]]:
        """Return the changed clips, and the index of each one's original."""
        if self.wav_augment is None:
            return list(clips), [*range(len(clips))]
        versions = [_versions(self.wav_augment, clip) for clip in clips]
        rows = [row for row, own in enumerate(versions) for _ in own]
        return [clip for own in versions for clip in own], rows


def _versions(augment: Any, clip: Tensor) -> list[Tensor]:
    takes_lengths = lengths_arg_exists(getattr(augment, "forward", augment))
    lengths = {"lengths": torch.ones(1)} if takes_lengths else {}
    changed = augment(clip[None].clone(), **lengths)
    return unpad(changed) if isinstance(changed, tuple) else list(changed)
