"""Starts the CTC head of an encoder with fewer layers or a new alphabet."""

from collections.abc import Callable, Iterable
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
def imitate_full_model(
    encoder: CTCEncoder,
    clips: Iterable[Tensor],
    frozen_part: Callable[[list[Tensor]], list[Tensor]] | None = None,
) -> None:
    """Fit the head to the whole backbone's emissions, by ridge regression.

    This needs no labels, and passes on what the backbone knows of letters that
    the training prompts barely have. It reads only as many clips as it needs.
    Outputs that the backbone lacks start unlikely. If it has no head, the new
    one stays at zero. A `frozen_part` stands in for the encoder's, to cache it.
    """
    if (untouched := encoder.backbone.untouched) is None:
        return
    head = encoder.model.lm_head
    # The top layer's output may have been through a final norm.
    shares_layers = encoder.frozen_layers < encoder.depth
    teacher = CTCEncoder(untouched, not shares_layers, encoder.frozen_layers)
    teacher.to(head.weight.device).eval()
    shared = encoder.backbone.vocabulary.translate(untouched.vocabulary)
    if untouched is encoder.backbone:
        shared = {token: token for token in range(head.out_features)}
    was_training = encoder.training
    encoder.eval()
    inputs: list[Tensor] = []
    targets, remaining = [], iter(clips)
    while sum(len(x) for x in inputs) < _FRAMES_PER_WEIGHT * encoder.width and (
        batch := list(islice(remaining, _CLIPS_AT_A_TIME))
    ):
        frozen = (frozen_part or encoder.frozen_part)(batch)
        ours = encoder(frozen)
        theirs = teacher(
            frozen if shares_layers else teacher.frozen_part(batch)
        )
        valid = valid_mask(ours.lengths, ours.states.shape[1])
        inputs.append(F.pad(ours.states[valid], (0, 1), value=1.0))
        target = torch.full_like(ours.log_probs[valid], _LOWEST_TARGET)
        target[:, [*shared]] = theirs.log_probs[valid][:, [*shared.values()]]
        targets.append(target.clamp(min=_LOWEST_TARGET))
    encoder.train(was_training)

    x, y = torch.cat(inputs).cpu().double(), torch.cat(targets).cpu().double()
    fit = torch.linalg.solve(x.T @ x + _RIDGE * torch.eye(x.shape[1]), x.T @ y)
    head.weight.copy_(_SOFTENING * fit[:-1].T)
    head.bias.copy_(_SOFTENING * fit[-1])
