"""Datasets of checked clips."""

import logging
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace

import torch
from speechbrain.dataio.dataset import DynamicItemDataset

from ..corpus import Clip
from ..errors import InputError
from ..intake import Intake
from ..lobes.scorers.base import RatingClassifier

logger = logging.getLogger(__name__)


def mark_unknown_prompts(
    splits: Mapping[str, Sequence[Clip]], scorer: RatingClassifier
) -> dict[str, list[Clip]]:
    """Mark as unusable, and log, the clips whose prompt the scorer refuses."""

    def marked(clip: Clip) -> Clip:
        try:
            scorer.check_prompt(clip.text)
        except InputError as error:
            logger.warning(f"{clip.place} is left out: {error}")
            return replace(clip, status="error")
        return clip

    return {
        split: [marked(c) if c.status == "ok" else c for c in clips]
        for split, clips in splits.items()
    }


def make_dataset(clips: Sequence[Clip], intake: Intake) -> Sized:
    """Return the usable clips as id, samples, tokens, rank and clip."""
    # A dict, as SpeechBrain's file loaders expand $word and {word} in prompts.
    examples = {
        clip.id: {
            "audio": clip.audio,
            "tokens": torch.tensor(intake.tokens(intake.words(clip.text))),
            "rank": clip.rank,
            "clip": clip,
        }
        for clip in clips
        if clip.status == "ok"
    }
    if not examples:
        return []  # SpeechBrain's dataset cannot be empty.
    dataset = DynamicItemDataset(examples)
    dataset.add_dynamic_item(intake.load, takes="audio", provides="samples")
    dataset.set_output_keys(["id", "samples", "tokens", "rank", "clip"])
    return dataset


def collate(examples: list[dict]) -> dict[str, list]:
    """Return a list for each key. Nothing is padded: the lobes see to that."""
    batch = {key: [example[key] for example in examples] for key in examples[0]}
    batch["samples"] = [
        torch.from_numpy(samples) for samples in batch["samples"]
    ]
    return batch
