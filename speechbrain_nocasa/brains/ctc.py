"""What the Brains over a CTC encoder share."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import speechbrain as sb
import torch
from speechbrain.utils.distributed import get_local_rank, run_on_main
from torch import Tensor

from ..corpus import Clip
from ..intake import Intake
from ..lobes.network import CTCNetwork
from ..lobes.new_head import imitate_full_model
from ..storage.fingerprints import weights_fingerprint
from .base import TrainingBrain
from .cache import FrozenCache
from .data import make_dataset
from .experiment import claim_folder, data_fingerprint

logger = logging.getLogger(__name__)


class CTCBrain(TrainingBrain):
    """Feeds clips to a `CTCNetwork`, running its frozen part once for each.

    Arguments
    ---------
    network : CTCNetwork
        What to train.
    intake : Intake
        Loads the clips.
    augment : callable
        Changes one training waveform.
    cache_folder : str, pathlib.Path or None
        Where to cache the output of frozen Transformer layers, if any.
    **options
        As for `TrainingBrain`.
    """

    def __init__(
        self,
        network: CTCNetwork,
        intake: Intake,
        *,
        augment: Callable[[Tensor], Tensor],
        cache_folder: str | Path | None,
        **options: Any,
    ) -> None:
        super().__init__(network, **options)
        self.intake, self.augment = intake, augment
        self.encoder = network.encoder
        self.cache = None
        if cache_folder is not None and self.encoder.frozen_layers:
            self.cache = FrozenCache(self.encoder, Path(cache_folder))

    def train_on(
        self, train: Sequence[Clip], dev: Sequence[Clip], epochs: int
    ) -> None:
        """Train or resume, then load the best epoch (no dev: the last)."""
        facts = {
            "training data": data_fingerprint(train),
            "dev data": data_fingerprint(dev),
            "backbone": weights_fingerprint(self.encoder.model.parameters()),
            "vocabulary": asdict(self.encoder.backbone.vocabulary),
        }
        run_on_main(claim_folder, args=[self.save_folder, facts])
        train_set = make_dataset(train, self.intake)
        if not self.checkpointer.list_checkpoints():
            self.start_network(self._shuffled(train_set))
        self.fit_best(train_set, make_dataset(dev, self.intake), epochs)

    def start_network(self, clips: Iterator[Tensor]) -> None:
        """Prepare for the first update, reading as many clips as that takes."""
        if self.encoder.has_new_head:
            logger.info("Starting a new CTC head")
            imitate_full_model(self.encoder, clips)

    def frozen_states(self, batch: dict, stage: sb.Stage) -> list[Tensor]:
        """Return the network's input for a batch, augmented if training."""
        clips = batch["samples"]
        if stage == sb.Stage.TRAIN:
            clips = [self.augment(clip) for clip in clips]
        return self.frozen_part(clips, is_own=stage == sb.Stage.TRAIN)

    def frozen_part(self, clips: list[Tensor], is_own: bool) -> list[Tensor]:
        """Run the frozen part. One process caches the clips that all see."""
        if self.cache is None:
            return self.encoder.frozen_part(clips)
        return self.cache(clips, store=is_own or not get_local_rank())

    def _shuffled(self, dataset: Any) -> Iterator[Tensor]:
        size = len(dataset)
        for index in random.Random(self.seed).sample(range(size), size):
            yield torch.from_numpy(dataset[index]["samples"])
