import itertools

import numpy as np
import pytest
import scipy.stats
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tiny import SHAPES, noise

from speechbrain_nocasa.lobes.augment import BlockMasking
from speechbrain_nocasa.lobes.scorers.multi_aspect import MultiAspectNetwork
from speechbrain_nocasa.lobes.scorers.two_head import TwoHeadNetwork
from speechbrain_nocasa.lobes.tapped import TappedEncoder
from speechbrain_nocasa.losses import ctc_with_wildcards
from speechbrain_nocasa.metrics import correlation_metrics, moments
from speechbrain_nocasa.models.backbone import Backbone


@pytest.mark.parametrize("lora_layers", [0, 1, 2])
def test_taps_are_transformers_hidden_states(backbones, lora_layers):
    source = backbones["english"]
    masking = BlockMasking(1.0, 1, 0.0, 1)
    encoder = TappedEncoder(Backbone(source), [3, 1], lora_layers, 2, masking)
    clips = noise(0.5, 1.0)
    frozen = encoder.train().frozen_part(clips)
    reference = transformers.AutoModel.from_pretrained(source)
    for clip, states in zip(clips, encoder.eval().tap(frozen), strict=True):
        normal = (clip - clip.mean()) / clip.std(correction=0)
        layers = reference(
            normal[None], output_hidden_states=True
        ).hidden_states
        expected = torch.cat([layers[1][0], layers[3][0]], 1)
        torch.testing.assert_close(states, expected, atol=1e-3, rtol=1e-3)
    trained = [n for n, p in encoder.named_parameters() if p.requires_grad]
    assert len(trained) == 12 * lora_layers and all(
        "adapter" in n for n in trained
    )


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("heads", [1, 2])
def test_scores_ignore_the_batch_and_reach_every_weight(
    backbones, shape, heads, device
):
    torch.manual_seed(0)
    encoder = TappedEncoder(Backbone(backbones[shape]), [1, 3], 2 - heads, 2)
    sizes = {"head_dim": 8, "rater_dim": 4, "raters": 2}
    scorer = MultiAspectNetwork(encoder, **sizes)
    if heads == 2:
        strict = {"inputs": 16, "outputs": 41, "width": 8}
        scorer = TwoHeadNetwork(encoder, strict, 8, **sizes)
        scorer.is_fitted.fill_(True)
        scorer.ridge.weight.normal_(0, 0.1)
    scorer.to(device).eval()
    trained = [p for p in scorer.parameters() if p.requires_grad]
    for weights in trained:
        weights.data += 0.1 * torch.randn_like(weights)
    frozen = encoder.frozen_part(noise(0.6, 3.0, 0.03))
    prompts = [[[1, 2], [2]], [[3], [4, 5, 6], [7, 8], [9]], [[1, 2, 3]]]
    together = scorer.score(scorer.encode(frozen), prompts)
    for row, prompt in enumerate(prompts):
        alone = scorer.score(scorer.encode([frozen[row]]), [prompt])
        for own, batched in zip(alone, together, strict=True):
            torch.testing.assert_close(
                own[0], batched[row, : own.shape[1]], atol=1e-4, rtol=1e-4
            )
    sum(scores.sum() for scores in together).backward()
    assert all(p.grad.isfinite().all() and p.grad.any() for p in trained)


@given(
    st.integers(0, 10**6), st.sampled_from([[1, -1], [-1], [2, 1], [1, -1, 2]])
)
def test_wildcard_ctc_equals_a_sum_over_paths(seed, target):
    generator = torch.Generator().manual_seed(seed)
    logits = torch.randn(5, 3, generator=generator).double().requires_grad_()
    p = logits.softmax(1)
    columns = torch.cat([p, 1 - p[:, :1]], 1)
    likelihood = sum(
        columns[range(4), path].prod()
        for path in itertools.product([0, 1, 2, -1], repeat=4)
        if [t for t, _ in itertools.groupby(path) if t] == target
    )
    expected = -likelihood.log() / len(target)
    [loss] = ctc_with_wildcards(
        p.log()[None], [torch.tensor(target)], torch.tensor([4]), 0
    )
    torch.testing.assert_close(loss, expected)
    gradients = (
        torch.autograd.grad(v, logits, retain_graph=True)
        for v in (loss, expected)
    )
    torch.testing.assert_close(*gradients)


@given(st.integers(0, 10**6))
def test_summed_moments_give_scipys_pearson(seed):
    x, y = np.random.default_rng(seed).normal(5, 2, (2, 30))
    metrics = correlation_metrics(moments(x[:7], y[:7]) + moments(x[7:], y[7:]))
    assert metrics["Pearson"] == pytest.approx(scipy.stats.pearsonr(x, y)[0])
    assert metrics["MSE"] == pytest.approx(np.mean((x - y) ** 2))
