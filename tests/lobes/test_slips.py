import pytest
import torch

from speechbrain_nocasa.lobes.scorers.arbiter import (
    CLIP_CUES,
    WORD_PHONE_CUES,
    WordCases,
)
from speechbrain_nocasa.lobes.scorers.slips import settle

WELL_RATED = 4.0


def scores(strict_odds, doubts_elsewhere=0.0, is_alone=False):
    """Settle a well-rated word of two phones, of which the first is doubted."""
    cues, clip = torch.zeros(1, 3, WORD_PHONE_CUES), torch.zeros(1, CLIP_CUES)
    cues[..., 0] = clip[:, 0] = WELL_RATED
    cues[..., 2:5] = -2.0
    cues[0, 0, 2] = torch.tensor(strict_odds / 3).asinh()
    cues[0, 2, 2] = 9.0  # Padding, which must not count.
    clip[0, 2], clip[0, 6] = 5 * doubts_elsewhere, is_alone
    cases = WordCases(torch.tensor([[1, 2, 0]]), cues, torch.zeros(1, 3), clip)
    phones, words = settle(cases, cues[..., 0], clip[:, 0])
    return 2 * phones[0, :2].sigmoid(), 10 * float(words.sigmoid())


def test_a_plain_slip_fails_its_word_and_only_its_own_phone():
    phones, word = scores(15.0)
    assert 5 < word < 7 and phones[0] < 1 and phones[1] > 1.9


@pytest.mark.parametrize(
    "case", [(2.0,), (15.0, 0.4), (15.0, 0.0, True)], ids=str
)
def test_a_doubt_a_strong_accent_or_a_lone_word_is_left_to_the_arbiter(case):
    phones, word = scores(*case)
    assert word > 9.5 and phones.min() > 1.9


def test_a_surer_fault_never_raises_a_score():
    words = [scores(odds)[1] for odds in range(-10, 60)]
    assert words == sorted(words, reverse=True) and words[0] > words[-1]
