import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from speechbrain_nocasa.evaluation.agreement import measure_agreement
from speechbrain_nocasa.evaluation.predictions import Item, prediction_table
from speechbrain_nocasa.scale import Scale

VALUES = np.array([0, 1, 2.5, 7])


def measure(true, predicted, speakers):
    clips = enumerate(zip(speakers, true, predicted, strict=True))
    items = (
        Item(str(n), speaker, "", "ok", "level", [VALUES[t]], [VALUES[p]])
        for n, (speaker, t, p) in clips
    )
    return measure_agreement(prediction_table(items), Scale(VALUES.tolist()))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_metrics_equal_scikit_learns(pairs):
    true, predicted = map(list, zip(*pairs, strict=True))
    report = measure(true, predicted, [""] * len(true))
    expected = {
        "UAR": 100 * sk.balanced_accuracy_score(true, predicted),
        "macro_F1": 100 * sk.f1_score(true, predicted, average="macro"),
        "weighted_F1": 100 * sk.f1_score(true, predicted, average="weighted"),
        "accuracy": 100 * sk.accuracy_score(true, predicted),
        "MAE": sk.mean_absolute_error(VALUES[true], VALUES[predicted]),
    }
    if len({*true, *predicted}) > 1:
        expected["QWK"] = sk.cohen_kappa_score(
            true, predicted, labels=range(4), weights="quadratic"
        )
    assert {k: report[k]["value"] for k in expected} == pytest.approx(expected)


@pytest.mark.parametrize("named, independent", [(False, 1000), (True, 100)])
def test_intervals_are_as_wide_as_the_independent_units_allow(
    named, independent
):
    # 100 speakers of 10 clips, half of them always scored rightly.
    speakers = [str(i // 10) if named else "" for i in range(1000)]
    report = measure([0] * 1000, [0] * 500 + [1] * 500, speakers)
    binomial = 2 * 1.96 * 50 / independent**0.5
    accuracy = report["accuracy"]
    assert accuracy["high"] - accuracy["low"] == pytest.approx(
        binomial, rel=0.1
    )
    assert report["resampled"] == ("speakers" if named else "clips")
