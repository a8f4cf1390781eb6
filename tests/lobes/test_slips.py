import pytest
import torch

from speechbrain_nocasa.lobes.scorers.arbiter import (
    CLIP_CUES,
    WORD_PHONE_CUES,
    WordCases,
)
from speechbrain_nocasa.lobes.scorers.slips import settle
from speechbrain_nocasa.text.english.arpabet import ARPABET

WELL_RATED = 4.0


def scores(strict_odds, doubts_elsewhere=0.0, is_alone=False, heard="K"):
    """Settle a well-rated word of two phones, of which the first is doubted."""
    cues, clip = torch.zeros(1, 3, WORD_PHONE_CUES), torch.zeros(1, CLIP_CUES)
    cues[..., 0] = clip[:, 0] = WELL_RATED
    cues[..., 2:5] = -2.0
    cues[0, 0, 2] = torch.tensor(strict_odds / 3).asinh()
    cues[0, 2, 2] = 9.0  # Padding, which must not count.
    clip[0, 2], clip[0, 6] = 5 * doubts_elsewhere, is_alone
    edits = torch.zeros(1, 3, 40)
    edits[0, 0, ARPABET.units[heard]] = 1
    tokens = torch.tensor([[ARPABET.units["TH"], ARPABET.units["IH"], 0]])
    cases = WordCases(tokens, cues, edits, clip)
    phones, words = settle(cases, cues[..., 0], clip[:, 0])
    return 2 * phones[0, :2].sigmoid(), 10 * float(words.sigmoid())


def test_a_plain_slip_fails_its_word_and_only_its_own_phone():
    phones, word = scores(20.0)
    assert 5 < word < 7 and phones[0] < 1 and phones[1] > 1.9


@pytest.mark.parametrize(
    "case", [(2.0,), (15.0, 0.4), (15.0, 0.0, True)], ids=str
)
def test_a_doubt_a_strong_accent_or_a_lone_word_is_left_to_the_arbiter(case):
    phones, word = scores(*case)
    assert word > 9.5 and phones.min() > 1.9


def test_a_usual_slip_takes_less_evidence_than_an_odd_one():
    assert scores(6.0, heard="S")[1] < 7 < scores(6.0, heard="K")[1]


def test_a_surer_fault_never_raises_a_score():
    words = [scores(odds)[1] for odds in range(-10, 60)]
    assert words == sorted(words, reverse=True) and words[0] > words[-1]
