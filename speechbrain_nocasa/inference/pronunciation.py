"""Scores recordings with a model folder."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ..audio import SAMPLE_RATE, Recording
from ..errors import InputError
from ..intake import REASONS
from ..model_folder import Model, load_model
from ..model_format import find_folder
from .batches import score_in_batches
from .results import PronunciationResult

# How much audio is held, and run through the model, at one time.
_BATCH_SAMPLES = 30 * SAMPLE_RATE


class _Admitted(NamedTuple):
    prompt: str
    samples: Tensor
    tokens: Tensor


class PronunciationScorer:
    """Rates how well a recording says its prompt.

    Arguments
    ---------
    model : Model
        Use `from_pretrained` to load one.
    device : str
        Where the network runs.

    Example
    -------
    >>> scorer = PronunciationScorer.from_pretrained("model")  # doctest: +SKIP
    >>> scorer.score("take.webm", "bear").scores  # doctest: +SKIP
    {'total': 4}
    """

    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.device = device
        self.scale = model.scale
        self._scorer = model.scorer.to(device).eval()
        self._intake = model.intake

    @classmethod
    def from_pretrained(
        cls, source: str | os.PathLike, device: str = "cpu"
    ) -> Self:
        """Load a model folder, from a path or else by Hugging Face hub id."""
        return cls(load_model(find_folder(source)), device)

    def score(self, recording: Recording, prompt: str) -> PronunciationResult:
        """Rate one recording: a path, a file's bytes, or (samples, rate).

        Raises `InputError` if the recording or the prompt cannot be read.
        """
        [result] = self.score_batch([recording], [prompt])
        if result.status == "error":
            raise InputError(result.message)
        return result

    def score_batch(
        self, recordings: Sequence[Recording], prompts: Sequence[str]
    ) -> list[PronunciationResult]:
        """Rate each recording as `score` would. A bad one fails alone."""
        return score_in_batches(
            recordings, prompts, self._admit, self._rate, _BATCH_SAMPLES
        )

    def _admit(
        self, recording: Recording, prompt: str
    ) -> _Admitted | PronunciationResult:
        try:
            tokens = self._intake.backbone.vocabulary.encode(prompt)
            self._scorer.check_prompt(prompt)
            samples = self._intake.load(recording)
        except InputError as error:
            return PronunciationResult("error", prompt, message=str(error))
        status = self._intake.screen(samples, prompt)
        if status != "ok":
            return PronunciationResult(status, prompt, message=REASONS[status])
        return _Admitted(
            prompt,
            torch.from_numpy(samples),
            torch.tensor(tokens, device=self.device),
        )

    @torch.inference_mode()
    def _rate(self, clips: Sequence[_Admitted]) -> list[PronunciationResult]:
        frozen = self._scorer.encoder.frozen_part([c.samples for c in clips])
        logits = self._scorer(frozen, [c.tokens for c in clips]).logits
        if not logits.isfinite().all():
            raise InputError("the model is damaged: its output is not finite")
        names = list(map(str, self.scale.levels))
        return [
            PronunciationResult(
                "ok",
                clip.prompt,
                {"total": self.scale.levels[row.argmax()]},
                dict(zip(names, row.tolist(), strict=True)),
            )
            for clip, row in zip(clips, logits.float().softmax(1), strict=True)
        ]
