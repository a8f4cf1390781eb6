"""The Brain that trains a recogniser of letters or phones."""

from collections.abc import Sequence
from typing import Any

import speechbrain as sb
import torch
from torch import Tensor
from tqdm import tqdm

from ..corpus import Clip
from ..errors import InputError
from ..intake import Intake
from ..lobes.encoder import CTCEncoder
from ..lobes.recognizer import Recognized, Recognizer, best_paths
from ..metrics import error_rate
from .ctc import CTCBrain
from .data import make_dataset

# Units by decoding method, then by clip id.
Transcripts = dict[str, dict[str, list[str]]]


class RecognitionBrain(CTCBrain):
    """Trains on the joint loss, and keeps the best epoch by dev error rate.

    Arguments
    ---------
    recognizer : Recognizer
        What to train.
    intake : Intake
        Loads the clips.
    ctc_weight : float
        The CTC loss's share of the loss; attention has the rest.
    label_smoothing : float
        For the attention loss.
    beam_size : int
        For joint decoding.
    decoding_ctc_weight : float
        The CTC head's share of a hypothesis's score.
    **options
        As for `CTCBrain`.
    """

    dev_error = "LER"

    def __init__(
        self,
        recognizer: Recognizer,
        intake: Intake,
        *,
        ctc_weight: float,
        label_smoothing: float,
        beam_size: int,
        decoding_ctc_weight: float,
        **options: Any,
    ) -> None:
        super().__init__(recognizer, intake, **options)
        if not (0 < ctc_weight <= 1 and 0 < decoding_ctc_weight < 1):
            raise InputError(
                "ctc_weight and decoding_ctc_weight must be between 0 and 1"
            )
        if beam_size < 1:
            raise InputError("beam_size must be 1 or more")
        self.ctc_weight, self.label_smoothing = ctc_weight, label_smoothing
        self.search_options = beam_size, decoding_ctc_weight
        self.vocabulary = intake.backbone.vocabulary

    def transcribe(self, clips: Sequence[Clip]) -> Transcripts:
        """Decode the usable clips jointly, and with the CTC head alone.

        A backbone that had a CTC head decodes them too, as the baseline.
        """
        dataset = make_dataset(clips, self.intake)
        self.test(dataset)
        return self.heard | self._untouched_transcripts(dataset)

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's transcripts."""
        self.said: dict[str, list[str]] = {}
        self.heard: Transcripts = {"LER": {}, "CTC_LER": {}}

    def compute_forward(self, batch: dict, stage: sb.Stage) -> Recognized:
        """Return a batch's losses."""
        return self.modules.network(
            self.frozen_states(batch, stage),
            [tokens.to(self.device) for tokens in batch["tokens"]],
            self.label_smoothing,
        )

    def compute_objectives(
        self, recognized: Recognized, batch: dict, stage: sb.Stage
    ) -> Tensor:
        """Return the joint loss, and outside training decode."""
        encoded, ctc_loss, attention_loss = recognized
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(attention_loss)
            joint = self.network.search(encoded, *self.search_options)
            for kept, decoded in (
                (self.said, [tokens.tolist() for tokens in batch["tokens"]]),
                (self.heard["LER"], joint),
                (
                    self.heard["CTC_LER"],
                    best_paths(encoded, self.vocabulary.blank),
                ),
            ):
                units = map(self.vocabulary.decode, decoded)
                kept.update(zip(batch["id"], units, strict=True))
        return torch.lerp(attention_loss, ctc_loss, self.ctc_weight).mean()

    def dev_stats(self) -> dict[str, float]:
        """Return the error rate of each way of decoding."""
        return {
            name: error_rate([*self.said.values()], [*heard.values()])
            for name, heard in self.heard.items()
        }

    @torch.no_grad()
    def _untouched_transcripts(self, dataset: Any) -> Transcripts:
        backbone = self.encoder.backbone.untouched
        if backbone is None:
            return {}
        encoder = CTCEncoder(backbone, freeze=True).to(self.device)
        vocabulary, heard = backbone.vocabulary, {}
        for batch in tqdm(self.eval_loader(dataset), "Untouched backbone"):
            encoded = encoder(encoder.frozen_part(batch["samples"]))
            paths = best_paths(encoded, vocabulary.blank)
            for name, path in zip(batch["id"], paths, strict=True):
                heard[name] = [unit.lower() for unit in vocabulary.decode(path)]
        return {"untouched_LER": heard}
