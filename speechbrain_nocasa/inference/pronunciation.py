"""Scores the pronunciation of recordings."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..audio import SAMPLE_RATE, Recording, load_audio
from ..audio.activity import split_at_pauses
from ..audio.quality import Quality, judge_quality
from ..errors import InputError
from ..feedback.frames import Frames
from ..feedback.verdicts import VerdictRules
from ..limits import CLIP_SECONDS, RECORDING_SECONDS
from ..lobes.network import CTCNetwork
from ..models.pronunciation import PronunciationModel, open_model
from ..results import DEFAULT_STRICTNESS, PronunciationResult
from ..text.prompts import Pronunciations, Word
from .assessment import LONGEST_SENTENCE, assess, refusal
from .batches import score_in_batches
from .devices import usable_device

# How much audio is run through the model at one time.
_BATCH_SAMPLES = 30 * SAMPLE_RATE
_MARGIN_SAMPLES = SAMPLE_RATE // 4
_PIECE_SAMPLES = 15 * SAMPLE_RATE


class _Admitted(NamedTuple):
    prompt: str
    words: list[Word]
    samples: np.ndarray
    quality: Quality
    # Where `samples` start in the recording, and the recording's length.
    first_sample: int
    length: int


class PronunciationScorer:
    """Rates how well a recording says its prompt, and says what went wrong.

    Arguments
    ---------
    model : PronunciationModel
        Use `from_pretrained` to load one.
    device : str
        Where the network runs.

    Example
    -------
    >>> scorer = PronunciationScorer.from_pretrained()  # doctest: +SKIP
    >>> scorer.score("take.webm", "bear").words[0].verdict  # doctest: +SKIP
    'correct'
    """

    def __init__(self, model: PronunciationModel, device: str = "cpu") -> None:
        self.device = device = usable_device(device)
        self.scale = model.scale
        self.gives_ratings = model.scorer.gives_ratings
        self._model = model
        self._network = model.scorer.to(device).eval()

    @classmethod
    def from_pretrained(
        cls,
        source: str | os.PathLike | None = None,
        device: str = "cpu",
        exact: bool = False,
        language: str | None = None,
        network: type[CTCNetwork] | None = None,
    ) -> Self:
        """Load a model folder or a plain CTC model, by path or else by hub id.

        With no source, load the English model. On a CPU its backbone is
        approximated, for twice the speed, unless you ask for the `exact` one.
        A multilingual CTC model, such as MMS, needs the `language`. A folder
        runs no code, so one with a `network` of your own needs that class.
        """
        exact = usable_device(device) != "cpu" or exact
        return cls(open_model(source, exact, language, network), device)

    def score(
        self,
        recording: Recording,
        prompt: str,
        pronunciations: Pronunciations | None = None,
        strictness: float = DEFAULT_STRICTNESS,
    ) -> PronunciationResult:
        """Score one recording, or raise an `InputError` if that is impossible.

        Arguments
        ---------
        recording : path, bytes, or (samples, rate)
            Up to 10 minutes.
        prompt : str
            What the learner was asked to say.
        pronunciations : sequence, optional
            For each word, its phones, or None for the usual ones.
        strictness : float
            From 0 to 1, how readily a verdict is a mistake. It moves no score.
        """
        [result] = self.score_batch(
            [recording], [prompt], [pronunciations], strictness
        )
        if result.status == "error":
            raise InputError(result.message)
        return result

    def score_batch(
        self,
        recordings: Sequence[Recording],
        prompts: Sequence[str],
        pronunciations: Sequence[Pronunciations | None] | None = None,
        strictness: float = DEFAULT_STRICTNESS,
    ) -> list[PronunciationResult]:
        """Score each recording as `score` would. A bad one fails alone."""
        rules = VerdictRules(
            self._network.vocabulary, self._model.calibration, strictness
        )
        if pronunciations is None:
            pronunciations = [None] * len(recordings)
        rate = partial(self._rate, rules)
        return score_in_batches(
            self._admit,
            rate,
            _BATCH_SAMPLES,
            recordings,
            prompts,
            pronunciations,
        )

    def _admit(
        self,
        recording: Recording,
        prompt: str,
        pronunciations: Pronunciations | None,
    ) -> _Admitted | PronunciationResult:
        intake, network = self._model.intake, self._network
        try:
            words = intake.words(prompt, pronunciations)
            network.check_prompt(prompt)
            longest = (
                RECORDING_SECONDS if network.gives_feedback else CLIP_SECONDS
            )
            samples = load_audio(recording, longest)
        except InputError as error:
            return PronunciationResult("error", prompt, message=str(error))
        kept = intake.kept(samples)
        status = intake.screen_words(samples[kept], words)
        if status != "ok":
            return refusal(status, prompt)
        quality = judge_quality(samples[kept])
        # CTC drops a sound that has no silence beside it.
        margin = 0 if network.rates_whole_clips else _MARGIN_SAMPLES
        before, after = (margin * is_cut for is_cut in quality.cut_ends)
        padded = np.pad(samples[kept], (before, after))
        return _Admitted(
            prompt, words, padded, quality, kept.start - before, len(samples)
        )

    @torch.inference_mode()
    def _rate(
        self, rules: VerdictRules, clips: Sequence[_Admitted]
    ) -> list[PronunciationResult]:
        return [
            assess(
                self._model,
                rules,
                clip.prompt,
                clip.words,
                frames,
                clip.quality,
            )
            for clip, frames in zip(clips, self._hear(clips), strict=True)
        ]

    def _hear(self, clips: Sequence[_Admitted]) -> list[Frames]:
        """Encode clips, long ones in pieces, whose cost is not quadratic."""
        is_whole = self._network.rates_whole_clips
        longest = CLIP_SECONDS if is_whole else LONGEST_SENTENCE
        pieces = [
            split_at_pauses(clip.samples, _PIECE_SAMPLES)
            if len(clip.samples) > longest * SAMPLE_RATE
            else [clip.samples]
            for clip in clips
        ]
        prompts = [self._model.intake.tokens(clip.words) for clip in clips]
        encoded = self._encode(
            [
                (torch.from_numpy(piece), torch.tensor(tokens))
                for own, tokens in zip(pieces, prompts, strict=True)
                for piece in own
            ]
        )
        count_frames, heard = self._model.intake.backbone.frames, []
        for clip, own in zip(clips, pieces, strict=True):
            samples = clip.first_sample + np.cumsum([0, *map(len, own)])
            frames = np.cumsum([0, *(count_frames(len(p)) for p in own)])
            times = np.interp(np.arange(frames[-1] + 1), frames, samples)
            seconds = times.clip(0, clip.length) / SAMPLE_RATE
            heard.append(Frames.joined(islice(encoded, len(own)), seconds))
        return heard

    def _encode(
        self, pieces: Sequence[tuple[Tensor, Tensor]]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        network = self._network
        step = max(_BATCH_SAMPLES // max(len(p) for p, _ in pieces), 1)
        for first in range(0, len(pieces), step):
            group, prompts = zip(*pieces[first : first + step], strict=True)
            batch = network.encode(network.encoder.frozen_part(group), prompts)
            for log_probs, states, length in zip(*batch, strict=True):
                yield _finite(log_probs[:length]), states[:length]


def _finite(outputs: Tensor) -> Tensor:
    if not outputs.isfinite().all():
        raise InputError("the model is damaged: its output is not finite")
    return outputs
