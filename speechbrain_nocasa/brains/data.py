"""Datasets of checked clips."""

from collections.abc import Sequence

import torch
from speechbrain.dataio.dataset import DynamicItemDataset

from ..corpus import Clip
from ..intake import Intake


def make_dataset(clips: Sequence[Clip], intake: Intake) -> DynamicItemDataset:
    """Return the usable clips, with the keys id, samples, tokens and rank."""
    encode = intake.backbone.vocabulary.encode
    # A dict, as SpeechBrain's file loaders expand $word and {word} in prompts.
    dataset = DynamicItemDataset(
        {
            clip.id: {
                "audio": clip.audio,
                "tokens": torch.tensor(encode(clip.text)),
                "rank": clip.rank,
            }
            for clip in clips
            if clip.status == "ok"
        }
    )
    dataset.add_dynamic_item(intake.load, takes="audio", provides="samples")
    dataset.set_output_keys(["id", "samples", "tokens", "rank"])
    return dataset


def collate(examples: list[dict]) -> dict[str, list]:
    """Return a list for each key. Nothing is padded: the lobes see to that."""
    batch = {key: [example[key] for example in examples] for key in examples[0]}
    batch["samples"] = [
        torch.from_numpy(samples) for samples in batch["samples"]
    ]
    return batch
