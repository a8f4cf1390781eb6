"""Measures AugA and AugB on a synthetic vowel, without Praat."""

import re
import sys

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
import torch
from tiny import ROOT

from speechbrain_nocasa import InputError
from speechbrain_nocasa.fluency.augmentation import (
    ChildlikeVoice,
    VariedDelivery,
)

FORMANTS = np.array([700, 1500, 2600])
VARIED = VariedDelivery([0.85, 1.15], [-2, 2], [-6, 6])


def childlike(band=(50, 7800)):
    return ChildlikeVoice([1.2, 1.1], [150, 250], [1.05, 1.05], band, 0.8)


def vowel(pitch):
    sound = np.float64(np.arange(16000) % round(16000 / pitch) == 0)
    for formant in FORMANTS:
        pole = np.exp((-np.pi * 120 + 2j * np.pi * formant) / 16000)
        sound = scipy.signal.lfilter(
            [1], np.poly([pole, pole.conj()]).real, sound
        )
    return np.float32(0.05 * sound / sound.std())


def pitch_of(sound):
    middle = sound[4000:8000]
    lags = np.correlate(middle, middle, "full")[len(middle) - 1 :]
    peaks, _ = scipy.signal.find_peaks(lags[:400], 0.75 * lags[40:400].max())
    return 16000 / peaks[peaks >= 40][0]


def formants_of(sound):
    middle = sound[4000:12000].astype(float) * np.hanning(8000)
    lags = np.array([middle[k:] @ middle[: 8000 - k] for k in range(7)])
    roots = np.roots([1, *-scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])])
    return np.sort(np.angle(roots[roots.imag > 0])) * 8000 / np.pi


@pytest.mark.parametrize(
    "pitch, target, warp", [(100, 150, 1.2), (200, 250, 1.1)]
)
def test_aug_a_moves_pitch_formants_and_duration(pitch, target, warp):
    assert formants_of(vowel(pitch)) == pytest.approx(FORMANTS, rel=0.03)
    child = childlike()(vowel(pitch))
    assert len(child) == pytest.approx(16000 / 0.8, rel=0.01)
    assert pitch_of(child) == pytest.approx(target, rel=0.02)
    assert formants_of(child) == pytest.approx(FORMANTS * warp * 1.05, rel=0.04)


def test_aug_a_keeps_to_its_band():
    hiss = np.float32(np.random.default_rng(0).normal(0, 0.05, 16000))
    hertz, power = scipy.signal.welch(childlike((1000, 3000))(hiss), 16000)
    inside = power[(hertz > 1200) & (hertz < 2800)].mean()
    assert power[(hertz < 400) | (hertz > 5000)].max() < inside / 300


def test_aug_b_moves_rate_pitch_and_intensity_but_not_formants():
    changed = VariedDelivery([1.25] * 2, [3] * 2, [-6] * 2)(vowel(100))
    assert len(changed) == pytest.approx(16000 / 1.25, rel=0.01)
    assert pitch_of(changed) == pytest.approx(100 * 2**0.25, rel=0.02)
    assert changed.std() == pytest.approx(0.025, rel=0.02)
    assert formants_of(changed) == pytest.approx(FORMANTS, rel=0.04)


def test_a_seed_fixes_the_result_and_odd_clips_survive():
    hiss = np.float32(np.random.default_rng(0).normal(0, 0.05, 8000))
    takes = []
    for seed in 0, 0, 1:
        torch.manual_seed(seed)
        takes.append(VARIED(np.r_[hiss, vowel(100)]).tolist())
    assert takes[0] == takes[1] != takes[2]
    for clip in hiss[:100], np.zeros(8000, "f"):
        assert np.isfinite(VARIED(childlike()(clip))).all()


def test_without_praat_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    with pytest.raises(InputError, match=re.escape(f'-e "{ROOT}[augment]"')):
        VARIED(vowel(100))
