"""The phone heads' recipe, and the English model's recipe on top of it."""

import shutil

import pytest
from running import read_json, read_rows, run_row
from tiny import ROOT, speech

from speechbrain_nocasa import InputError, PronunciationScorer

CORPORA = ROOT / "tests/samples/Fluent"
NO_COPIES = {"degraded_copies": 0, "childlike_copies": 0}


def manifest(run, folder="save"):
    return read_json(run / folder / "manifest.json")


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    return run_row("Fluent/multilingual", folder, childlike_copies=1)


def test_a_dev_language_is_never_trained_on(multilingual):
    clips = manifest(multilingual)
    assert {(c["language"], c["split"]) for c in clips} == {
        ("Spanish", "train"),
        ("Turkish", "dev"),
    }
    # With its copy. An open quotation mark is text, and a digit is unreadable.
    texts = [c["text"] for c in clips if c["language"] == "Spanish"]
    assert texts == ["La casa es blanca.", '"Vamos, dijo ella'] * 2
    assert [*read_json(multilingual / "metrics.json")] == ["dev, Turkish"]


def test_one_model_scores_each_language_on_offer_over_one_backbone(
    multilingual,
):
    malay, tamil = (
        PronunciationScorer.from_pretrained(
            multilingual / "model", language=name
        )
        for name in ("ms", "tamil")
    )
    assert malay._network.encoder is tamil._network.encoder
    for scorer, prompt in (malay, "buku"), (tamil, "பால்"):
        result = scorer.score((speech(), 16000), prompt)
        assert result.scores is None
        assert (
            "".join(dict.fromkeys(u.letters for u in result.words[0].units))
            in prompt
        )
    for language in None, "Swedish":
        with pytest.raises(
            InputError, match="Malay, Indonesian, Tamil: choose"
        ):
            PronunciationScorer.from_pretrained(
                multilingual / "model", language=language
            )


def test_the_english_model_trains_on_no_speaker_that_it_should_not(tmp_path):
    strict = run_row(
        "Fluent/english",
        tmp_path / "strict",
        left_out_speakers=[3],
        **NO_COPIES,
    )
    splits = {clip["speaker"]: clip["split"] for clip in manifest(strict)}
    assert splits.keys() == {"1", "2"} and {*splits.values()} == {
        "train",
        "dev",
    }
    held_out = read_rows(strict / "held_out.csv")
    assert {splits[row["speaker"]] for row in held_out} == {"dev"}
    assert held_out[0]["phones"].startswith("W IY1 | K A")

    (words := tmp_path / "words.csv").write_text(
        "utterance,start,end,word\n"
        + "".join(f"0000{n}0000,0.1,0.7,call\n" for n in range(1, 5))
    )
    run = run_row(
        "speechocean762/english",
        tmp_path / "run",
        fluent_run=strict,
        word_table=words,
    )
    sentences = {clip["id"]: clip for clip in manifest(run)}
    extras = manifest(run, "save/extras")
    assert {clip["origin"] for clip in extras} == {"copy", "word", "fluent"}
    for clip in (c for c in extras if c["origin"] != "fluent"):
        assert clip["split"] == sentences[clip["original"]]["split"] != "test"
    moved = shutil.move(run / "model", tmp_path / "model")
    shutil.rmtree(strict)
    result = PronunciationScorer.from_pretrained(moved).score(
        (speech(), 16000), "call"
    )
    assert result.scores["total"] <= result.words[0].score + 1.001


@pytest.mark.parametrize(
    "recipe, overrides, message",
    [
        (
            "Fluent/english",
            {"data_folder": CORPORA / "common_voice"},
            "LibriSpeech is not in",
        ),
        (
            "Fluent/multilingual",
            {"data_folder": CORPORA},
            "Common Voice is not in",
        ),
        ("Fluent/multilingual", {"dev_languages": []}, "set dev_share"),
        (
            "speechocean762/english",
            {"taps": [1, 2]},
            "is not what .* was trained on",
        ),
    ],
)
def test_a_fault_is_named(recipe, overrides, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        run_row(recipe, tmp_path, **overrides)
