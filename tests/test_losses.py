import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from speechbrain.nnet.losses import nll_loss

from speechbrain_nocasa.losses import ScoringLoss, ordinal_loss

PLAIN = torch.nn.CrossEntropyLoss(reduction="none")


@given(
    st.lists(st.floats(-5, 5), min_size=2, max_size=7),
    st.floats(0, 2),
    st.data(),
)
def test_ordinal_loss_is_the_papers_formula(logits, alpha, data):
    rank = data.draw(st.integers(0, len(logits) - 1))
    total = sum(map(math.exp, logits))
    expected = sum(
        -math.log(1 - math.exp(logit) / total) * abs(i - rank) ** alpha
        for i, logit in enumerate(logits)
        if i != rank
    )
    log_probs = torch.tensor([logits], dtype=torch.double).log_softmax(1)
    loss = ordinal_loss(log_probs, torch.tensor([rank]), alpha=alpha)
    assert loss.item() == pytest.approx(expected)


def test_a_confident_mistake_has_a_finite_loss_and_a_gradient():
    logits = torch.tensor([[0.0, 200.0]], requires_grad=True)
    loss = ordinal_loss(logits.log_softmax(1), torch.tensor([0]))
    loss.backward()
    assert loss.item() == 200
    assert logits.grad.tolist() == [[-1, 1]]


@pytest.mark.parametrize("reduction", ["mean", "batchmean", "batch"])
def test_with_two_classes_it_is_speechbrains_nll_loss(reduction):
    generator = torch.Generator().manual_seed(0)
    log_probs = torch.randn(3, 4, 2, generator=generator).log_softmax(2)
    targets = torch.randint(2, (3, 4), generator=generator)
    arguments = log_probs, targets, torch.tensor([1.0, 0.5, 0.75])
    torch.testing.assert_close(
        ordinal_loss(*arguments, reduction=reduction),
        nll_loss(*arguments, reduction=reduction),
    )


def test_weighted_plain_loss_is_torchs_with_inverse_frequencies():
    ranks = torch.tensor([0, 0, 0, 1, 2, 2])
    logits = torch.randn(6, 4, generator=torch.Generator().manual_seed(0))
    loss = ScoringLoss(ranks.tolist(), 4, PLAIN, weighted=True)
    expected = F.cross_entropy(
        logits, ranks, torch.tensor([1 / 3, 1, 1 / 2, 0])
    )
    torch.testing.assert_close(loss(logits, torch.ones(6), ranks), expected)


def test_only_well_rated_clips_with_their_own_prompt_teach_spelling():
    loss = ScoringLoss([0, 4], 5, PLAIN, weighted=False, ctc_weight=2.0)
    prompt_loss = torch.ones(4, requires_grad=True)
    logits = torch.randn(4, 5, generator=torch.Generator().manual_seed(0))
    mismatched = torch.tensor([False, False, False, True])
    total = loss(logits, prompt_loss, torch.tensor([2, 3, 4, 4]), mismatched)
    total.backward()
    assert prompt_loss.grad.tolist() == [0, 0.5, 0.5, 0]
    rating = F.cross_entropy(logits, torch.tensor([2, 3, 4, 0]))
    torch.testing.assert_close(total, rating + 1)
