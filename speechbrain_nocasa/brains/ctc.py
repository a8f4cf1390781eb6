"""What the Brains over a CTC encoder share."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.distributed import get_local_rank
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor
from tqdm import tqdm

from ..audio import SAMPLE_RATE
from ..audio.activity import frame_levels
from ..feedback.frames import Frames
from ..intake import Intake
from ..lobes.encoder import Encoded
from ..lobes.network import CTCNetwork
from ..lobes.new_head import imitate_full_model
from ..lobes.precision import without_tf32
from ..storage.fingerprints import weights_fingerprint
from .base import TrainingBrain
from .cache import FrozenCache
from .data import Dataset, unpad

logger = logging.getLogger(__name__)


class CTCBrain(TrainingBrain):
    """Feeds clips to a `CTCNetwork`, running its frozen part once for each.

    Arguments
    ---------
    network : CTCNetwork
        What to train.
    intake : Intake
        Loads the clips.
    hparams, run_opts, fold
        As for `TrainingBrain`. It also reads `cache_folder`: where to cache
        the output of frozen Transformer layers, or None.
    """

    def __init__(
        self,
        network: CTCNetwork,
        intake: Intake,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
        fold: int | None = None,
    ) -> None:
        super().__init__(network, hparams, run_opts, fold)
        self.intake, self.encoder = intake, network.encoder
        self.cache = None
        if hparams["cache_folder"] is not None and self.encoder.frozen_layers:
            self.cache = FrozenCache(
                self.encoder, Path(hparams["cache_folder"])
            )

    def starting_point(self) -> dict[str, Any]:
        """Return the backbone's hash and its vocabulary."""
        return {
            "backbone": weights_fingerprint(self.encoder.model.parameters()),
            "vocabulary": asdict(self.encoder.backbone.vocabulary),
        }

    def before_training(self, train_set: Dataset) -> None:
        """Start the network, unless a checkpoint has it."""
        if not self.checkpointer.list_checkpoints():
            with without_tf32():
                self.start_network(self._shuffled(train_set))

    def start_network(self, clips: Iterator[Tensor]) -> None:
        """Prepare for the first update, reading as many clips as that takes."""
        if self.encoder.has_new_head:
            logger.info("Starting a new CTC head")
            imitate_full_model(self.encoder, clips, self.frozen_part)

    def frozen_states(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> tuple[list[Tensor], list[int]]:
        """Return the network's input for a batch, augmented if training.

        Augmentation may copy a clip, so each input's row in the batch, by
        which to find its labels, is returned too.
        """
        clips = unpad(batch.sig)
        if stage != sb.Stage.TRAIN:
            return self.frozen_part(clips), [*range(len(clips))]
        changed, rows = self.augment(clips)
        # Noise never comes twice, and would fill the disk.
        store = [
            self.augment.repeats or torch.equal(clip, clips[row])
            for clip, row in zip(changed, rows, strict=True)
        ]
        return self.frozen_part(changed, store), rows

    def frozen_part(
        self, clips: list[Tensor], store: Sequence[bool] | None = None
    ) -> list[Tensor]:
        """Run the frozen part, and cache the clips that `store` marks.

        By default all processes have these clips, so the first caches them.
        """
        with without_tf32():
            if self.cache is None:
                states = self.encoder.frozen_part(clips)
            else:
                states = self.cache(
                    clips, store or [not get_local_rank()] * len(clips)
                )
        return [own.float() for own in states]

    @torch.no_grad()
    def listen(
        self, clips: Sequence[Any], network: CTCNetwork | None = None
    ) -> Iterator[tuple[Any, Frames]]:
        """Give each usable clip with its frames, as scoring would hear them."""
        network = (network or self.network).eval()
        for clip in tqdm([c for c in clips if c.status == "ok"], "Listening"):
            samples = self.intake.load(clip.audio)
            with without_tf32():
                encoded = network.encode(
                    self.frozen_part([torch.from_numpy(samples)])
                )
            yield clip, frames_of(encoded, samples)

    def _shuffled(self, dataset: Any) -> Iterator[Tensor]:
        size = len(dataset)
        for index in random.Random(self.seed).sample(range(size), size):
            yield dataset[index]["sig"]


def frames_of(encoded: Encoded, samples: np.ndarray) -> Frames:
    """Return a batch of one clip, with the times and loudness of its frames."""
    edges = np.linspace(0, len(samples), int(encoded.lengths) + 1)
    levels = frame_levels(samples, edges[:-1])
    return Frames(encoded, edges / SAMPLE_RATE, levels)
