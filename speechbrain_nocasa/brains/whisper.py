"""The Brain that tunes Whisper to children's speech."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.distributed import run_on_main
from torch import Tensor
from tqdm import tqdm

from .. import lobes
from ..audio import SAMPLE_RATE, activity, load_audio
from ..audio.activity import trim_silence
from ..errors import InputError
from ..fluency import transcription
from ..fluency.tuning import Example
from ..fluency.utterances import PICTURE, READING, TASKS, Utterance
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
from .experiment import claim_folder, data_fingerprint

_LONGEST = WINDOW_SECONDS * SAMPLE_RATE


class WhisperBrain(TrainingBrain):
    """Keeps the best epoch by dev picture WER, or with none by reading WER.

    Arguments
    ---------
    whisper : Whisper
        What to tune.
    short_windows : bool
        Teach it windows that fit each clip, in place of 30 s.
    **options
        As for `TrainingBrain`.
    """

    def __init__(
        self, whisper: Whisper, *, short_windows: bool, **options: Any
    ) -> None:
        super().__init__(whisper, **options)
        self.short_windows = short_windows

    def train_on(
        self, train: Sequence[Example], dev: Sequence[Utterance], epochs: int
    ) -> None:
        """Train or resume, then load the best epoch (no dev: the last)."""
        if not train:
            raise InputError(
                "Whisper needs transcripts of medium or high utterances, from "
                "speakers in each fold"
            )
        dev = [u for u in dev if u.status == "ok" and u.transcript]
        facts = {
            "training data": data_fingerprint([u for u, _ in train]),
            "dev data": data_fingerprint(dev),
            "whisper": weights_fingerprint(self.network.parameters()),
        }
        run_on_main(claim_folder, args=[self.save_folder, facts])
        has_pictures = any(u.task == PICTURE for u in dev)
        self.dev_error = f"{PICTURE if has_pictures else READING}_WER"
        longest = max(round(u.seconds * SAMPLE_RATE) for u, _ in train)
        self.network.use_short_windows(
            window_for(longest) if self.short_windows else None
        )
        self.fit_best(_Loaded(train), _Loaded([*map(Example, dev)]), epochs)

    def transcribe(
        self, utterances: Sequence[Utterance]
    ) -> Mapping[str, str | None]:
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
        for batch in tqdm(self.eval_loader(_Loaded(new)), "Transcribing"):
            digests = [utterance.digest for utterance in batch["utterance"]]
            texts.update(zip(digests, self._hear(batch), strict=True))
        run_on_main(write_json, args=[path, texts])
        return {utterance.id: texts[utterance.digest] for utterance in usable}

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's transcripts."""
        self.words: dict[str, list] = {task: [] for task in TASKS}

    def compute_forward(self, batch: dict, stage: sb.Stage) -> Tensor:
        """Return the loss of what fits Whisper, augmented if training."""
        source, clips, transcripts = self.network.source, [], []
        for samples, utterance, changes in zip(
            batch["samples"], batch["utterance"], batch["changes"], strict=True
        ):
            clip = changed = trim_silence(samples.numpy())
            for change in changes:
                changed = change(changed)
            tokens = source.encode(utterance.transcript)
            if len(clip) <= _LONGEST and len(tokens) <= source.token_limit:
                clips.append(changed if len(changed) <= _LONGEST else clip)
                transcripts.append(tokens)
        if not clips:
            return torch.zeros(())
        return self.modules.network(clips, transcripts)

    def compute_objectives(
        self, loss: Tensor, batch: dict, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training decode."""
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(loss)
            for utterance, text in zip(
                batch["utterance"], self._hear(batch), strict=True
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

    def _hear(self, batch: dict) -> list[str | None]:
        recordings = [samples.numpy() for samples in batch["samples"]]
        return transcription.transcribe(self.network, recordings)


@dataclass(frozen=True)
class _Loaded(torch.utils.data.Dataset):
    examples: Sequence[Example]

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> dict[str, Any]:
        example = self.examples[index]
        samples: np.ndarray = load_audio(example.utterance.audio)
        return {"samples": samples, **example._asdict()}
