from pathlib import Path

import numpy as np
import pytest
import torch
from tiny import SAMPLE, speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.audio.degradation import (
    Degradation,
    narrowband,
    recordings_in,
)
from speechbrain_nocasa.corpus.copies import Copier

TAKES = recordings_in(SAMPLE)


@pytest.mark.parametrize("talkers", [[], TAKES[50:60]])
def test_a_background_is_as_far_below_the_speech_as_asked(talkers):
    clean = speech()
    torch.manual_seed(0)
    degrade = Degradation(
        talkers=talkers, snr_db=[15, 15], narrowband_prob=0, babble_prob=1
    )
    noisy = degrade(clean)
    kept = clean * (noisy @ clean) / (clean @ clean)
    assert 20 * np.log10(kept.std() / (noisy - kept).std()) == pytest.approx(
        15, abs=0.3
    )
    assert np.abs(noisy).max() == pytest.approx(np.abs(clean).max())


@pytest.mark.parametrize("hertz, kept", [(1000, 1), (6000, 0)])
def test_a_telephone_loses_the_high_sounds(hertz, kept):
    tone = np.sin(2 * np.pi * hertz * np.arange(8001) / 16000)
    assert narrowband(tone).std() / tone.std() == pytest.approx(kept, abs=0.02)


def test_copies_are_the_same_each_time_and_follow_their_settings(tmp_path):
    def copies(folder, count=2, **settings):
        make = Copier(
            "noisy", Degradation(**settings), count, tmp_path / folder
        )
        return [path for take in TAKES[:20] for path in make(str(take))]

    state = torch.get_rng_state()
    first, second = copies("first"), copies("second")
    assert torch.equal(state, torch.get_rng_state())
    assert len({*first}) == 40 and 3 < len(copies("first", 0.5)) < 17
    for one, other in zip(first, second, strict=True):
        assert Path(one).read_bytes() == Path(other).read_bytes()
    assert len(load_audio(first[0])) == len(load_audio(TAKES[0]))
    assert not {*first} & {*copies("first", 1, snr_db=[0, 0])}


def test_a_folder_with_no_recording_is_named(tmp_path):
    with pytest.raises(InputError, match="no recording in"):
        recordings_in(tmp_path)
