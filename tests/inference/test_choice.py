import numpy as np
import pytest
from tones import say, tone_scorer

from speechbrain_nocasa import InputError
from speechbrain_nocasa.text.english.arpabet import ARPABET

ENGLISH = tone_scorer(english=True)
PAIR = ["ship", "sheep"]


@pytest.mark.parametrize(
    "said, texts, choice",
    [
        ("SH IH P", PAIR, "ship"),
        ("SH IY P", PAIR, "sheep"),
        ("K AE T", PAIR, None),
        ("AH L AO NG SH IY P", ["a long ship", "a long sheep"], "a long sheep"),
        ("AH L AO NG K AE T", ["a long ship", "a long sheep"], None),
        ("AY DH AH", ["either", "neither", "other"], "either"),
    ],
)
def test_the_text_that_was_said_is_chosen(said, texts, choice):
    result = ENGLISH.choose(say(said, ARPABET), texts)
    assert (result.status, result.choice) == ("ok", choice)
    assert [*result.probabilities] == texts
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert choice is None or result.probabilities[choice] > 0.99
    assert result.to_dict()["choice"] == choice


def test_a_recording_too_short_for_any_text_gets_no_choice():
    result = ENGLISH.choose((np.ones(400), 16000), PAIR)
    assert (result.status, result.probabilities) == ("too_short", None)


@pytest.mark.parametrize(
    "texts, message",
    [
        ("ship", "2 to 32 texts"),
        (["ship"], "2 to 32 texts"),
        (["sea", "ship", "See!"], "'sea' and 'See!' sound the same"),
        (["ship", "ship"], "sound the same"),
        (["ship", "…"], "no letters"),
    ],
)
def test_a_drill_that_cannot_be_decided_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        ENGLISH.choose(say("SH IH P", ARPABET), texts)
