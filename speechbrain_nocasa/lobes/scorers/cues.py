"""What the raters know of each phone and sentence, from CTC alone.

Every cue is shifted and scaled to lie roughly between -1 and 1.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ...text.vocabulary import Vocabulary
from ..alignment import align
from ..evidence import Evidence, weigh_edits
from ..padding import valid_mask

PHONE_CUES, SENTENCE_CUES = 13, 9
# In frames: how far a phone may sound past its spike, the longest that it lasts
# without a pause, and the most of a pause that counts.
_TAIL, _LONGEST_PHONE, _LONGEST_PAUSE = 4, 12, 60
_BOUND = 50.0


class Cues(NamedTuple):
    """What the raters are given.

    Attributes
    ----------
    phones, sentence : torch.Tensor
        [B, S, cues], zero on padding, and [B, cues].
    is_spoken : torch.Tensor
        [B, T] the frames in which the prompt's phones sound.
    evidence : Evidence
        What the cues were drawn from.
    """

    phones: Tensor
    sentence: Tensor
    is_spoken: Tensor
    evidence: Evidence


def find_cues(
    log_probs: Tensor,
    frames: Tensor,
    tokens: Tensor,
    words: Tensor,
    vocabulary: Vocabulary,
) -> Cues:
    """Return GOP and timing cues, given each token's word, or -1 on padding."""
    is_phone = words >= 0
    counts = is_phone.sum(1)
    batch = log_probs, tokens, frames, counts
    evidence = weigh_edits(*batch, vocabulary)
    is_own = F.one_hot(tokens, log_probs.shape[2]).bool()
    changed = evidence.edits.masked_fill(is_own, -_BOUND).logsumexp(2)
    changed = changed.clamp(max=_BOUND)
    omitted = evidence.edits[..., vocabulary.blank].clamp(max=_BOUND)
    added = evidence.additions.logsumexp(2) + math.log(len(vocabulary.units))
    added = F.softplus(added.clamp(max=_BOUND)) / 2

    starts, stops = align(*batch, vocabulary.blank)
    is_final = is_phone & ~F.pad(is_phone[:, 1:], (0, 1))
    ends = torch.where(
        is_final,
        (stops + _TAIL - 1).minimum(frames[:, None]),
        starts.roll(-1, 1),
    )
    lasts = (ends - starts).clamp(min=1).float() * is_phone
    log_lasts = lasts.clamp(min=1).log()
    time = torch.arange(log_probs.shape[1], device=tokens.device)
    until = ends.minimum(stops + _TAIL).maximum(starts + 1)
    own = ((time >= starts[..., None] - 1) & (time < until[..., None])).float()
    probabilities = log_probs.exp() * valid_mask(frames, len(time))[..., None]
    doubt = -(probabilities * log_probs.clamp(min=-_BOUND)).sum(2)
    peaks = (own * (is_own.float() @ probabilities.mT)).amax(2)
    phones = [
        F.softplus(changed) / 2,
        changed.clamp(-8, 8) / 3,
        2 * changed.sigmoid(),
        F.softplus(omitted) / 2,
        added[:, :-1],
        added[:, 1:],
        log_lasts - 1.5,
        F.pad(log_lasts[:, :-1] - 1.5, (1, 0)),
        words != F.pad(words[:, :-1], (1, 0), value=-1),
        words != F.pad(words[:, 1:], (0, 1), value=-1),
        (lasts - _LONGEST_PHONE).clamp(0, _LONGEST_PAUSE) / 10,
        2 * (own * doubt[:, None]).sum(2) / own.sum(2),
        2 * peaks - 1,
    ]

    mean = log_lasts.sum(1, keepdim=True) / counts[:, None]
    spread = (((log_lasts - mean) * is_phone).square().sum(1) / counts).sqrt()
    sentence = [
        (lasts.sum(1) / counts).log() - 1.8,
        (frames / counts).log() - 2,
        log_lasts.amax(1) - 2.8,
        3 * spread - 2,
        mean[:, 0] - 1.5,
        (lasts > 20).sum(1) / 2,
        counts.log() - 3,
        (-evidence.prompt / counts).clamp(max=_BOUND) - 1,
        doubt.sum(1) / counts - 1,
    ]
    return Cues(
        torch.stack([cue.float() for cue in phones], 2) * is_phone[..., None],
        torch.stack(sentence, 1),
        (own * is_phone[..., None]).any(1),
        evidence,
    )
