"""Features and TextGrids, read back by other people's readers."""

import json

import kaldi_python_io
import numpy as np
import parselmouth
import pytest
import soundfile
import torch
import torch.nn.functional as F
from make_models import MODELS
from parselmouth.praat import call
from running import ROWS, write_rows
from tiny import speech

from speechbrain_nocasa import FeatureExtractor, PronunciationScorer
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.apps.textgrid import write_textgrid

ENGLISH = MODELS / "format_2/two_head"
TAKES = [{"audio": row["audio"], "text": row["text"]} for row in ROWS[:3]]


def nocasa(*arguments):
    main([*map(str, arguments)])


def extractor_of(model, **options):
    return FeatureExtractor(
        PronunciationScorer.from_pretrained(model), **options
    )


def read_tiers(path):
    """Return the labelled intervals that Praat itself finds."""
    grid = parselmouth.read(str(path))
    return {
        call(grid, "Get tier name", tier): [
            (
                call(grid, "Get start time of interval", tier, n),
                call(grid, "Get end time of interval", tier, n),
                label,
            )
            for n in range(1, call(grid, "Get number of intervals", tier) + 1)
            if (label := call(grid, "Get label of interval", tier, n))
        ]
        for tier in range(1, call(grid, "Get number of tiers") + 1)
    }


@pytest.mark.parametrize("kind", ["strict head", "letters"])
def test_features_are_ctc_losses_of_the_emissions(kind, backbones):
    is_letters = kind == "letters"
    model = backbones["english"] if is_letters else ENGLISH
    extractor = extractor_of(model, strict=not is_letters)
    features = extractor.extract((speech(), 16000), "we go")
    said = ["W", "E", "|", "G", "O"] if is_letters else ["W", "IY", "G", "OW"]
    assert features.units == [unit for unit in said if unit != "|"]
    assert features.words == [0, 0, 1, 1]

    def likelihood(units):
        tokens = torch.tensor([[*map(extractor.outputs.index, units)]])
        log_probs = torch.from_numpy(features.emissions)[:, None]
        sizes = [len(features.times)], [len(units)]
        return -float(F.ctc_loss(log_probs, tokens, *sizes, reduction="sum"))

    last, own = (
        dict(zip(extractor.columns, features.gop[-1], strict=True)),
        likelihood(said),
    )
    assert [last["LPP"], last["S"], last["deletion"]] == pytest.approx(
        [own, own - likelihood([*said[:-1], "S"]), own - likelihood(said[:-1])],
        abs=0.01,
    )
    if not is_letters:
        lenient = extractor_of(model).extract((speech(), 16000), "we go")
        assert not np.allclose(lenient.gop, features.gop)


def test_a_table_gives_npz_and_a_bad_row_fails_alone(tmp_path, capsys):
    rows = [
        take | {"id": f"take {n}", "phones": ""} for n, take in enumerate(TAKES)
    ]
    rows[1]["audio"] = "gone.wav"
    rows[2] |= {"text": "bear", "phones": "B IH R"}
    table, out = write_rows(tmp_path / "t.csv", rows), tmp_path / "gop.npz"
    with pytest.raises(SystemExit, match="1"):
        nocasa("features", table, "--out", out, "--model", ENGLISH)
    assert "t.csv row 3" in capsys.readouterr().out
    extractor = extractor_of(ENGLISH)
    with np.load(out) as saved:
        assert [*saved] == ["take 0", "take 2"]
        expected = extractor.extract(*TAKES[0].values()).gop
        np.testing.assert_allclose(saved["take 0"], expected, atol=1e-4)
    assert (
        out.with_suffix(".npz.units").read_text().endswith("take 2\tB IH R\n")
    )
    assert (
        out.with_suffix(".npz.columns").read_text().split() == extractor.columns
    )
    for name, message in ("gop.npz", "already exists"), ("k.ark", "no spaces"):
        with pytest.raises(SystemExit, match=message):
            nocasa("features", table, "--out", tmp_path / name)


