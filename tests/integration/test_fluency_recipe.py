"""From a school's table to `nocasa fluency`, with a tiny Whisper."""

import json
import runpy
import shutil
import weakref

import numpy as np
import pytest
import soundfile
from mock_llm import KEY
from running import (
    ROWS,
    read_json,
    read_rows,
    run_script,
    train,
    write_rows,
)
from tiny import ROOT, speech
from tiny_whisper import hearing

from speechbrain_nocasa import FluencyScorer, InputError
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.brains.data import clips_of
from speechbrain_nocasa.brains.whisper import WhisperBrain
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.fluency.intake import FluencyIntake
from speechbrain_nocasa.fluency.utterances import Utterance

PREPARE = runpy.run_path(
    str(ROOT / "recipes/MalayTamil/fluency/malaytamil_prepare.py")
)
PROMPT = "Saya suka buku"
SCHOOL = [
    {
        "id": f"u{index}",
        "audio": row["audio"],
        "transcript": "saya suka baju",
        "prompt": PROMPT if index % 2 else "",
        "speaker": row["speaker"],
        "task": "Reading" if index % 2 else "P",
        "language": "Malay",
        "rating": index // 2 % 4 + 1,
    }
    for index, row in enumerate(ROWS)
]


def by_length(clip):
    return ["saya suka buku", "saya saya suka", "suka baju"][
        len(clip) // 320 % 3
    ]


@pytest.fixture
def settings(tmp_path, whisper_folder):
    return {
        "table": write_rows(tmp_path / "school.csv", SCHOOL),
        "whisper": whisper_folder,
        "output_folder": tmp_path / "whisper",
        "number_of_epochs": 1,
    }


def tune(**settings):
    with hearing(by_length):
        return train("MalayTamil", "whisper", **settings)


@pytest.fixture(scope="module")
def runs(tmp_path_factory, whisper_folder):
    root = tmp_path_factory.mktemp("fluency")
    table = write_rows(root / "school.csv", SCHOOL)
    first = tune(
        table=table, whisper=whisper_folder, output_folder=root / "whisper"
    )
    second = train(
        "MalayTamil", "raters", data_folder=first, output_folder=root / "raters"
    )
    return first, second


@pytest.fixture
def model(runs):
    return runs[1] / "model"


def test_each_fold_hears_new_speakers_and_is_then_freed(settings, monkeypatch):
    tuned_on, heard_by, networks = {}, {}, []
    fit, transcribe = WhisperBrain.fit, WhisperBrain.transcribe

    def spy_on_training(brain, epochs, train_set, dev_set):
        assert all(network() is None for network in networks)
        networks.append(weakref.ref(brain.network))
        tuned_on[brain.fold] = clips_of(train_set)
        fit(brain, epochs, train_set, dev_set)
        assert brain.optimizer_step == brain.updates

    def spy_on_hearing(brain, utterances):
        heard_by.update(dict.fromkeys(utterances, brain.fold))
        return transcribe(brain, utterances)

    monkeypatch.setattr(WhisperBrain, "fit", spy_on_training)
    monkeypatch.setattr(WhisperBrain, "transcribe", spy_on_hearing)
    output = tune(**settings)
    assert len(heard_by) == len(read_json(output / "heard.json")["texts"]) == 50
    for utterance, fold in heard_by.items():
        assert utterance.speaker not in {u.speaker for u in tuned_on[fold]}
    assert {u.score for seen in tuned_on.values() for u in seen} == {"3", "4"}
    assert list(read_json(output / "metrics.json")) == [
        "dev, reading",
        "dev, picture",
        "test, reading",
        "test, picture",
    ]


def test_with_no_folds_the_raters_learn_from_dev_alone(settings, tmp_path):
    first = tune(**settings, folds=0, lora_rank=2)
    assert {r["split"] for r in read_rows(first / "transcripts.csv")} == {
        "dev",
        "test",
    }
    second = train(
        "MalayTamil",
        "raters",
        data_folder=first,
        output_folder=tmp_path / "raters",
        ablation_rater="null",
    )
    assert {row["split"] for row in read_rows(second / "ratings.csv")} == {
        "test"
    }
    # An exported model is a starting point too.
    tune(
        **settings
        | {"whisper": first / "model", "output_folder": tmp_path / "again"},
        folds=0,
    )


