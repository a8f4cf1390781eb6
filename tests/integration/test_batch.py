import json
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import openpyxl
import pytest
from running import read_rows, train, write_rows
from tiny import ROOT, SAMPLE, SAMPLE_ROWS, speech
from tiny_whisper import hearing

from speechbrain_nocasa import FluencyScorer, PronunciationScorer
from speechbrain_nocasa.apps.batch.progress import open_progress
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.audio import encode_audio

LEVELS = ["low", "fair", "high"]
ROWS = [
    {
        "audio": str(SAMPLE / row["audio"]),
        "text": row["text"],
        "speaker": "Åse",
        "score": LEVELS[index % 3],
    }
    for index, row in enumerate(SAMPLE_ROWS[:200])
]


@pytest.fixture
def batch(scorer_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, out="out.csv", *flags, model=scorer_folder):
        if isinstance(table, list):
            table = write_rows(tmp_path / "class.csv", table)
        main(["batch", str(table), "--out", out, f"--model={model}", *flags])
        return tmp_path / out

    return run


def read_lines(path):
    return [*map(json.loads, path.read_text().splitlines())]


def numbers(value):
    return [
        *map(float, re.findall(r"-?\d+\.\d+(?:e-?\d+)?", json.dumps(value)))
    ]


def test_rows_get_the_apis_results_in_order(batch, scorer_folder, capsys):
    lines = read_lines(batch(ROWS[:40], "out.jsonl"))
    scorer = PronunciationScorer.from_pretrained(scorer_folder)
    for row, line in zip(ROWS, lines, strict=False):
        expected = scorer.score(row["audio"], row["text"]).to_dict()
        assert (line["id"], line["rating"]) == (row["audio"], row["score"])
        own = {name: line[name] for name in expected}
        assert numbers(own) == pytest.approx(numbers(expected), abs=2e-3)
    pairs = [(line["rating"], line["scores"]["total"]) for line in lines]
    accuracy = 100 * np.mean([rated == given for rated, given in pairs])
    summary = capsys.readouterr().out
    assert "40 rows: 40 ok" in summary and f"accuracy {accuracy:.1f}" in summary


