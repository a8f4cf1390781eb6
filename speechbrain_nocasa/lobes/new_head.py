"""Starts the CTC head of an encoder that has lost its top layers."""

from collections.abc import Iterable
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor

from .encoder import CTCEncoder
from .padding import valid_mask

_FRAMES_PER_WEIGHT = 25
_CLIPS_AT_A_TIME = 16
_RIDGE = 10.0
# How unlikely an unlikely letter is would otherwise dominate the fit.
_LOWEST_TARGET = -20.0
# The copy is rougher than the original, so it should be less sure.
_SOFTENING = 0.5


@torch.no_grad()
def imitate_full_model(encoder: CTCEncoder, clips: Iterable[Tensor]) -> None:
    """Fit the head to the whole backbone's emissions, by ridge regression.

    This needs no labels, and passes on what the backbone knows of letters that
    the training prompts barely have. It reads only as many clips as it needs.
    """
    head = encoder.model.lm_head
    teacher = CTCEncoder(encoder.backbone, freeze=True).to(head.weight.device)
    was_training = encoder.training
    encoder.eval()
    inputs: list[Tensor] = []
    targets, remaining = [], iter(clips)
    while sum(len(x) for x in inputs) < _FRAMES_PER_WEIGHT * encoder.width and (
        batch := list(islice(remaining, _CLIPS_AT_A_TIME))
    ):
        ours, theirs = (e(e.frozen_part(batch)) for e in (encoder, teacher))
        valid = valid_mask(ours.lengths, ours.states.shape[1])
        inputs.append(F.pad(ours.states[valid], (0, 1), value=1.0))
        targets.append(theirs.log_probs[valid].clamp(min=_LOWEST_TARGET))
    encoder.train(was_training)

    x, y = torch.cat(inputs).cpu().double(), torch.cat(targets).cpu().double()
    fit = torch.linalg.solve(x.T @ x + _RIDGE * torch.eye(x.shape[1]), x.T @ y)
    head.weight.copy_(_SOFTENING * fit[:-1].T)
    head.bias.copy_(_SOFTENING * fit[-1])
