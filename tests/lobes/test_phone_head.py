import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from tiny import noise

from speechbrain_nocasa.lobes.encoder import Encoded
from speechbrain_nocasa.lobes.phone_head import PhoneHead
from speechbrain_nocasa.lobes.phone_recognizer import PhoneRecognizer
from speechbrain_nocasa.lobes.ridge import PairedRidge
from speechbrain_nocasa.lobes.tapped import TappedEncoder
from speechbrain_nocasa.models.backbone import Backbone


@pytest.fixture(scope="module")
def encoder(backbones):
    return TappedEncoder(Backbone(backbones["english"]), [1, 3])


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(0, 2))
def test_the_head_is_a_convolution_over_each_clip_alone(lengths, reach):
    torch.manual_seed(0)
    head = PhoneHead(4, 3, width=5, reach=reach).eval()
    head.scale.measure(3 * torch.randn(9, 4) + 1)
    clips = [torch.randn(length, 6) for length in lengths]
    kernel = head.context.weight.unflatten(1, (-1, 5)).mT
    for clip, logits in zip(clips, head(clips), strict=True):
        hidden = F.gelu(head.hidden(head.scale(clip[:, :4])))
        context = F.conv1d(hidden.T, kernel, head.context.bias, padding=reach)
        expected = head.output(hidden + F.gelu(context.T))
        torch.testing.assert_close(logits[: len(clip)], expected)


def test_a_stressed_vowel_is_a_token_of_its_own(encoder):
    network = PhoneRecognizer(encoder, ["AH", "B"], True, 1, width=4)
    torch.manual_seed(0)
    phones, stress = torch.randn(3, 3).softmax(1), torch.randn(3)
    encoded = Encoded(
        phones.log()[None], None, torch.tensor([3]), stress=stress[None]
    )
    chances = {
        "": phones[:, 0],
        "AH0": phones[:, 1] * (-stress).sigmoid(),
        "AH1": phones[:, 1] * stress.sigmoid(),
        "B": phones[:, 2],
    }
    expected = sum(
        torch.stack([chances[name][t] for t, name in enumerate(path)]).prod()
        for path in itertools.product(chances, repeat=3)
        if [name for name, _ in itertools.groupby(path) if name]
        == ["AH0", "AH1"]
    )
    log_probs, [target] = network.with_stress(
        encoded, [torch.tensor([1, 1])], [torch.tensor([False, True])]
    )
    loss = F.ctc_loss(log_probs[0], target, (3,), (2,), reduction="sum")
    torch.testing.assert_close((-loss).exp(), expected)


def test_a_language_hears_only_its_own_phones(encoder):
    network = PhoneRecognizer(
        encoder, ["p", "b", "a", "y"], False, 2, width=4
    ).eval()
    view = network.in_language({"p": "p", "b": "p", "a": "a"})
    frozen = encoder.frozen_part(noise(0.3))
    whole, own = (n(frozen).log_probs[0].exp() for n in (network, view))
    blank, p, b, a, _ = whole.T
    kept = torch.stack([blank, p + b, 0 * b, a, 0 * b], 1)
    torch.testing.assert_close(own, kept / kept.sum(1, keepdim=True))
    assert view.vocabulary.units == {"p": 1, "a": 3}
    assert len(network.vocabulary.units) == 4


@given(st.integers(0, 10**6))
def test_the_ridge_is_scikit_learns_with_shifts_that_should_give_nothing(seed):
    draw = np.random.default_rng(seed)
    rows, labels, shifts = (
        draw.normal(size=s) for s in [(20, 5), (20, 2), (10, 5)]
    )
    gains = draw.uniform(1, 2, 5)
    ridge = PairedRidge(torch.tensor(gains), 2).double()
    pairs = torch.zeros(10, 5).double(), torch.tensor(shifts)
    ridge.fit(*map(torch.tensor, (rows, labels)), pairs, 0.4, steadiness=2)
    scale = gains / rows.std(0)
    reference = Ridge(0.4 * 5, fit_intercept=False).fit(
        scale * np.r_[rows - rows.mean(0), shifts],
        np.r_[labels - labels.mean(0), np.zeros((10, 2))],
        sample_weight=[1] * 20 + [4] * 10,
    )
    expected = reference.predict(scale * (rows - rows.mean(0))) + labels.mean(0)
    np.testing.assert_allclose(ridge(torch.tensor(rows)), expected, atol=1e-3)


def test_the_ridge_fits_a_curve_in_its_curved_inputs_alone():
    torch.manual_seed(0)
    rows, errors = torch.randn(300, 2), []
    for column in 0, 1:
        ridge, labels = PairedRidge(torch.ones(2), 1, 1), rows[:, [column]] ** 2
        ridge.fit(rows, labels, (rows, rows), 1e-3, 0)
        errors.append((ridge(rows) - labels).square().mean() / labels.var())
    assert errors[0] > 0.8 and errors[1] < 0.02
