import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from speechbrain_nocasa.brains.level_fitting import fit_level_head
from speechbrain_nocasa.lobes.scorers.adapted import Summary

FOLDS = [torch.arange(120) % 3 == fold for fold in range(3)]


def summaries(scores, states, prompts):
    none = torch.zeros(1)
    rows = zip(scores, states, prompts, strict=True)
    return [Summary(own, none, state, none, p) for own, state, p in rows]


def test_the_line_is_the_mean_of_two_of_scikit_learns_ridges():
    torch.manual_seed(0)
    scores, states = torch.randn(120, 2) * 3 + 5, torch.randn(120, 6) + 1
    ranks = (scores[:, 0] + states[:, 0]).argsort().argsort() // 40
    clips = summaries(scores, states, torch.arange(120))
    head, _ = fit_level_head(clips, ranks, FOLDS, torch.ones(3))
    scaled = [
        p / p.std(0, correction=0) / p.shape[1] ** 0.5 for p in (scores, states)
    ]
    expected = np.mean([Ridge(3).fit(x, ranks).predict(x) for x in scaled], 0)
    places = [float(clip.features @ head.weight + head.bias) for clip in clips]
    assert places == pytest.approx(expected, abs=1e-3)


def test_a_sound_may_be_right_in_one_prompt_and_wrong_in_another():
    torch.manual_seed(0)
    states, prompts = torch.randn(200, 2) + 4, torch.arange(200) % 2
    ranks = ((states[:, 0] > 4) == prompts).long()
    clips = summaries(torch.zeros(200, 0), states, prompts)
    head, held_out = fit_level_head(
        clips[:120], ranks[:120], FOLDS, torch.ones(2)
    )
    chances = torch.cat([held_out, torch.stack([*map(head, clips[120:])])])
    for part in (chances.argmax(1) == ranks).split(120):
        assert part.float().mean() > 0.9