def test_formats_are_read_by_content_and_a_bad_file_fails_alone(
    batch, tmp_path, capsys
):
    files = {
        "webm.wav": encode_audio(speech(), "webm", "libopus", 48000),
        "broken.wav": b"RIFF....WAVEjunk",
        "Phone.M4A": encode_audio(speech(), "ipod", "aac", 44100),
        "a\u030a.wav": encode_audio(speech(), "wav", "pcm_s16le", 8000),
        "silent.wav": encode_audio(np.zeros(48000, "f4"), "wav", "pcm_s16le"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    names = "webm.wav", "broken.wav", "phone.m4a", "å.wav", "silent.wav"
    with pytest.raises(SystemExit) as stop:
        batch([{"audio": name, "text": "we"} for name in names])
    assert stop.value.code == 1
    statuses = [row["status"] for row in read_rows(tmp_path / "out.csv")]
    assert statuses == ["ok", "error", "ok", "ok", "no_speech"]
    assert re.search("row 3: cannot read .*broken", capsys.readouterr().out)


def test_a_teachers_table_gives_the_clean_tables_results(batch, tmp_path):
    clean = batch(ROWS[:3]).read_bytes()
    lines = [["Class 3B"], [], ["AUDIO", "Prompt", "Pupil", "Rating"]]
    lines += [[*row.values()] for row in ROWS[:3]]
    lines.insert(4, ["", "", "", ""])
    for name, separator in ("a.csv", ";"), ("b.tsv", "\t"):
        text = "\ufeff" + "\r\n".join(map(separator.join, lines))
        (tmp_path / name).write_bytes(text.encode())
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(tmp_path / "c.xlsx")
    for name in "a.csv", "b.tsv", "c.xlsx":
        assert batch(name, f"{name}.csv").read_bytes() == clean


def test_a_tables_faults_are_all_reported_with_row_numbers(
    batch, tmp_path, capsys
):
    rows = [
        row | {"id": name} for row, name in zip(ROWS, "aabcde", strict=False)
    ]
    rows[2]["audio"], rows[3]["score"] = "gone.wav", "7,5"
    rows[4]["text"] = "It costs $5, {name}!"
    with pytest.raises(SystemExit):
        batch(rows)
    assert re.search(
        r"6 rows: 4 error, 2 ok\n.*row 3: duplicate id 'a'.*\n.*row 4: no such"
        r".*\n.*row 5: score '7,5'.*\n.*row 6: .*cannot spell '\$', '5'",
        capsys.readouterr().out,
    )
    assert read_rows(tmp_path / "out.csv")[4]["text"] == "It costs $5, {name}!"


def test_the_csv_is_utf8_to_excel_and_has_no_formula(batch):
    row = ROWS[0] | {"id": "=1+1", "speaker": "பால் æøå", "text": "-we"}
    out = batch([row])
    assert out.read_bytes().startswith(b"\xef\xbb\xbfid,")
    [written] = read_rows(out)
    assert [written[n] for n in ("id", "speaker", "text")] == [
        "'=1+1",
        "பால் æøå",
        "'-we",
    ]


def test_nothing_of_the_users_is_overwritten(batch, tmp_path):
    table = write_rows(tmp_path / "class.csv", ROWS[:2])
    before = table.read_bytes()
    (tmp_path / "link.csv").symlink_to(table)
    for out in "class.csv", "link.csv":
        with pytest.raises(SystemExit, match="is the table itself"):
            batch(table, out, "--overwrite")
    assert table.read_bytes() == before
    (tmp_path / "out.csv").write_text("last term")
    with pytest.raises(SystemExit, match="already exists"):
        batch(table)
    out = batch(table, "out.csv", "--overwrite")
    with pytest.raises(SystemExit, match="another table, model or strictness"):
        batch(shutil.copy(table, tmp_path / "other.csv"))
    with open_progress(out), pytest.raises(SystemExit, match="another batch"):
        batch(table)
    out.write_text("with my comments")
    with pytest.raises(SystemExit, match="has been edited"):
        batch(table)
    assert out.read_text() == "with my comments"


@pytest.fixture
def scored(monkeypatch):
    """The recordings that reach the scorer."""
    seen, score_batch = [], PronunciationScorer.score_batch

    def spy(self, recordings, *others):
        seen.extend(recordings)
        return score_batch(self, recordings, *others)

    monkeypatch.setattr(PronunciationScorer, "score_batch", spy)
    return seen


def test_a_rerun_scores_only_what_has_changed(batch, scored, tmp_path):
    take = shutil.copy(ROWS[0]["audio"], tmp_path / "take.opus")
    rows = [ROWS[0] | {"audio": "take.opus"}, *ROWS[1:4]]
    batch(rows)
    scored.clear()
    shutil.copy(ROWS[9]["audio"], take)
    rows[2] = rows[2] | {"text": "we"}
    assert len(read_rows(batch(rows))) == 4
    assert scored == [str(take), rows[2]["audio"]]


def test_a_killed_batch_goes_on(batch, scored, scorer_folder, tmp_path):
    table, out = (
        write_rows(tmp_path / "class.csv", ROWS),
        tmp_path / "out.jsonl",
    )
    script = "from speechbrain_nocasa.cli import main; main()"
    flags = ["batch", table, "--out", out, "--model", scorer_folder]
    with subprocess.Popen([sys.executable, "-c", script, *flags]) as process:
        while process.poll() is None and not (
            out.exists() and out.stat().st_size
        ):
            time.sleep(0.01)
        process.kill()
    written = out.read_text().count("\n")
    assert 0 < written < len(ROWS)
    lines = read_lines(batch(table, "out.jsonl"))
    assert [line["id"] for line in lines] == [row["audio"] for row in ROWS]
    assert 0 < len(scored) <= len(ROWS) - written


def test_a_fluency_model_takes_a_schools_table(
    batch, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(ROOT)
    model = (
        train(
            "MalayTamil",
            "raters",
            data_folder="tests/samples/whisper_run",
            output_folder=tmp_path / "raters",
            raters="[ordinal]",
            ablation_rater="null",
        )
        / "model"
    )
    monkeypatch.chdir(tmp_path)
    school = ROOT / "tests/samples/school"
    rows = [
        row
        | {"audio": str(school / row["audio"]), "task": "", "language": "ms"}
        for row in read_rows(school / "table.csv")
    ]
    rows[0]["task"], rows[-1]["language"] = "Picture", "Tamil"
    with hearing("saya suka nasi"):
        with pytest.raises(SystemExit):
            batch(rows, "out.csv", "--report=class.html", model=model)
        scorer = FluencyScorer.from_pretrained(model)
        expected = [scorer.score(r["audio"], r["prompt"]) for r in rows[1:-1]]
    first, *readings, last = read_rows(tmp_path / "out.csv")
    assert first["wer"] == "" and "rates Malay, not Tamil" in last["message"]
    assert [row["level"] for row in readings] == [r.level for r in expected]
    assert float(readings[0]["wer"]) == pytest.approx(
        expected[0].measures.wer, abs=1e-3
    )
    ranks = [
        (
            max(int(row["rating"]) - 2, 0),
            ["low", "medium", "high"].index(row["level"]),
        )
        for row in (first, *readings)
    ]
    accuracy = 100 * np.mean([rated == given for rated, given in ranks])
    assert f"accuracy {accuracy:.1f}" in capsys.readouterr().out
    page = (tmp_path / "class.html").read_text()
    assert 'class="word missed"><span>buku<' in page
    assert 'class="word good"><span>Saya<' in page