def test_the_best_epoch_is_by_picture_wer(settings, monkeypatch, capsys):
    stats = iter([(10, 60), (50, 40), (5, 45)])
    monkeypatch.setattr(
        WhisperBrain,
        "dev_stats",
        lambda _: dict(
            zip(["reading_WER", "picture_WER"], next(stats), strict=True)
        ),
    )
    tune(**settings | {"number_of_epochs": 3}, folds=0)
    assert "Keeping epoch 2" in capsys.readouterr().out


def test_augmented_audio_tunes_whisper_and_is_never_measured(
    settings, tmp_path, monkeypatch, runs
):
    adults = [
        {"audio": ROWS[i]["audio"], "transcript": "dewasa"} for i in (0, 1)
    ]
    examples, fit = [], WhisperBrain.fit

    def spy(brain, epochs, train_set, dev_set):
        examples.extend((e["clip"], e["changes"]) for e in train_set)
        fit(brain, epochs, train_set, dev_set)

    monkeypatch.setattr(WhisperBrain, "fit", spy)
    with pytest.raises(SystemExit, match="--adult_data"):
        tune(**settings, aug_a=True)
    adult_data = write_rows(tmp_path / "adults.csv", adults)
    output = tune(
        **settings,
        adult_data=adult_data,
        aug_a=True,
        aug_b=True,
        aug_b_copies=1,
        folds=0,
    )
    kinds = [(u.speaker == "adult", len(changes)) for u, changes in examples]
    assert kinds.count((False, 0)) == kinds.count((False, 1)) > 0
    assert kinds.count((True, 1)) == kinds.count((True, 2)) == 2
    ours, plain = (read_json(run / "heard.json") for run in (output, runs[0]))
    assert ours["splits"] == plain["splits"]
    assert ours["texts"].items() <= plain["texts"].items()


@pytest.mark.parametrize("layout", ["Common Voice", "OpenSLR"])
def test_adult_corpora_are_read_as_they_ship(tmp_path, layout, caplog):
    texts = ['"வணக்கம் என்றார்', "நன்றி", "1984"]
    if layout == "OpenSLR":
        names = [f"taf_0234{i}_0034.wav" for i in range(3)]
        lines = [f"{n[:-4]}\t{t}" for n, t in zip(names, texts, strict=True)]
        index = tmp_path / "line_index.tsv"
    else:
        names = [f"clips/common_voice_ta_{i}.mp3" for i in range(3)]
        lines = ["client_id\tpath\tsentence\tup_votes"]
        lines += [
            f"ab\t{n[6:]}\t{t}\t2" for n, t in zip(names, texts, strict=True)
        ]
        index = tmp_path / "validated.tsv"
    index.write_text("\n".join(lines) + "\n", encoding="utf-8")
    (tmp_path / "clips").mkdir()
    for name in names:
        soundfile.write(tmp_path / name, np.repeat(speech(), 3), 48000)
    PREPARE["prepare_adults"](
        tmp_path, tmp_path / "save", FluencyIntake(), 9, 0
    )
    adults = read_manifest(tmp_path / "save", False, Utterance)["train"]
    assert sorted((a.transcript, a.status) for a in adults) == [
        (t, "ok") for t in texts[:2]
    ]
    assert "1 adult utterance(s) are left out" in caplog.text


def test_every_bad_row_is_reported_at_once(settings):
    rows = [dict(row) for row in SCHOOL]
    faults = {
        "rating": 5,
        "prompt": "",
        "task": "sing",
        "transcript": "2 buku",
        "speaker": "",
    }
    for row, (column, value) in zip(rows, faults.items(), strict=False):
        row[column] = value
    write_rows(settings["table"], rows)
    with pytest.raises(SystemExit, match="5 problems") as caught:
        tune(**settings)
    assert all(f"row {number}:" in str(caught.value) for number in range(2, 7))


