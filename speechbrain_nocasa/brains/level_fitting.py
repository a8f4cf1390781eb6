"""Solves for a `LevelHead`.

Two ridge regressions are averaged: one reads the base model's own scores, and
one hears the recording afresh. Fitted as one, they would trust those scores too
far. They are solved over pairs of clips, of which there are fewer than weights.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..lobes.scorers.adapted import LevelHead, Summary

# The variance that a regression gives to each part of `Summary.features`, and
# then to the states under a prompt's own weights. Chosen on dev speakers.
_OWN_SCORES, _CUES_ALONE = (1.0, 0, 0, 0, 0), (0, 1.0, 0, 0, 0)
_AFRESH = 0, 0.3, 1.0, 0.3, 4.0
_PENALTY = 3.0
_CLIPS_OF_A_PROMPT = 3
# A level's centre is drawn to even spacing, as hard as by this many clips.
_EVEN_SPACING = 10
_TINY = 1e-4


def fit_level_head(
    summaries: Sequence[Summary],
    ranks: Tensor,
    folds: Sequence[Tensor],
    priors: Tensor,
) -> tuple[LevelHead, Tensor]:
    """Return the head, and each clip's probabilities when it was held out.

    Arguments
    ---------
    summaries, ranks : sequence of Summary, and torch.Tensor
        Each clip, and its level from 0.
    folds : sequence of torch.Tensor
        Masks of clips. Each is held out in turn, to place the levels by clips
        that the line has not been fitted to.
    priors : torch.Tensor
        How common each level is taken to be.
    """
    clips = Summary(*map(torch.stack, zip(*summaries, strict=True)))
    first = _OWN_SCORES if clips.scores.numel() else _CUES_ALONE
    fits = [_ridge(clips, ranks.float(), folds, v) for v in (first, _AFRESH)]
    weights = {name: sum(fit[name] for fit in fits) / 2 for name in fits[0]}
    places = torch.as_tensor(weights.pop("held_out"))
    centres = _centres(places, ranks, len(priors))
    head = LevelHead.holding(
        {name: torch.as_tensor(own) for name, own in weights.items()}
        | {
            "prompts": _common_prompts(clips),
            "centres": centres,
            "variance": (places - centres[ranks]).var().clamp(min=_TINY),
            "log_priors": (priors + 1e-30).log(),
        }
    )
    return head, head.probabilities(places)


def _ridge(
    clips: Summary,
    ranks: Tensor,
    folds: Sequence[Tensor],
    variances: Sequence[float],
) -> dict[str, Tensor]:
    *shared, by_prompt = variances
    # A rare pair of phones must stay small, so those are scaled together.
    gain = torch.cat(
        [
            _gain(part, variance, part is not clips.phone_pairs)
            for part, variance in zip(clips[:-1], shared, strict=True)
        ]
    )
    features = torch.cat(clips[:-1], 1)
    rows = ((features - features.mean(0)) * gain)[:, gain > 0]
    kernel = rows @ rows.T
    state_gain = _gain(clips.states, by_prompt, True)
    states = (clips.states - clips.states.mean(0)) * state_gain
    members = _common_prompts(clips)[:, None] == clips.prompt
    for own in members:
        places = own.nonzero()
        kernel[places, places.T] += states[own] @ states[own].T

    def solve(used: Tensor) -> Tensor:
        gram = kernel[used][:, used]
        gram.diagonal().add_(_PENALTY)
        errors = (ranks[used] - ranks[used].mean())[:, None]
        return torch.cholesky_solve(errors, torch.linalg.cholesky(gram))[:, 0]

    held_out = torch.zeros_like(ranks)
    for held in folds:
        held_out[held] = kernel[held][:, ~held] @ solve(~held)
        held_out[held] += ranks[~held].mean()
    duals = solve(torch.ones(len(ranks), dtype=torch.bool))
    weight = gain.masked_scatter(gain > 0, duals @ rows) * gain
    prompt_weights = (members * duals) @ states * state_gain
    return {
        "weight": weight,
        "bias": ranks.mean() - features.mean(0) @ weight,
        "prompt_weights": prompt_weights,
        "prompt_biases": -prompt_weights @ clips.states.mean(0),
        "held_out": held_out,
    }


def _common_prompts(clips: Summary) -> Tensor:
    prompts, counts = clips.prompt.unique(return_counts=True)
    return prompts[counts >= _CLIPS_OF_A_PROMPT]


def _gain(part: Tensor, variance: float, each_alike: bool) -> Tensor:
    """Return the factors for some columns that give them that variance."""
    spread = (part - part.mean(0)).square().mean(0).sqrt()
    gain = (spread > _TINY) / (spread.clamp(min=_TINY) if each_alike else 1.0)
    total = (spread * gain).square().sum().clamp(min=_TINY**2)
    return gain * (variance / total).sqrt()


def _centres(places: Tensor, ranks: Tensor, classes: int) -> Tensor:
    """Return where on the line each level's clips lie, in rising order."""
    mean = ranks.float().mean()
    apart = ranks - mean
    slope = (apart @ places / (apart @ apart + _TINY)).clamp(min=_TINY)
    even = places.mean() + slope * (torch.arange(classes) - mean)
    sums = ranks.bincount(places, classes) + _EVEN_SPACING * even
    return (
        (sums / (ranks.bincount(None, classes) + _EVEN_SPACING)).sort().values
    )
