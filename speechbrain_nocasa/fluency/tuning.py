"""Chooses what Whisper is tuned on, and keeps that from the raters."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..lobes.whisper import WINDOW_SECONDS
from ..models.whisper_source import WhisperSource
from .utterances import Utterance

logger = logging.getLogger(__name__)

Change = Callable[[np.ndarray], np.ndarray]


class Example(NamedTuple):
    """An utterance to tune on, and the changes to make to its sound."""

    utterance: Utterance
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Augmentation:
    """Makes the training sets of the paper's Table 1.

    Arguments
    ---------
    aug_a, aug_b : bool
        Whether to add adults in a childlike voice, and varied copies of all.
    childlike, varied : callable
        AugA and AugB.
    copies : int
        How many varied copies of each example to add.
    """

    aug_a: bool
    aug_b: bool
    childlike: Change
    varied: Change
    copies: int

    def __call__(
        self, children: Sequence[Utterance], adults: Sequence[Utterance]
    ) -> list[Example]:
        """Return one epoch's examples."""
        if self.aug_a and not adults:
            raise InputError("aug_a needs adult speech: give --adult_data")
        examples = [Example(child) for child in children]
        changes = (self.childlike,) if self.aug_a else ()
        grown = [Example(adult, changes) for adult in adults]
        varied = [Example(u, (*c, self.varied)) for u, c in examples + grown]
        return examples + grown * self.aug_a + varied * self.copies * self.aug_b


def tunable(
    utterances: Sequence[Utterance], source: WhisperSource
) -> list[Utterance]:
    """Return those to tune on: transcribed, not low, and not too long.

    Those that are too long are logged. They are still rated.
    """
    chosen, too_long = [], []
    for utterance in utterances:
        usable = utterance.status == "ok" and utterance.transcript
        if not usable or utterance.level == 0:
            continue
        tokens = len(source.encode(utterance.transcript))
        if tokens > source.token_limit:
            too_long.append(
                f"{utterance.place}: its transcript has {tokens} tokens, and "
                f"Whisper's limit is {source.token_limit}"
            )
        elif utterance.seconds > WINDOW_SECONDS:
            too_long.append(f"{utterance.place}: it lasts more than 30 s")
        else:
            chosen.append(utterance)
    if too_long:
        heading = f"{len(too_long)} utterance(s) cannot tune Whisper:"
        logger.warning("\n  ".join([heading, *too_long]))
    return chosen
