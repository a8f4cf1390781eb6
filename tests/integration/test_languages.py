"""Drills, languages and fluency in the apps, over models that hear tones."""

import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from running import read_rows, write_rows
from serving import running_server
from tiny import SAMPLE, random_model
from tiny_whisper import hearing
from tones import ToneEncoder, say

from speechbrain_nocasa import FluencyScorer, InputError, PronunciationScorer
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.apps.server.run import open_routes
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.inference import fluency, pronunciation, scorer_set
from speechbrain_nocasa.inference.loading import ModelChoice
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.network import CTCNetwork, Rating
from speechbrain_nocasa.models import languages
from speechbrain_nocasa.models import pronunciation as folders
from speechbrain_nocasa.models.calibration import Calibration
from speechbrain_nocasa.scale import SENTENCE_SCORES
from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.languages import Language, is_shipped
from speechbrain_nocasa.text.phonemic.reader import EpitranReader, Orthography

TAMIL = "அம்மா பால் கொடுத்தார்"
TAKE = str(SAMPLE / "audio/001.opus")


class Rated(CTCNetwork):
    gives_ratings = True

    def rate(self, encoded, words):
        return Rating(sentence=dict.fromkeys(SENTENCE_SCORES, 8.0))


def reader_of(name):
    language = Language.named(name)
    if language.name == "English":
        return EnglishReader()
    return EpitranReader(Orthography(*vars(language).values()))


@pytest.fixture
def loaded(monkeypatch, tmp_path):
    """Puts tone models in place of the shipped ones, and lists those loaded."""
    names = []

    def open_model(source, exact, language, *_):
        if not is_shipped(language := language or "English"):
            raise InputError(f"there is no model for {language!r}")
        names.append(name := Language.named(language).name)
        reader = reader_of(name)
        encoder = ToneEncoder(reader.vocabulary)
        network = (Rated if name == "English" else CTCNetwork)(encoder)
        intake = Intake(encoder.backbone, True, 0, name, reader)
        return folders.PronunciationModel(network, intake, None, Calibration())

    monkeypatch.setattr(pronunciation, "open_model", open_model)
    monkeypatch.setattr(
        scorer_set, "languages_of", lambda _: ["English", "Malay", "Tamil"]
    )
    monkeypatch.setattr(
        fluency, "shipped_model", lambda s: is_shipped(s or "en")
    )
    monkeypatch.chdir(tmp_path)
    return names


def spoken(text, language="English"):
    """Write a recording of a text's usual sounds, and return its name."""
    reader = reader_of(language)
    units = [reader.vocabulary.decode(w.variants[0]) for w in reader.read(text)]
    samples, _ = say(" | ".join(map(" ".join, units)), reader.vocabulary)
    with open(name := f"{text}.wav", "wb") as file:
        file.write(encode_audio(np.float32(samples), "wav", "pcm_s16le"))
    return name


@pytest.fixture
def nocasa(capsys):
    def run(*arguments):
        main([*map(str, arguments)])
        return capsys.readouterr().out

    return run


def post(client, route, audio, **fields):
    with open(audio, "rb") as file:
        return client.post(route, files={"audio": file}, data=fields)


def test_a_drill_through_the_command(loaded, nocasa):
    take = spoken("sheep")
    assert nocasa("choose", take, "ship", "sheep").startswith("Heard: sheep")
    result = json.loads(nocasa("choose", take, "ship", "sheep", "--json"))
    assert result["choice"] == "sheep" and result["probabilities"]["ship"] < 0.1
    assert "none of the texts" in nocasa("choose", take, "dog", "log")
    with pytest.raises(SystemExit, match="2 to 32 texts"):
        nocasa("choose", take, "ship")
    milk = spoken("பால்", "ta")
    assert "Heard: பால்" in nocasa("choose", milk, "கால்", "பால்", "--language=ta")


def test_a_result_with_no_rating_counts_its_words(loaded, nocasa):
    take = spoken("அம்மா பால்", "ta")
    assert nocasa("score", take, TAMIL, "--language=Tamil").splitlines()[
        :3
    ] == [
        TAMIL,
        "Read 2 of 3 words correctly, completeness 67%",
        "- கொடுத்தார்: skipped",
    ]


