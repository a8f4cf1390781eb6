"""`nocasa evaluate`, against scikit-learn and SciPy."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from make_models import MODELS
from running import ROWS, read_json, read_rows, write_rows
from scipy.stats import pearsonr
from sklearn import metrics as sk
from tiny import ROOT

from speechbrain_nocasa import InputError, PronunciationScorer, evaluate
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.corpus.speechocean762 import read_sentences
from speechbrain_nocasa.evaluation.agreement import agreement_by_group
from speechbrain_nocasa.evaluation.predictions import Item, prediction_table
from speechbrain_nocasa.models.calibration import Calibration
from speechbrain_nocasa.models.pronunciation import open_model
from speechbrain_nocasa.results import PronunciationResult

CORPUS = ROOT / "tests/samples/speechocean762"
ENGLISH = MODELS / "format_2/two_head"
LEVELS = ["low", "fair", "high"]


@pytest.fixture
def rows(tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    rows = [
        {name: row[name] for name in ("audio", "text", "speaker")}
        | {"score": LEVELS[number % 3], "group": f"year {number % 2}"}
        for number, row in enumerate(ROWS[::4])
    ]
    rows[2]["audio"] = "silent.wav"
    return rows


def test_levels_are_scikit_learns_and_a_refusal_is_the_lowest(
    rows, scorer_folder, tmp_path
):
    scorer = PronunciationScorer.from_pretrained(scorer_folder)
    results = scorer.score_batch(
        [tmp_path / row["audio"] for row in rows], [r["text"] for r in rows]
    )
    given = [r.scores["total"] if r.scores else "low" for r in results]
    table = write_rows(tmp_path / "t.csv", rows)
    evaluation = evaluate(table, scorer)
    assert evaluation.predictions["predicted"].tolist() == given
    assert evaluation.predictions["status"][2] == "no_speech"
    for part, own in ("all", slice(None)), ("all, year 1", slice(1, None, 2)):
        true, predicted = [row["score"] for row in rows[own]], given[own]
        assert evaluation.figures.loc[part, "value"][
            ["accuracy", "QWK"]
        ].tolist() == pytest.approx(
            [
                100 * sk.accuracy_score(true, predicted),
                sk.cohen_kappa_score(
                    true, predicted, labels=LEVELS, weights="quadratic"
                ),
            ]
        )
    assert evaluation.metrics["all, not refused"]["clips"] == len(rows) - 1
    assert "13 recordings: 1 refused" in str(evaluation)
    assert "t.csv row 4: no speech" in str(evaluation)


def test_a_batch_counts_a_refusal_too(rows, scorer_folder, tmp_path, capsys):
    table = write_rows(tmp_path / "t.csv", rows)
    mae = evaluate(table, scorer_folder).metrics["all"]["MAE"]["value"]
    out = tmp_path / "out.csv"
    main(["batch", str(table), f"--out={out}", f"--model={scorer_folder}"])
    printed = capsys.readouterr().out
    assert f"MAE {mae:.2f}" in printed and "13 clips (1 refused" in printed


def test_model_and_expert_meet_the_same_means_in_each_group():
    draw = np.random.default_rng(0)
    truth = draw.normal(size=40)
    marks = truth[:, None] + draw.normal(size=(40, 3))
    model = truth + draw.normal(size=40)
    metrics = agreement_by_group(
        "test",
        prediction_table(
            Item(str(n), "", "ab"[n // 20], "ok", "total", [0], [score], [own])
            for n, (score, own) in enumerate(zip(model, marks, strict=True))
        ),
    )
    others = [np.delete(marks[20:], n, 1).mean(1) for n in range(3)]
    for part, own in (
        ("one expert", marks[20:].T.ravel()),
        ("model as one expert", np.tile(model[20:], 3)),
    ):
        assert metrics[f"test, b, {part}"]["total_Pearson"][
            "value"
        ] == pytest.approx(pearsonr(np.concatenate(others), own)[0])


def test_raters_and_wrong_words_are_read_from_a_table(tmp_path):
    rows = [
        {"audio": row["audio"], "text": row["text"]}
        | {"Rater 1": n, "rater_2": n + 2, "RATER3": n + 1 if n else "absent"}
        | {"wrong words": row["text"].split()[0].upper() * (n % 2)}
        for n, row in enumerate(ROWS[:6])
    ]
    model = MODELS / "format_2/multi_level"
    evaluation = evaluate(write_rows(tmp_path / "t.csv", rows), model)
    by_aspect = dict([*evaluation.predictions.groupby("aspect")])
    assert by_aspect["total"]["rated"].tolist() == [1, 2, 3, 4, 5, 6]
    marked = by_aspect["marked"]
    assert marked.query("rated == 1")["position"].tolist() == [0, 0, 0]
    assert evaluation.metrics["all"]["marked_precision"][
        "value"
    ] == pytest.approx(100 * sk.precision_score(marked.rated, marked.predicted))
    assert "1 mark(s), 'absent'" in str(evaluation)
    assert "One expert" in str(evaluation)


def test_the_corpus_gives_a_row_for_each_phone_word_and_sentence(
    tmp_path, capsys
):
    out = tmp_path / "predictions.csv"
    flags = [f"--model={ENGLISH}", f"--out={out}", "--split=all", "--json"]
    main(["evaluate", str(CORPUS), *flags])
    metrics = json.loads(capsys.readouterr().out)
    phones = pd.read_csv(out).query("aspect == 'phone'")
    scores = read_json(CORPUS / "resource/scores.json")
    assert phones["rated"].tolist() == [
        mark
        for sentence in scores.values()
        for word in sentence["words"]
        for mark in word["phones-accuracy"]
    ]
    assert metrics["all"]["phone_MSE"]["value"] == pytest.approx(
        sk.mean_squared_error(phones["rated"], phones["predicted"])
    )
    assert {"all, children, one expert", "all, adults"} < {*metrics}
    assert read_rows(out)[0]["speaker"] == "0001"
    with pytest.raises(SystemExit, match="predictions.csv already exists"):
        main(["evaluate", str(CORPUS), *flags])


def test_a_refused_sentence_has_the_lowest_of_every_score(monkeypatch):
    scorer = PronunciationScorer.from_pretrained(ENGLISH)
    score_batch = scorer.score_batch

    def refusing_the_first(*arguments):
        refusal = PronunciationResult("off_prompt", "", message="other text")
        return [refusal, *score_batch(*arguments)[1:]]

    monkeypatch.setattr(scorer, "score_batch", refusing_the_first)
    predictions = evaluate(CORPUS, scorer, split="train").predictions
    first = predictions[predictions["id"] == read_sentences(CORPUS)[0].id]
    lowest = first.groupby("aspect")["predicted"].max().to_dict()
    assert (lowest.pop("marked"), lowest.pop("word_stress")) == (1, 5)
    assert len(lowest) == 7 and not any(lowest.values())


def test_any_model_is_measured_on_what_it_gives(scorer_folder, backbones):
    plain = open_model(backbones["english"])
    # Its random head would take every recording for another text.
    plain = PronunciationScorer(
        plain._replace(calibration=Calibration(least_match=0))
    )
    for model in scorer_folder, plain:
        aspects = {*evaluate(CORPUS, model).predictions["aspect"]}
        assert aspects == {"total", "word_accuracy", "marked"}
    with pytest.raises(InputError, match="(?s)nothing.*does not know"):
        evaluate(CORPUS, MODELS / "format_2/prefix")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"score": ""}, "has no ratings"),
        ({"score": "B+"}, "ratings are not on the scale"),
        ({"audio": "gone.wav"}, "row 2: no such file"),
        ({"wrong words": "zebra"}, "the text has no word 'zebra'"),
    ],
)
def test_a_bad_table_is_refused_before_scoring(
    rows, scorer_folder, tmp_path, change, message
):
    table = write_rows(tmp_path / "t.csv", [rows[0] | change])
    with pytest.raises(InputError, match=message):
        evaluate(table, scorer_folder)


def test_a_part_of_the_corpus_is_refused(tmp_path):
    corpus = shutil.copytree(CORPUS, tmp_path / "corpus")
    shutil.rmtree(corpus / "WAVE/SPEAKER0004")
    with pytest.raises(InputError, match="(?s)2 problems.*no such file"):
        evaluate(corpus, ENGLISH)
    with pytest.raises(InputError, match="not a whole copy"):
        evaluate(tmp_path, ENGLISH)
