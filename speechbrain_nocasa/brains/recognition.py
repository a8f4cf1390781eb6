"""The Brain that trains a recogniser of letters or phones."""

import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor
from tqdm import tqdm

from ..errors import InputError
from ..intake import Intake
from ..lobes.encoder import CTCEncoder
from ..lobes.precision import without_tf32
from ..lobes.recognizer import Recognized, Recognizer, best_paths
from ..metrics import error_rate
from .costs import classification_cost
from .ctc import CTCBrain
from .data import Dataset, unpad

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
    hparams, run_opts
        As for `CTCBrain`. It also reads `compute_cost` (the attention loss),
        `ctc_weight` (the CTC loss's share of the loss), `beam_size`, and
        `decoding_ctc_weight` (the CTC head's share of a hypothesis's score).

    Attributes
    ----------
    heard : Transcripts
        After `evaluate`, each clip decoded jointly and by the CTC head alone.
    """

    dev_error = "LER"

    def __init__(
        self,
        recognizer: Recognizer,
        intake: Intake,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        super().__init__(recognizer, intake, hparams, run_opts)
        ctc_weight, beam_size = hparams["ctc_weight"], hparams["beam_size"]
        decoding_ctc_weight = hparams["decoding_ctc_weight"]
        if not (0 < ctc_weight <= 1 and 0 < decoding_ctc_weight < 1):
            raise InputError(
                "ctc_weight and decoding_ctc_weight must be between 0 and 1"
            )
        if beam_size < 1:
            raise InputError("beam_size must be 1 or more")
        self.ctc_weight = ctc_weight
        self.cost = classification_cost(hparams["compute_cost"])
        self.search_options = beam_size, decoding_ctc_weight
        self.vocabulary = intake.backbone.vocabulary

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's transcripts."""
        self.said: dict[str, list[str]] = {}
        self.heard: Transcripts = {"LER": {}, "CTC_LER": {}}

    def compute_forward(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> Recognized:
        """Return a batch's losses."""
        frozen, rows = self.frozen_states(batch, stage)
        tokens = unpad(batch.tokens)
        return self.modules.network(
            frozen, [tokens[row].to(self.device) for row in rows], self.cost
        )

    def compute_objectives(
        self, recognized: Recognized, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the joint loss, and outside training decode."""
        encoded, ctc_loss, attention_loss = recognized
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(attention_loss)
            joint = self.network.search(encoded, *self.search_options)
            for kept, decoded in (
                (self.said, [t.tolist() for t in unpad(batch.tokens)]),
                (self.heard["LER"], joint),
                (
                    self.heard["CTC_LER"],
                    best_paths(encoded, self.vocabulary.blank),
                ),
            ):
                units = map(self.vocabulary.decode, decoded)
                kept.update(zip(batch.id, units, strict=True))
        return torch.lerp(attention_loss, ctc_loss, self.ctc_weight).mean()

    def dev_stats(self) -> dict[str, float]:
        """Return the error rate of each way of decoding."""
        return {
            name: error_rate([*self.said.values()], [*heard.values()])
            for name, heard in self.heard.items()
        }

    @torch.no_grad()
    @without_tf32()
    def baseline(self, dataset: Dataset) -> Transcripts:
        """Decode with the backbone as it came, if it had a CTC head."""
        backbone = self.encoder.backbone.untouched
        if backbone is None:
            return {}
        encoder = CTCEncoder(backbone, freeze=True).to(self.device)
        vocabulary, heard = backbone.vocabulary, {}
        loader = self.make_dataloader(dataset, sb.Stage.TEST)
        for batch in tqdm(loader, "Untouched backbone"):
            encoded = encoder(encoder.frozen_part(unpad(batch.sig)))
            paths = best_paths(encoded, vocabulary.blank)
            for name, path in zip(batch.id, paths, strict=True):
                heard[name] = [unit.lower() for unit in vocabulary.decode(path)]
        return {"untouched_LER": heard}
