import pytest
import torch

from speechbrain_nocasa.lobes.augment import (
    BlockMasking,
    SpeedPerturbation,
    mismatch_prompts,
)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_each_clip_draws_a_speed_that_moves_length_and_pitch():
    tone = torch.sin(2 * torch.pi * 1000 * torch.arange(16000) / 16000)
    clips = [
        SpeedPerturbation([90, 100, 110])(tone[None])[0] for _ in range(20)
    ]
    found = {
        (round(len(c), -1), torch.fft.rfft(c, 16000).abs().argmax().item())
        for c in clips
    }
    assert found == {(17780, 900), (16000, 1000), (14550, 1100)}


def test_masking_follows_the_start_probabilities_and_only_trains():
    masking = BlockMasking(0.065, 10, 0.004, 64)
    states = torch.ones(400, 50, 200)
    masked = masking(states, fill=2.0)
    frames, channels = (masked == 2).any(2), (masked == 0).all(1)
    assert frames[:, 9:].float().mean() == pytest.approx(
        1 - 0.935**10, abs=0.03
    )
    assert channels[:, 63:].float().mean() == pytest.approx(
        1 - 0.996**64, abs=0.03
    )
    assert masking.eval()(states) is states


def test_a_similar_prompt_is_never_called_a_misreading():
    prompts = [torch.tensor(p) for p in ([1, 2, 3], [1, 2, 3, 4], [7, 8])]
    swapped, changed = mismatch_prompts(prompts, 1.0)
    assert changed.tolist() == [True, False, True]
    assert [p.tolist() for p in swapped] == [[7, 8], [1, 2, 3, 4], [1, 2, 3, 4]]
    assert not mismatch_prompts(prompts, 0.0)[1].any()