def test_common_voice_tunes_whisper_with_no_ratings(settings, tmp_path):
    (tmp_path / "clips").mkdir()
    lines = ["client_id\tpath\tsentence", "s0\t0.opus\t1984"]
    for number, row in enumerate(ROWS[:8]):
        shutil.copy(row["audio"], tmp_path / f"clips/{number}.opus")
        lines.append(f"s{number % 4}\t{number}.opus\tSaya suka buku")
    (tmp_path / "validated.tsv").write_text("\n".join(lines))
    script = ROOT / "recipes/MalayTamil/fluency/make_common_voice.py"
    run_script(script, tmp_path, table := tmp_path / "voices.csv")
    assert len(read_rows(table)) == 8
    with pytest.raises(SystemExit, match="already exists"):
        run_script(script, tmp_path, table)
    with hearing("saya suka baku"):
        own = settings | {"table": table, "folds": 0}
        output = train("MalayTamil", "whisper", **own)
    report = read_json(output / "metrics.json")["test, reading"]
    assert report["CER"]["value"] == pytest.approx(100 / 14)
    assert report["untouched_WER"]["value"] == pytest.approx(100 / 3)
    with pytest.raises(SystemExit, match="a table that has ratings"):
        train(
            "MalayTamil",
            "raters",
            data_folder=output,
            output_folder=tmp_path / "raters",
        )


def test_a_tamil_transcript_past_the_token_limit_is_reported(settings, capsys):
    rows = [row | {"language": "ta", "transcript": "பால்"} for row in SCHOOL]
    rows[4]["transcript"] = "பால் " * 40
    rows[4]["split"] = "train"
    rows = [
        r | {"split": "dev" if i >= 40 else "train"} for i, r in enumerate(rows)
    ]
    write_rows(settings["table"], [*rows, SCHOOL[0] | {"split": ""}])
    output = tune(**settings, language="Tamil", folds=0, test_share=0)
    assert "row 6: its transcript has 520 tokens" in capsys.readouterr().out
    assert len(read_json(output / "save/manifest.json")) == 50


def test_tables_4_and_5_keep_tasks_and_conditions_apart(runs):
    results = read_json(runs[1] / "raters.json")
    for task in "reading", "picture":
        for condition in "reference", "no reference":
            rows = results["Raters"][f"test, {task}, {condition}"]
            assert [(name, row["clips"]) for name, row in rows.items()] == [
                ("ordinal", 5),
                ("voice", 5),
                ("forest", 5),
                ("xgboost", 5),
            ]
    ablations = results["Left out"]["dev, reading, reference"]
    assert len(ablations) == 9
    assert (
        ablations["nothing"]
        == results["Raters"]["dev, reading, reference"]["forest"]
    )
    assert (runs[1] / "raters.png").read_bytes().startswith(b"\x89PNG")
    assert "| pause_ratio " in (runs[1] / "tables.md").read_text()


@pytest.mark.parametrize("rater", ["ordinal", "voice", "forest", "xgboost"])
def test_a_moved_model_rates_as_the_recipe_did(runs, model, tmp_path, rater):
    moved = shutil.copytree(model, tmp_path / "moved")
    suffixes = {path.suffix for path in moved.rglob("*.*")}
    assert suffixes == {".json", ".md", ".safetensors"}
    # A deployed scorer knows the task by whether there is a prompt.
    rows = [
        row
        for row in read_rows(runs[1] / "ratings.csv")
        if row["rater"] == rater
        and (row["task"] == "reading") == (row["condition"] == "reference")
    ]
    takes = [SCHOOL[int(row["id"][1:])] for row in rows]
    with hearing(by_length):
        results = FluencyScorer.from_pretrained(moved, rater=rater).score_batch(
            [take["audio"] for take in takes],
            [take["prompt"] for take in takes],
        )
    assert [r.level for r in results] == [row["predicted"] for row in rows]
    assert [str(r.to_dict()["measures"]["speed"]) for r in results] == [
        row["speed"] for row in rows
    ]