def test_a_kaldi_directory_gives_ark_and_scp(tmp_path):
    data, takes = tmp_path / "data/test", [speech(0), speech(1)]
    data.mkdir(parents=True)
    soundfile.write(tmp_path / "a b.wav", np.concatenate(takes), 16000, "FLOAT")
    middle = len(takes[0]) / 16000
    (data / "wav.scp").write_text("both a b.wav\n")
    (data / "segments").write_text(f"u0 both 0 {middle}\nu1 both {middle} -1\n")
    (data / "text").write_text("u0 WE GO\nu1 BEAR\n")
    out = tmp_path / "one,two/gop.ark"
    nocasa("features", data, "--out", out, "--model", ENGLISH)
    extractor = extractor_of(ENGLISH)
    by_index = kaldi_python_io.ScriptReader(str(out.with_suffix(".scp")))
    whole = dict(iter(kaldi_python_io.ArchiveReader(str(out))))
    for name, take, text in zip(whole, takes, ("we go", "bear"), strict=True):
        expected = extractor.extract((take, 16000), text).gop
        np.testing.assert_allclose(whole[name], expected, atol=1e-4)
        np.testing.assert_array_equal(by_index[name], whole[name])
    (data / "wav.scp").write_text("both sox a.wav -t wav - |\n")
    with pytest.raises(SystemExit, match="commands are not run"):
        nocasa("features", data, "--out", tmp_path / "other.ark")


def test_praat_reads_a_scores_textgrid(scorer_folder, tmp_path, capsys):
    path = tmp_path / "take.TextGrid"
    command = "score", *TAKES[0].values(), "--model", scorer_folder, "--json"
    nocasa(*command, "--textgrid", path)
    result = json.loads(capsys.readouterr().out)
    words = [word for word in result["words"] if word["start"] is not None]
    tiers = read_tiers(path)
    assert words and tiers["words"] == [
        (word["start"], word["end"], word["text"]) for word in words
    ]
    assert [v for *_, v in tiers["verdicts"]] == [w["verdict"] for w in words]
    assert [unit for *_, unit in tiers["sounds"]] == [
        unit["unit"]
        for word in words
        for unit in word["units"]
        if unit["start"] is not None and unit["end"] > unit["start"]
    ]
    with pytest.raises(SystemExit, match="already exists"):
        nocasa(*command, "--textgrid", path)
    with pytest.raises(SystemExit, match="must end in .TextGrid"):
        nocasa(*command, "--textgrid", tmp_path / "take.wav", "--overwrite")


def test_text_stays_text_and_intervals_never_overlap(tmp_path):
    def word(text, start, end):
        return {"text": text, "verdict": "correct", "start": start, "end": end}

    result = {
        "words": [word('பா"ல்!', 0.1, 0.6), word("x", None, None)]
        + [word("=1", 0.5, 0.9), word("y", 0.9, 0.9), word("z", 1.5, 2.1)],
        "measures": {"pauses": [{"start": 0.9, "end": 1.2}]},
        "insertions": [
            {"start": 1.2, "end": 1.4, "kind": "filler", "heard": "ʌm"}
        ],
    }
    write_textgrid(tmp_path / "a.TextGrid", result, 2.0)
    tiers = read_tiers(tmp_path / "a.TextGrid")
    assert tiers["words"] == [
        (0.1, 0.6, 'பா"ல்!'),
        (0.6, 0.9, "=1"),
        (1.5, 2, "z"),
    ]
    assert tiers["pauses"] == [(0.9, 1.2, "pause")]
    assert tiers["insertions"] == [(1.2, 1.4, "filler ʌm")]


def test_a_batch_keeps_a_textgrid_that_was_edited(scorer_folder, tmp_path):
    rows = [take | {"id": n} for n, take in enumerate([*TAKES[:2], TAKES[0]])]
    table, folder = write_rows(tmp_path / "t.csv", rows), tmp_path / "grids"
    command = (
        "batch",
        table,
        "--out",
        tmp_path / "out.csv",
        "--textgrid",
        folder,
    )
    for _ in range(2):
        nocasa(*command, "--model", scorer_folder)
    paths = sorted(folder.iterdir())
    assert [path.stem for path in paths] == ["001-2", "001", "002"]
    assert read_tiers(paths[0]) == read_tiers(paths[1]) != read_tiers(paths[2])
    paths[2].write_text("mine")
    with pytest.raises(SystemExit, match="002.TextGrid has been edited"):
        nocasa(*command, "--model", scorer_folder)
    assert paths[2].read_text() == "mine"
