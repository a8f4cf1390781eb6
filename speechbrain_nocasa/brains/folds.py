"""Tunes Whisper so that no speaker is transcribed by a model that knew them."""

from collections.abc import Callable, Mapping, Sequence

from ..evaluation.whisper_outcome import WhisperOutcome
from ..fluency.tuning import Example
from ..fluency.utterances import Utterance
from ..lobes.whisper import Whisper
from .whisper import WhisperBrain


def tune_and_transcribe(
    new_brain: Callable[[str], WhisperBrain],
    examples: Callable[[Sequence[Utterance]], list[Example]],
    splits: Mapping[str, list[Utterance]],
    children: Sequence[Utterance],
    folds: Sequence[set[str]],
    epochs: int,
) -> tuple[Whisper, WhisperOutcome, Mapping[str, str | None]]:
    """Return the tuned model, what was heard, and what it heard untuned.

    Arguments
    ---------
    new_brain : callable
        Starts from the pretrained model, given the name of a subfolder.
    examples : callable
        Makes a training set of some of `children`.
    splits, children
        The corpus, and the part of it to tune on.
    folds : sequence of set
        Training speakers. Each set is heard by a model tuned on the others.
    epochs : int
        With 0 nothing is tuned, and the one model hears everyone.
    """
    train, held_out = splits["train"], splits["dev"] + splits["test"]
    if not epochs:
        brain = new_brain("")
        heard = brain.transcribe(held_out + train)
        return brain.network, WhisperOutcome(splits, heard), {}

    texts: dict[str, str | None] = {}
    for number, speakers in enumerate(folds, 1):
        brain = new_brain(f"fold_{number}")
        others = [u for u in children if u.speaker not in speakers]
        brain.train_on(examples(others), splits["dev"], epochs)
        texts |= brain.transcribe([u for u in train if u.speaker in speakers])
    brain = new_brain("")
    untouched = brain.transcribe(held_out)
    brain.train_on(examples(children), splits["dev"], epochs)
    texts |= brain.transcribe(held_out)
    return brain.network, WhisperOutcome(splits, texts), untouched