def test_a_prompt_of_another_language_gets_no_score(loaded, nocasa):
    take = spoken("zib vop dax")
    for prompt, flags in (
        ("Saya suka buku", []),
        (TAMIL, []),
        ("zib vop dax", []),
        ("We call it bear", ["--language=Malay"]),
        ("We call it bear", ["--language=Tamil"]),
    ):
        for command in ["score", take], ["fluency", take, "--prompt"]:
            with pytest.raises(SystemExit, match="--language"):
                nocasa(*command, prompt, *flags)
    for flag in "--language=English", "--pronunciations=Z IH B||":
        assert "total 8.0" in nocasa("score", take, "zib vop dax", flag)


def test_a_batch_mixes_rated_and_unrated_languages(loaded, capsys, tmp_path):
    cells = [
        (spoken("we call it"), "We call it", "", "7"),
        (spoken("அம்மா பால்", "ta"), TAMIL, "ta", "9"),
        (spoken(TAMIL, "ta"), TAMIL, "Tamil", "B+"),
        (spoken("saya suka", "ms"), "Saya suka", "Malay", ""),
        ("saya suka.wav", "Saya suka", "", ""),
        ("saya suka.wav", "Saya suka", "Klingon", ""),
    ]
    names = "audio", "text", "language", "score"
    rows = [dict(zip(names, row, strict=True)) for row in cells]

    def batch(*flags):
        table = write_rows(tmp_path / "class.csv", rows)
        with suppress(SystemExit):
            main(["batch", str(table), "--out=out.csv", *flags])
        return read_rows(tmp_path / "out.csv")

    found = batch("--report=class.html")
    assert loaded == ["English", "Tamil", "Malay"]
    columns = "language", "total", "words_correct", "words"
    assert [[row[name] for name in columns] for row in found[:4]] == [
        ["English", "8.0", "3", "3"],
        ["Tamil", "", "2", "3"],
        ["Tamil", "", "3", "3"],
        ["Malay", "", "2", "2"],
    ]
    assert "--language" in found[4]["message"]
    assert "Klingon" in found[5]["message"]
    summary = capsys.readouterr().out
    assert "Tamil and Malay get verdicts" in summary and "B+" not in summary
    page = (tmp_path / "class.html").read_text(encoding="utf-8")
    assert "Class average in English</dt><dd>8.0" in page
    assert "Words read correctly</dt><dd>91%" in page
    assert "The Tamil words that the class misses most" in page

    rows[3]["language"], rows[4]["language"] = "Tamil", "ms"
    assert [row["status"] for row in batch()[3:5]] == ["error", "ok"]
    found = batch("--fluency", "--overwrite", "--report=class.html")
    assert [row["words_correct"] for row in found] == [*"323", "", "2", ""]
    assert "Skipped: கொடுத்தார்." in found[1]["reasons"]


def test_each_route_takes_a_language(loaded):
    malay, english = spoken("saya suka", "ms"), spoken("sheep")
    routes = open_routes([ModelChoice(language="ms")])
    with running_server(*routes) as client:
        assert client.get("/health").json()["languages"]["fluency"] == [
            "Malay",
            "English",
            "Tamil",
        ]
        assert '<option value="Tamil">' in client.get("/").text
        scored = post(client, "/score", malay, prompt="Saya suka").json()
        assert scored["completeness"] == 1 and "scores" not in scored
        texts = ["ship", "sheep"]
        chosen = post(client, "/choose", english, texts=texts, language="en")
        assert chosen.json()["choice"] == "sheep"
        read = post(client, "/fluency", english, prompt="sheep", language="en")
        assert read.json()["measures"]["words_correct"] == 1
        for route, fields, message in (
            ("/score", {"prompt": "We call it bear"}, "--language"),
            ("/score", {"prompt": "hei", "language": "nb"}, "not nb"),
            ("/choose", {"texts": ["saya"]}, "2 to 32"),
            ("/choose", {}, "texts"),
            ("/fluency", {}, "--asr"),
        ):
            reply = post(client, route, malay, **fields)
            assert reply.status_code == 422 and message in reply.text
    assert loaded == ["Malay", "English"]


def test_fluency_needs_no_whisper_for_a_reading(loaded, nocasa):
    take = spoken("Sam Sam has two logs today")
    prompt = "Sam has 2 dogs running today"
    result = json.loads(nocasa("fluency", take, "--prompt", prompt, "--json"))
    measures = result["measures"]
    assert measures["words_correct"] == 4 and "wer" not in measures
    assert [word for word, _ in measures["misread"]] == ["dogs"]
    assert measures["misread"][0][1].startswith("/l")
    assert (measures["skipped"], measures["repeated"]) == (["running"], ["sam"])
    assert measures["words_correct_per_minute"] == pytest.approx(
        240 / measures["total_duration"], abs=0.01
    )
    other = nocasa("fluency", take, "--prompt", "We very much enjoy fishing")
    assert "A teacher should listen" in other
    with pytest.raises(SystemExit, match="free answer.*--asr"):
        nocasa("fluency", take)
    with pytest.raises(SystemExit, match="shipped for 'Thai'.*--asr"):
        nocasa("fluency", take, "--prompt=a", "--language=Thai")


