"""Folds of speakers, each of which is scored by a model that never heard it."""

import gc
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from ..corpus import Clip, speaker_folds

logger = logging.getLogger(__name__)

AnyClip = TypeVar("AnyClip", bound=Clip)


def fold_splits(
    splits: Mapping[str, Sequence[AnyClip]],
    hparams: dict,
    or_fewer: bool = False,
) -> Iterator[tuple[dict[str, list[AnyClip]], int]]:
    """Give each fold's splits, and its number, if `hparams` asks for `folds`.

    A fold of the training speakers is its test set. Dev stays as it is, to
    choose the epoch, and the run's own test set has no part. With `or_fewer`,
    too few speakers make fewer folds, or none, and not an error.
    """
    train, count = splits["train"], hparams.get("folds", 0)
    if or_fewer and count > (named := len({c.speaker for c in train} - {""})):
        count = named if named > 1 else 0
        logger.warning(f"{named} named speaker(s) allow only {count} folds")
    folds = speaker_folds(train, count, hparams["seed"])
    for number, held_out in enumerate(folds, 1):
        logger.info(f"Fold {number} of {count}")
        own = {
            "train": [c for c in train if c.speaker not in held_out],
            "dev": [*splits["dev"]],
            "test": [c for c in train if c.speaker in held_out],
        }
        yield own, number
        # A Brain and its checkpointer hold each other, and so the GPU's memory.
        gc.collect()
