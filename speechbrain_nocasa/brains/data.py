"""Datasets of checked clips."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import torch
from speechbrain.dataio.dataset import DynamicItemDataset
from torch import Tensor

from ..corpus import Clip
from ..errors import InputError
from ..intake import Intake
from ..lobes.scorers.base import RatingClassifier

logger = logging.getLogger(__name__)

# SpeechBrain's dataset cannot be empty, so an empty list stands for that.
Dataset: TypeAlias = DynamicItemDataset | list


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


def dataio_prep(
    splits: Mapping[str, Sequence[Clip]], intake: Intake
) -> dict[str, Dataset]:
    """Return the datasets "train", "dev" and "held_out" (dev, then test)."""
    return {
        "train": make_dataset(splits["train"], intake),
        "dev": make_dataset(splits["dev"], intake),
        "held_out": make_dataset([*splits["dev"], *splits["test"]], intake),
    }


def make_dataset(
    clips: Sequence[Clip],
    intake: Intake,
    keys: Sequence[str] = ("id", "clip", "sig", "tokens"),
) -> Dataset:
    """Return the usable clips, with some or all of the usual items."""
    # A dict, as SpeechBrain's file loaders expand $word and {word} in prompts.
    examples = {
        clip.id: {"clip": clip, "audio": clip.audio, "text": clip.text}
        for clip in clips
        if clip.status == "ok"
    }
    if not examples:
        return []
    dataset = DynamicItemDataset(examples)
    dataset.add_dynamic_item(intake.load, takes="audio", provides="samples")
    dataset.add_dynamic_item(torch.as_tensor, takes="samples", provides="sig")
    dataset.add_dynamic_item(
        partial(_tokens, intake), takes="text", provides="tokens"
    )
    dataset.set_output_keys(keys)
    return dataset


def _tokens(intake: Intake, text: str) -> Tensor:
    return torch.tensor(intake.tokens(intake.words(text)))


def clips_of(dataset: Any) -> list[Any]:
    """Return a dataset's clips, without loading their sound."""
    if not dataset:
        return []
    return [dataset.data[name]["clip"] for name in dataset.data_ids]


def unpad(padded: Sequence[Tensor]) -> list[Tensor]:
    """Return the rows of a padded tensor, given it and its relative lengths.

    The lobes take such lists, so that padding cannot reach a clip's score.

    Example
    -------
    >>> unpad((torch.tensor([[1, 2], [3, 0]]), torch.tensor([1.0, 0.5])))
    [tensor([1, 2]), tensor([3])]
    """
    rows, shares = padded
    return [
        row[: round(share * len(row))]
        for row, share in zip(rows, shares.tolist(), strict=True)
    ]