def test_naming_a_shipped_language_needs_no_transformers(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers.models.whisper", None)
    names = "en-GB", "MALAY", "tam", "ind-Latn"
    assert [Language.named(name).whisper_code for name in names] == [
        "en",
        "ms",
        "ta",
        "id",
    ]


def test_the_shipped_languages_share_a_backbone_and_need_no_transformers(
    tmp_path,
):
    try:
        scorers = scorer_set.open_scorers(ModelChoice(), ModelChoice.open)
    except InputError as error:
        if "cannot load the backbone" not in str(error):
            raise
        pytest.skip(f"the backbone cannot be downloaded: {error}")
    texts = {"English": "Open the box", "ms": "Saya suka", "Tamil": TAMIL}
    assert len({id(scorers.get(name)._network.encoder) for name in texts}) == 1
    rows = [{"audio": TAKE, "text": t, "language": n} for n, t in texts.items()]
    table, out = write_rows(tmp_path / "t.csv", rows), tmp_path / "out.csv"
    script = (
        "import sys; sys.modules.update(transformers=None, speechbrain=None);"
        "from speechbrain_nocasa.apps.cli import main; main()"
    )
    flags = ["batch", table, "--out", out, "--fluency"]
    subprocess.run([sys.executable, "-c", script, *flags], check=True)
    assert [row["language"] for row in read_rows(out)] == [
        "English",
        "Malay",
        "Tamil",
    ]


def test_whisper_takes_numbers_and_flags_another_text(whisper_folder):
    scorer = FluencyScorer.from_whisper(whisper_folder)
    with hearing("Sam has two dogs"):
        read, other = scorer.score_batch(
            [TAKE] * 2, ["Sam has 2 dogs", "We call it bear"]
        )
        with pytest.raises(InputError, match="write numbers"):
            FluencyScorer.from_whisper(whisper_folder, "ms").score(
                TAKE, "Ada 2"
            )
    assert (read.measures.words_correct, read.needs_review) == (4, False)
    assert (other.measures.words_correct, other.needs_review) == (0, True)


def test_norwegian_asks_the_hub_for_its_model(backbones, monkeypatch, nocasa):
    asked, backbone = [], folders.Backbone
    monkeypatch.setattr(languages, "_offered", list)
    mock = backbones["english"]
    monkeypatch.setattr(
        folders, "find_folder", lambda s: asked.append(s) or mock
    )
    monkeypatch.setattr(
        folders,
        "Backbone",
        lambda s, own: asked.append(s) or backbone(mock, own),
    )
    result = nocasa("score", TAKE, "hei", "--language=Norwegian", "--json")
    assert asked == ["NbAiLab/nb-wav2vec2-300m-bokmaal"] * 2
    assert [word["text"] for word in json.loads(result)["words"]] == ["hei"]


def test_a_users_own_network_is_named_by_its_class(
    backbones, tmp_path, monkeypatch, nocasa
):
    (tmp_path / "my_network.py").write_text(
        "from speechbrain_nocasa.lobes.scorers.gop import GOPClassifier\n"
        "class Mine(GOPClassifier): pass\n"
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        model = random_model(backbones["english"])
        model.scorer.__class__ = mine = __import__("my_network").Mine
        folders.save_model(model, tmp_path / "model", {})
    del sys.modules["my_network"]
    monkeypatch.chdir(tmp_path)
    score = "score", TAKE, "we", "--model=model", "--json"
    for flags, message in (
        ([], "--network module.Mine"),
        (["--network=Mine"], "like module.Class"),
        (["--network=absent.Mine"], "cannot import absent"),
        (["--network=json.loads"], "no network class"),
    ):
        with pytest.raises(SystemExit, match=message):
            nocasa(*score, *flags)
    result = json.loads(nocasa(*score, "--network=my_network.Mine"))
    scorer = PronunciationScorer.from_pretrained("model", network=mine)
    assert result == scorer.score(TAKE, "we").to_dict()
    table = write_rows(tmp_path / "t.csv", [{"audio": TAKE, "text": "we"}])
    flags = "--out=out.csv", "--model=model", "--network=my_network.Mine"
    assert "1 ok" in nocasa("batch", table, *flags)
