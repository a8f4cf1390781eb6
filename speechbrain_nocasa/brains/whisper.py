"""The Brain that tunes Whisper to children's speech."""

from collections.abc import Sequence
from typing import Any

import speechbrain as sb
import torch
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.dataio.dataset import DynamicItemDataset
from speechbrain.utils.distributed import run_on_main
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor
from tqdm import tqdm

from .. import lobes
from ..audio import SAMPLE_RATE, activity, load_audio
from ..audio.activity import trim_silence
from ..errors import InputError
from ..fluency import transcription
from ..fluency.tuning import Example
from ..fluency.utterances import PICTURE, READING, TASKS, Utterance
from ..lobes.precision import without_tf32
from ..lobes.whisper import WINDOW_SECONDS, Whisper, window_for
from ..metrics import error_rate
from ..storage.files import read_json, write_json
from ..storage.fingerprints import (
    code_fingerprint,
    fingerprint,
    weights_fingerprint,
)
from ..text.spelling import split_letters
from .base import TrainingBrain
from .costs import classification_cost
from .data import Dataset, clips_of, unpad

_LONGEST = WINDOW_SECONDS * SAMPLE_RATE


class WhisperBrain(TrainingBrain):
    """Keeps the best epoch by dev picture WER, or with none by reading WER.

    Arguments
    ---------
    whisper : Whisper
        What to tune.
    hparams, run_opts, fold
        As for `TrainingBrain`. It also reads `compute_cost`, and
        `short_windows`: teach it windows that fit each clip, in place of 30 s.
    """

    def __init__(
        self,
        whisper: Whisper,
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
        fold: int | None = None,
    ) -> None:
        super().__init__(whisper, hparams, run_opts, fold)
        self.cost = classification_cost(hparams["compute_cost"])

    def starting_point(self) -> dict[str, Any]:
        """Return a hash of the pretrained weights."""
        return {"whisper": weights_fingerprint(self.network.parameters())}

    def fit(
        self,
        epoch_counter: Any,
        train_set: Dataset,
        valid_set: Dataset | None = None,
        **options: Any,
    ) -> None:
        """Train as `TrainingBrain` does, on datasets of `whisper_dataset`."""
        if not train_set:
            raise InputError(
                "Whisper needs transcripts of medium or high utterances, from "
                "speakers in each fold"
            )
        has_pictures = any(u.task == PICTURE for u in clips_of(valid_set))
        self.dev_error = f"{PICTURE if has_pictures else READING}_WER"
        super().fit(epoch_counter, train_set, valid_set, **options)

    def before_training(self, train_set: Dataset) -> None:
        """Choose the windows that Whisper learns."""
        seconds = max(utterance.seconds for utterance in clips_of(train_set))
        longest = window_for(round(seconds * SAMPLE_RATE))
        self.network.use_short_windows(
            longest if self.hparams.short_windows else None
        )

    def transcribe(
        self, utterances: Sequence[Utterance]
    ) -> dict[str, str | None]:
        """Return each usable utterance's text, by id; None if Whisper failed.

        Texts are kept in the save folder, by a hash of all that made them.
        """
        self.network.eval()
        made_by = [
            weights_fingerprint(self.network.parameters()),
            self.network.source.start,
            self.network.short_windows_up_to,
            self.network.source.source,
            code_fingerprint(activity, transcription, lobes),
        ]
        path = self.save_folder / f"transcripts-{fingerprint(*made_by)}.json"
        texts = read_json(path) if path.exists() else {}
        usable = [u for u in utterances if u.status == "ok"]
        new = [Example(u) for u in usable if u.digest not in texts]
        new.sort(key=lambda example: example.utterance.seconds)
        loader = self.make_dataloader(whisper_dataset(new), sb.Stage.TEST)
        for batch in tqdm(loader, "Transcribing"):
            digests = [utterance.digest for utterance in batch.clip]
            texts.update(zip(digests, self._hear(batch), strict=True))
        run_on_main(write_json, args=[path, texts])
        return {utterance.id: texts[utterance.digest] for utterance in usable}

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's transcripts."""
        self.words: dict[str, list] = {task: [] for task in TASKS}

    def compute_forward(self, batch: PaddedBatch, stage: sb.Stage) -> Tensor:
        """Return the loss of what fits Whisper, augmented if training."""
        source, clips, transcripts = self.network.source, [], []
        for samples, utterance, changes in zip(
            unpad(batch.sig), batch.clip, batch.changes, strict=True
        ):
            clip = changed = trim_silence(samples.numpy())
            for change in changes:
                changed = change(changed)
            tokens = source.encode(utterance.transcript)
            if len(clip) > _LONGEST or len(tokens) > source.token_limit:
                continue
            versions = [torch.as_tensor(changed)]
            if stage == sb.Stage.TRAIN:
                versions, _ = self.augment(versions)
            clips += [
                v.numpy() if len(v) <= _LONGEST else clip for v in versions
            ]
            transcripts += [tokens] * len(versions)
        if not clips:
            return torch.zeros(())
        return self.modules.network(clips, transcripts, self.cost)

    def compute_objectives(
        self, loss: Tensor, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training decode."""
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(loss)
            for utterance, text in zip(
                batch.clip, self._hear(batch), strict=True
            ):
                pair = utterance.transcript, text or ""
                self.words[utterance.task].append([*map(split_letters, pair)])
        return loss

    def dev_stats(self) -> dict[str, float]:
        """Return the word error rate of each task."""
        return {
            f"{task}_WER": error_rate(*zip(*pairs, strict=True))
            for task, pairs in self.words.items()
            if pairs
        }

    @without_tf32()
    def _hear(self, batch: PaddedBatch) -> list[str | None]:
        recordings = [samples.numpy() for samples in unpad(batch.sig)]
        return transcription.transcribe(self.network, recordings)


def whisper_dataset(examples: Sequence[Example]) -> Dataset:
    """Return examples with the items id, clip, sig and changes."""
    if not examples:
        return []
    # By number, as an utterance may come with several changes.
    dataset = DynamicItemDataset(
        {
            str(number): {"clip": clip, "audio": clip.audio, "changes": changes}
            for number, (clip, changes) in enumerate(examples)
        }
    )
    dataset.add_dynamic_item(load_audio, takes="audio", provides="samples")
    dataset.add_dynamic_item(torch.as_tensor, takes="samples", provides="sig")
    dataset.set_output_keys(["id", "clip", "sig", "changes"])
    return dataset
