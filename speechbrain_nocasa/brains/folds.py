"""Tunes Whisper so that no speaker is transcribed by a model that knew them."""

import gc
from collections.abc import Callable, Sequence

from ..fluency.tuning import Example
from ..fluency.utterances import Utterance
from .data import Dataset
from .whisper import WhisperBrain, whisper_dataset


def transcribe_unheard(
    new_brain: Callable[[int], WhisperBrain],
    examples: Callable[[set[str]], list[Example]],
    train: Sequence[Utterance],
    dev_set: Dataset,
    folds: Sequence[set[str]],
) -> dict[str, str | None]:
    """Return the training utterances' texts, each by a model of its fold.

    Arguments
    ---------
    new_brain : callable
        Starts from the pretrained model, given a fold's number.
    examples : callable
        Makes a training set that leaves some speakers out.
    train : sequence of Utterance
        What to transcribe.
    dev_set : Dataset
        Chooses each model's epoch.
    folds : sequence of set
        Training speakers. Each set is heard by a model tuned on the others.
    """
    texts: dict[str, str | None] = {}
    for number, speakers in enumerate(folds, 1):
        brain = new_brain(number)
        train_set = whisper_dataset(examples(speakers))
        brain.fit(brain.hparams.epoch_counter, train_set, dev_set)
        texts |= brain.transcribe([u for u in train if u.speaker in speakers])
        # A Brain and its checkpointer hold each other, and so the GPU's memory.
        del brain
        gc.collect()
    return texts