def test_the_command_gives_level_probabilities_measures_and_reasons(
    model, capsys
):
    arguments = [
        "fluency",
        ROWS[0]["audio"],
        "--prompt",
        PROMPT,
        "--model",
        str(model),
    ]
    with hearing("Saya suka baju."):
        main([*arguments, "--json"])
        result = json.loads(capsys.readouterr().out)
        assert (
            result
            == FluencyScorer.from_pretrained(model)
            .score(ROWS[0]["audio"], PROMPT)
            .to_dict()
        )
        main(arguments)
    assert result["level"] == max(
        result["probabilities"], key=result["probabilities"].get
    )
    assert result["measures"]["wer"] == 0.333
    assert 'Heard: "baju" for "buku".' in result["reasons"]
    assert f"Fluency: {result['level']}" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="rates Malay, not ta"):
        main([*arguments, "--language", "ta"])
    with pytest.raises(SystemExit, match="is a fluency model"):
        main(["score", ROWS[0]["audio"], PROMPT, "--model", str(model)])


def test_whisper_alone_gives_measures_and_no_level(
    whisper_folder, runs, capsys
):
    arguments = ["fluency", ROWS[0]["audio"], "--json", "--asr"]
    with hearing("saya suka buku"):
        main([*arguments, str(whisper_folder)])
        result = json.loads(capsys.readouterr().out)
        assert "speed" in result["measures"] and "level" not in result
        with pytest.raises(SystemExit, match="not English"):
            main([*arguments, str(whisper_folder), "--prompt", PROMPT])
        main([*arguments, str(runs[0] / "model"), "--prompt", PROMPT])
    result = json.loads(capsys.readouterr().out)
    assert (result["language"], result["measures"]["per"]) == ("Malay", 0)


def test_a_decode_that_hits_the_cap_is_marked_and_not_counted(model):
    # The tiny model is real here, and never finds an end.
    result = FluencyScorer.from_pretrained(model).score(
        ROWS[0]["audio"], PROMPT
    )
    assert (result.status, result.transcript_failed) == ("ok", True)
    assert result.level and result.measures.wer is result.measures.speed is None


def test_the_llm_is_opt_in_cached_and_never_sees_silence(
    runs, endpoint, tmp_path, capsys
):
    def rate(**overrides):
        return train(
            "MalayTamil",
            "raters",
            data_folder=runs[0],
            output_folder=tmp_path / "llm",
            raters="[forest, llm_measures, llm_audio]",
            ablation_rater="llm_measures",
            evaluate_on="[test]",
            **overrides,
        )

    shown = (
        (rate(llm_dry_run=True) / "llm_requests.jsonl").read_text().splitlines()
    )
    assert len(shown) == 2 * 20 + 9 * 10 and not endpoint.requests
    output = rate()
    sent = len(endpoint.requests)
    assert 100 < sent <= len(shown)
    rate()
    assert len(endpoint.requests) == sent
    rows = read_rows(output / "ratings.csv")
    assert {r["predicted"] for r in rows if r["rater"] == "llm_audio"} == {
        "medium"
    }
    for path in output.rglob("*.*"):
        assert KEY.encode() not in path.read_bytes(), path

    take, model = ROWS[0]["audio"], output / "model"
    room = np.random.default_rng(0).normal(0, 0.003, 48000)
    faults = [(np.zeros(48000), 16000), (room, 16000), b"damaged"]
    with hearing("saya suka buku") as heard:
        FluencyScorer.from_pretrained(model).score(take, PROMPT)
        main(
            [
                "fluency",
                take,
                "--model",
                str(model),
                "--rater",
                "llm_audio",
                "--dry-run",
            ]
        )
        assert "(the recording, in" in capsys.readouterr().out
        scorer = FluencyScorer.from_pretrained(model, rater="llm_measures")
        results = scorer.score_batch(faults, [PROMPT] * 3)
        assert [r.status for r in results] == [
            "no_speech",
            "no_speech",
            "error",
        ]
        assert (len(heard), len(endpoint.requests)) == (2, sent)
        quiet = load_audio(take) / 200, 16000
        assert scorer.score(quiet, PROMPT).level == "medium"

    config = read_json(model / "model.json") | {"default_rater": "llm_audio"}
    (model / "model.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="damaged"):
        FluencyScorer.from_pretrained(model)
