import json
import re
import shutil
import sqlite3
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
from speechbrain_nocasa.apps.batch import run as batch_run
from speechbrain_nocasa.apps.batch.progress import open_progress
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.apps.report import page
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
    rows[2]["audio"] = "gone.wav"
    rows[4]["text"] = "It costs $5, {name}!"
    with pytest.raises(SystemExit):
        batch(rows)
    assert re.search(
        r"6 rows: 3 ok, 3 error\n.*row 3: duplicate id 'a'.*\n.*row 4: no such"
        r".*\n.*row 6: .*cannot spell '\$', '5'",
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


def test_a_report_replaces_only_a_report_that_is_unchanged(batch, tmp_path):
    mine, flags = tmp_path / "mine.html", ["out.csv", "--report=mine.html"]
    mine.write_text("my page")
    for _ in "with no progress file", "with one":
        with pytest.raises(SystemExit, match="mine.html already exists"):
            batch(ROWS[:1], *flags)
        batch(ROWS[:1])
    assert mine.read_text() == "my page"
    batch(ROWS[:1], *flags, "--overwrite")
    batch(ROWS[:2], *flags)
    assert mine.read_text().count("<audio") == 2
    mine.write_text(mine.read_text() + "my note")
    with pytest.raises(SystemExit, match="mine.html has been edited"):
        batch(ROWS[:2], *flags)
    (tmp_path / "site.html/photos").mkdir(parents=True)
    with pytest.raises(SystemExit, match="site.html is a folder"):
        batch(ROWS[:2], "out.csv", "--report=site.html", "--overwrite")
    assert (tmp_path / "site.html/photos").is_dir()


def test_an_edit_is_noticed_after_a_failed_run_and_during_one(
    batch, monkeypatch
):
    out, score = batch(ROWS[:1]), batch_run.score_entries
    clean = out.read_bytes()
    out.chmod(0o444)
    with pytest.raises(SystemExit, match="is read-only"):
        batch(ROWS[:2])
    out.chmod(0o644)

    def interrupt():
        raise KeyboardInterrupt

    def annotate():
        out.write_bytes(clean + b"a note")

    def meanwhile(event):
        def scoring(entries, *settings):
            if entries:
                event()
            return score(entries, *settings)

        monkeypatch.setattr(batch_run, "score_entries", scoring)

    meanwhile(interrupt)
    with pytest.raises(SystemExit):
        batch(ROWS[:2])
    assert out.read_bytes() == clean
    meanwhile(annotate)
    for _ in "during the run", "before it":
        with pytest.raises(SystemExit, match="has been edited"):
            batch(ROWS[:2])
    assert out.read_bytes().endswith(b"a note")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_missing_recordings_do_not_replace_their_results(batch, tmp_path, name):
    (tmp_path / "-usb").mkdir()
    shutil.copy(ROWS[0]["audio"], tmp_path / "-usb/a.opus")
    rows = [ROWS[0] | {"audio": "-usb/a.opus"}, ROWS[1]]
    out = batch(rows, name, "--report=class.html")
    before = out.read_bytes(), (tmp_path / "class.html").read_bytes()
    shutil.rmtree(tmp_path / "-usb")
    with pytest.raises(SystemExit, match="1 of the recordings .*usb.a.opus"):
        batch(rows, name, "--report=class.html")
    assert before == (out.read_bytes(), (tmp_path / "class.html").read_bytes())
    with pytest.raises(SystemExit):
        batch(rows, name, "--overwrite")
    assert b"no such file" in out.read_bytes()


def test_a_kill_in_the_report_would_leave_no_audio(
    batch, tmp_path, monkeypatch
):
    (tmp_path / f".class.html.{'0' * 32}").write_text("from an earlier kill")
    seen, render = set(), page.render_card

    def look(*arguments):
        seen.update(path.name for path in tmp_path.iterdir())
        return render(*arguments)

    monkeypatch.setattr(page, "render_card", look)
    batch(ROWS[:2], "out.csv", "--report=class.html")
    assert "out.csv" in seen and not [n for n in seen if "html" in n]


def test_a_mark_that_is_no_rating_is_left_out_and_its_row_scored(batch, capsys):
    marks = "absent", "-", "B+", "absent", "85", "low", "high", ""
    rows = [r | {"score": m} for r, m in zip(ROWS, marks, strict=False)]
    assert {row["status"] for row in read_rows(batch(rows))} == {"ok"}
    summary = capsys.readouterr().out
    assert "5 mark(s), 'absent', '-', 'B+', '85'\n" in summary
    batch(rows[5:7], "two.csv")
    assert summary.endswith(capsys.readouterr().out.partition("\n")[2])


@pytest.mark.parametrize("state", ["finished", "killed", "edited"])
def test_a_batch_of_the_first_release_goes_on(batch, tmp_path, state):
    stored = ROOT / "tests/samples/first_release_batch"
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    out, model = tmp_path / "out.csv", ROOT / "tests/models/format_1/gop_ctc"
    [old] = read_rows(out)
    if state != "finished":
        out.write_bytes(out.read_bytes() + b"a note")
    if state == "killed":  # The hash was recorded at the end.
        with sqlite3.connect(f"{out}.progress") as database:
            database.execute(
                "UPDATE results SET value = json_remove(value, '$.hash')"
            )
        database.close()
    command = "class.csv", "out.csv", "--report=class.html"
    if state == "edited":
        with pytest.raises(SystemExit, match="has been edited"):
            batch(*command, model=model)
        return
    for _ in range(2):
        [new] = read_rows(batch(*command, model=model))
        assert (new["status"], new["total"]) == ("ok", old["total"])
    assert not [*tmp_path.glob("*-earlier-2.*")]
    if state == "killed":
        copy = tmp_path / "out-earlier-1.csv"
        assert copy.read_bytes().endswith(b"a note")


@pytest.mark.parametrize(
    "device, fault", [("gpu", "not a device"), ("cuda:99", "no cuda:99 device")]
)
def test_every_command_that_scores_checks_its_device(tmp_path, device, fault):
    audio, table = ROWS[0]["audio"], write_rows(tmp_path / "t.csv", ROWS[:1])
    for command in (
        ["score", audio, "we"],
        ["fluency", audio, "--asr", str(tmp_path)],
        ["batch", str(table), "--out", str(tmp_path / "out.csv")],
        ["serve", "--port=0"],
    ):
        with pytest.raises(SystemExit, match=fault):
            main([*command, "--device", device])


def test_a_model_of_another_language_is_refused():
    model = ROOT / "tests/models/format_1/multi_level"
    command = ["score", ROWS[0]["audio"], "we", f"--model={model}"]
    with pytest.raises(SystemExit, match="scores English, not Tamil"):
        main([*command, "--language=Tamil"])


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
    script = "from speechbrain_nocasa.apps.cli import main; main()"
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


def test_a_timed_batch_is_scored_anew_and_an_empty_text_is_free(
    batch, monkeypatch
):
    calls, score_batch = [], PronunciationScorer.score_batch

    def noting(scorer, paths, prompts, phones, strictness, timed=False):
        calls.extend((prompt, timed) for prompt in prompts)
        return score_batch(scorer, paths, prompts, phones, strictness, timed)

    monkeypatch.setattr(PronunciationScorer, "score_batch", noting)
    batch(ROWS[:1])
    with pytest.raises(SystemExit, match="results of another"):
        batch(ROWS[:1], "out.csv", "--timed")
    # This model rates no free answer, so that row is an error.
    with pytest.raises(SystemExit, match="1"):
        rows = [ROWS[0], ROWS[1] | {"text": ""}]
        batch(rows, "out.csv", "--timed", "--overwrite")
    text = ROWS[0]["text"]
    assert calls == [(text, False), (text, True), (None, True)]
