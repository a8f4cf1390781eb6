"""From recordings of any length to the frames that a network hears in them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..audio import SAMPLE_RATE
from ..audio.activity import loud_frames, split_at_pauses
from ..audio.quality import Quality, judge_quality
from ..errors import InputError
from ..feedback.frames import Frames
from ..limits import CLIP_SECONDS
from ..lobes.encoder import Encoded
from ..lobes.network import CTCNetwork
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult
from ..text.prompts import Word
from .assessment import LONGEST_SENTENCE, refusal

# How much audio is run through the model at one time.
BATCH_SAMPLES = 30 * SAMPLE_RATE
_PIECE_SAMPLES = 15 * SAMPLE_RATE


class Take(NamedTuple):
    """A recording that is fit to be scored, as the network gets it.

    Attributes
    ----------
    first_sample, length : int
        Where `samples` start in the recording, and the recording's length.
    """

    prompt: str
    words: list[Word]
    samples: np.ndarray
    quality: Quality
    first_sample: int
    length: int


def prepare_take(
    model: PronunciationModel,
    samples: np.ndarray,
    prompt: str,
    words: list[Word],
) -> Take | PronunciationResult:
    """Trim and check a recording, or return the result that refuses it."""
    kept = model.intake.kept(samples)
    status = model.intake.screen_words(samples[kept], words)
    if status != "ok":
        return refusal(status, prompt)
    quality = judge_quality(samples[kept])
    before, after = (
        (0, 0) if model.scorer.rates_whole_clips else quality.margins
    )
    padded = np.pad(samples[kept], (before, after))
    return Take(
        prompt, words, padded, quality, kept.start - before, len(samples)
    )


def listen(model: PronunciationModel, takes: Sequence[Take]) -> list[Frames]:
    """Encode takes, long ones in pieces, whose cost is not quadratic."""
    network, intake = model.scorer, model.intake
    longest = CLIP_SECONDS if network.rates_whole_clips else LONGEST_SENTENCE
    pieces = [
        split_at_pauses(take.samples, _PIECE_SAMPLES)
        if len(take.samples) > longest * SAMPLE_RATE
        else [take.samples]
        for take in takes
    ]
    prompts = [torch.tensor(intake.tokens(take.words)) for take in takes]
    encoded = _encode(
        network,
        [
            (torch.from_numpy(piece), tokens)
            for own, tokens in zip(pieces, prompts, strict=True)
            for piece in own
        ],
    )
    heard = []
    for take, own in zip(takes, pieces, strict=True):
        samples = take.first_sample + np.cumsum([0, *map(len, own)])
        frames = np.cumsum([0, *(intake.backbone.frames(len(p)) for p in own)])
        times = np.interp(np.arange(frames[-1] + 1), frames, samples)
        seconds = times.clip(0, take.length) / SAMPLE_RATE
        is_loud = loud_frames(take.samples, times[:-1] - take.first_sample)
        heard.append(Frames.joined(islice(encoded, len(own)), seconds, is_loud))
    return heard


def _encode(
    network: CTCNetwork, pieces: Sequence[tuple[Tensor, Tensor]]
) -> Iterator[Encoded]:
    step = max(BATCH_SAMPLES // max(len(piece) for piece, _ in pieces), 1)
    for first in range(0, len(pieces), step):
        group, prompts = zip(*pieces[first : first + step], strict=True)
        batch = network.encode(network.encoder.frozen_part(group), prompts)
        for row, length in enumerate(batch.lengths.tolist()):
            own = batch.clip(row, slice(length))
            if not own.log_probs.isfinite().all():
                raise InputError(
                    "the model is damaged: its output is not finite"
                )
            yield own
