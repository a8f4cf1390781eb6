"""From recordings of any length to the frames that a network hears in them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..audio import SAMPLE_RATE
from ..audio.activity import frame_levels, utterances
from ..audio.quality import Quality, judge_quality
from ..errors import InputError
from ..feedback.frames import Frames
from ..feedback.punctuation import Break, find_breaks
from ..feedback.segments import is_one_part
from ..intake import REASONS
from ..limits import CLIP_SECONDS
from ..lobes.cancelling import stop_if_cancelled
from ..lobes.encoder import Encoded
from ..lobes.network import CTCNetwork
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult, Status
from ..text.prompts import Word
from .memo import Memo, content_key

# How much audio is run through the model at one time.
BATCH_SAMPLES = 30 * SAMPLE_RATE
_LONGEST_SENTENCE, _PIECE_SAMPLES = 30, 15 * SAMPLE_RATE
_SILENT_FRAME = SAMPLE_RATE // 50
# A reading that stops sooner than this, in seconds, tells too little.
SHORTEST_TIMED = 5


class Take(NamedTuple):
    """A recording that is fit to be scored, as the network gets it.

    Attributes
    ----------
    first_sample : int
        Where `samples` start in the recording.
    untrimmed, bounds : numpy.ndarray and range
        What they were trimmed from, and where that is in the recording.
    timed : bool
        Whether the reader is known to have been stopped.
    parts : list of slice
        The samples that are heard together. Between them is silence.
    memo : Memo or None
        A stream's.
    goes_on : bool
        Whether more of the recording is still to come.
    """

    prompt: str
    words: list[Word]
    samples: np.ndarray
    quality: Quality
    first_sample: int
    untrimmed: np.ndarray
    bounds: range
    timed: bool
    parts: list[slice]
    memo: Memo | None
    goes_on: bool = False


def refusal(status: Status, prompt: str | None) -> PronunciationResult:
    """Return the result of a recording whose score would mean nothing."""
    return PronunciationResult(status, prompt, message=REASONS[status])


def prepare_take(
    model: PronunciationModel,
    samples: np.ndarray,
    prompt: str,
    words: list[Word],
    timed: bool = False,
    memo: Memo | None = None,
    first_sample: int = 0,
) -> Take | PronunciationResult:
    """Trim and check a recording, or return the result that refuses it."""
    kept = model.intake.kept(samples)
    is_long = len(samples[kept]) >= SHORTEST_TIMED * SAMPLE_RATE
    may_stop = (timed or is_long) and not model.scorer.rates_whole_clips
    status = model.intake.screen_words(
        samples[kept], words[:1] if may_stop else words
    )
    if status != "ok":
        return refusal(status, prompt)
    quality = judge_quality(samples[kept])
    before, after = (
        (0, 0) if model.scorer.rates_whole_clips else quality.margins
    )
    padded = np.pad(samples[kept], (before, after))
    bounds = range(first_sample, first_sample + len(samples))
    first_sample += kept.start - before
    parts = _parts(model.scorer, padded, prompt, words)
    return Take(
        prompt,
        words,
        padded,
        quality,
        first_sample,
        samples,
        bounds,
        timed,
        parts,
        memo,
    )


def crop_take(
    model: PronunciationModel, take: Take, start: float, end: float
) -> Take | PronunciationResult:
    """Return some seconds of a whole take, as if it had nothing else."""
    first, stop = np.rint(SAMPLE_RATE * np.array([start, end])).astype(int)
    samples = take.untrimmed[first:stop]
    return prepare_take(
        model,
        samples,
        take.prompt,
        take.words,
        take.timed,
        take.memo,
        int(first),
    )


def listen(model: PronunciationModel, takes: Sequence[Take]) -> list[Frames]:
    """Encode takes, a passage by its parts.

    The backbone hears each sound in the light of all the rest, and at a cost
    that is quadratic. So a sentence sounds as it would alone only if it is.
    """
    intake, encoded, heard = model.intake, encode_parts(model, takes), []
    for take in takes:
        own = take.parts
        edges = [edge for part in own for edge in (part.start, part.stop)]
        # The frames of each part, and of the silence after it.
        counts = np.diff([*edges, edges[-1]]) // _SILENT_FRAME
        counts[::2] = [intake.backbone.frames(p.stop - p.start) for p in own]
        frames = np.append(0, counts.cumsum())
        samples = np.interp(np.arange(frames[-1] + 1), frames[:-1], edges)
        seconds = (take.first_sample + samples).clip(
            take.bounds.start, take.bounds.stop
        ) / SAMPLE_RATE
        pieces = map(_with_silence, islice(encoded, len(own)), counts[1::2])
        levels = frame_levels(take.samples, samples[:-1])
        heard.append(Frames.joined(pieces, seconds, levels))
    return heard


def encode_parts(
    model: PronunciationModel, takes: Sequence[Take]
) -> Iterator[Encoded]:
    """Give the frames of each part of each take, from any memo that has it."""
    network, pieces = model.scorer, []
    for take in takes:
        tokens = torch.tensor(model.intake.tokens(take.words))
        pieces += [(take.samples[part], tokens) for part in take.parts]
    if (memo := takes[0].memo) is None:
        yield from _encode(network, pieces)
        return
    for samples, tokens in pieces:
        if (key := content_key(samples)) not in memo.encoded:
            [memo.encoded[key]] = _encode(network, [(samples, tokens)])
        yield memo.encoded[key]


def _parts(
    network: CTCNetwork, samples: np.ndarray, prompt: str, words: list[Word]
) -> list[slice]:
    seconds, breaks = len(samples) / SAMPLE_RATE, find_breaks(prompt, words)
    if network.rates_whole_clips:
        is_whole = seconds <= CLIP_SECONDS
    else:
        is_whole = is_one_part(breaks) and seconds <= _LONGEST_SENTENCE
    if is_whole:
        return [slice(0, len(samples))]
    sentences = breaks.count(Break.SENTENCE)
    sounds = sum(len(word.variants[0]) for word in words)
    return utterances(samples, _PIECE_SAMPLES, sentences, sounds)


def _with_silence(piece: Encoded, frames: int) -> Encoded:
    """Draw out a piece's last frame, which is in a pause."""
    length = int(piece.lengths)
    rows = np.arange(length + frames).clip(max=length - 1)
    return piece.clip(0, rows) if frames else piece


def _encode(
    network: CTCNetwork, pieces: Sequence[tuple[np.ndarray, Tensor]]
) -> Iterator[Encoded]:
    step = max(BATCH_SAMPLES // max(len(piece) for piece, _ in pieces), 1)
    for first in range(0, len(pieces), step):
        group, prompts = zip(*pieces[first : first + step], strict=True)
        stop_if_cancelled()
        frozen = network.encoder.frozen_part([*map(torch.from_numpy, group)])
        batch = network.encode(frozen, prompts)
        for row, length in enumerate(batch.lengths.tolist()):
            own = batch.clip(row, slice(length))
            if not own.log_probs.isfinite().all():
                raise InputError(
                    "the model is damaged: its output is not finite"
                )
            yield own
