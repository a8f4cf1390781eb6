"""The report on a class, as a teacher uses it."""

import io

import pytest
from made_results import reading, refusal, report_on
from playwright.sync_api import expect
from pypdf import PdfReader
from running import write_rows
from tiny import ROOT, SAMPLE
from tiny_whisper import hearing
from tones import tone_scorer, wav

from speechbrain_nocasa import FluencyScorer
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.inference.loading import ModelChoice
from speechbrain_nocasa.results import Insertion, Pause

ATTACK = "<script>document.title='run'</script><img src=x>"
THINK = {"spelling": "th:TH>S i:IH n:NG k:K"}
PARAGRAPH = "Yesterday afternoon, everybody remembered everything perfectly."
TAMIL = "அம்மா பால் கொடுத்துக்கொண்டிருக்கிறார்கள்"


def run_batch(folder, rows, *flags):
    table, report = write_rows(folder / "3B.csv", rows), folder / "3B.html"
    out = f"--out={folder}/out.csv"
    main(["batch", str(table), out, f"--report={report}", *flags])
    return report


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (audio := folder / "take.wav").write_bytes(wav("we think it is so. so"))
    doubt = {"review_reasons": ("the recording is noisy",)}
    words = {n: {"verdict": "skipped"} for n in range(6, 18)}
    words |= {1: {"repeats": 1}, 2: {"repeats": 1, "self_corrected": True}}
    passage = reading(
        "\n\n".join([PARAGRAPH] * 30),
        6.0,
        pace=120,
        words=words,
        pauses=(Pause(1, 2.5, 3, True), Pause(3, 3.5, 5, False)),
        insertions=(Insertion(0, 0.2, 0.4), Insertion(4, 2.6, 2.8, "filler")),
    )
    takes = [
        ("Åse", reading("We all think so", 8, 40, words={2: THINK}, **doubt)),
        ("Zoë", passage),
        ("Bo", reading("think think so", 7, 80, words={0: THINK, 1: THINK})),
        ("Åse", reading(TAMIL, 8, 40, words={1: {"spelling": "பா:p>k ல்:l"}})),
        ("Kim", reading("We all think so", 8.9)),
        *[("Kim", refusal("off_prompt"))] * 3,
    ]
    path = folder / "3B.html"
    return report_on(path, takes, audio=audio, language="Norwegian").as_uri()


def test_a_batch_writes_a_page_that_stands_alone(page, tmp_path, monkeypatch):
    monkeypatch.setattr(ModelChoice, "open", lambda _: tone_scorer())
    for name, said in ("a", "we saw. a bat"), ("b", "we"):
        (tmp_path / f"{name}.wav").write_bytes(wav(said))
    (tmp_path / "c.wav").write_bytes(b"junk")
    cells = [
        (tmp_path / "a.wav", "Åse", "We saw a cat!"),
        ("b.wav", ATTACK, ATTACK),
        (tmp_path / "c.wav", "", "We"),
        (tmp_path / "d.wav", "", "We"),
    ]
    names = "audio", "speaker", "text"
    with pytest.raises(SystemExit):
        run_batch(tmp_path, [dict(zip(names, c, strict=True)) for c in cells])
    for recording in tmp_path.glob("*.wav"):
        recording.unlink()

    report = tmp_path / "3B.html"
    assert tmp_path.name not in report.read_text()
    page.goto(report.as_uri())
    assert (
        page.title() == "3B" and page.locator("img, main script").count() == 0
    )
    expect(page.locator("#pupils h2")).to_have_text(
        "2 pupils, and 2 recordings with no name"
    )
    assert "found" not in page.inner_text("#check")
    expect(page.locator("#mend li")).to_contain_text(
        ["cannot spell", "row 4 The file is damaged", "d.wav was not found"]
    )
    expect(page.locator("#row-1 .prompt")).to_have_text(ATTACK)
    expect(page.locator("#row-0 .prompt mark")).to_have_text("c")
    expect(page.locator("#row-0 .length")).to_have_text("2.7 s")


def test_pupils_sort_by_need_by_pace_and_by_name(page, report):
    page.goto(report)
    names = page.locator("#pupils tbody a")
    expect(names).to_have_text(["Kim", "Zoë", "Bo", "Åse"])
    expect(page.locator("#pupils tbody tr").first).to_contain_text(
        "at least 2.2"
    )
    expect(page.locator("#pupils .partial")).to_have_text("1 of 4")
    pace = page.get_by_role("button", name="Words correct a minute")
    pace.press("Enter")
    expect(names).to_have_text(["Kim", "Åse", "Bo", "Zoë"])
    pace.press("Enter")
    expect(names).to_have_text(["Zoë", "Bo", "Åse", "Kim"])
    # In Norwegian, Å is the last letter.
    page.get_by_role("button", name="Name").click()
    for listed in names, page.locator(".sheet h2"):
        expect(listed).to_have_text(["Bo", "Kim", "Zoë", "Åse"])


def test_one_word_plays_at_a_time_by_mouse_or_keys(page, report, played):
    page.goto(report)
    expect(page.locator("#missed h3").first).to_contain_text(
        "'th' in thin sounded like 's' 3 of 3 times, 2 pupils"
    )
    page.locator("#row-1 .play").click()
    expect(page.locator("#row-1 .playing")).to_be_visible()
    page.locator("#missed button").first.click()
    assert page.locator("#row-1 audio").evaluate("a => a.paused && !a.ended")
    start, end = played(page.locator("#row-0"))
    assert start == pytest.approx(1.0, abs=0.15) and 1.5 < end < 2.0

    page.locator("#row-4 .word").first.focus()
    for key in "End", "ArrowLeft", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    assert played(page.locator("#row-4"))[0] == pytest.approx(0.5, abs=0.15)
    page.keyboard.press("Tab")
    expect(page.locator("#row-4 .play")).to_be_focused()


def test_links_lead_through_the_recordings_to_check(page, report):
    page.goto(report)
    page.locator("#check a").first.click()
    for row in 0, 2, 5, 6, 7:
        expect(page.locator(f"#row-{row}:target h3")).to_be_in_viewport()
        page.locator(":target .next").click()
    expect(page.locator("#check h2")).to_be_in_viewport()


def test_a_passage_and_tamil_keep_their_shape(page, report):
    page.goto(report)
    card = page.locator("#row-1")
    first = " ".join(card.locator(".prompt").inner_text().split())
    assert first.startswith(
        "Yesterday + extra afternoon ×2 , everybody corrected remembered 1.5 s "
        "everything + um perfectly ."
    )
    expect(card.locator(".is-skipped")).to_contain_text(["12 words skipped"])
    expect(page.locator("#row-3 .prompt mark")).to_have_text("பா")
    is_whole = """words => words.every(word => {
        const [text, score] = [...word.children]
            .map(part => part.getBoundingClientRect());
        return Math.abs(score.top - text.bottom) < 2 && text.height < 36;
    })"""
    assert page.locator(":is(#row-0, #row-1) .prompt .word").evaluate_all(
        is_whole
    )
    page.set_viewport_size({"width": 1200, "height": 800})
    assert card.bounding_box()["width"] > 1100
    tops = [card.locator(".word").nth(n).bounding_box()["y"] for n in (0, 5, 6)]
    assert tops[0] == tops[1] < tops[2] - 60
    page.set_viewport_size({"width": 320, "height": 640})


def test_each_printed_page_is_one_pupils_and_named(page, report):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("only Chromium prints for Playwright")
    page.goto(report)
    pages = [p.extract_text() for p in PdfReader(io.BytesIO(page.pdf())).pages]
    names = "Bo", "Kim", "Zoë", "Åse"
    owners = [[name for name in names if name in text] for text in pages]
    sheets = owners[owners.index(["Bo"]) :]
    assert all(len(own) == 1 for own in sheets) and sheets.count(["Zoë"]) > 1
    assert [*dict.fromkeys(own[0] for own in sheets)] == [*names]
    page.emulate_media(media="print")
    bar = page.locator(".sheet .bar span").first
    expect(bar).to_be_visible()
    expect(bar).to_have_css("print-color-adjust", "exact")
    page.emulate_media(media="screen")


def test_a_trained_fluency_model_gives_levels_and_pace(page, tmp_path):
    model, take = (
        ROOT / "tests/models/format_2/fluency",
        SAMPLE / "audio/001.opus",
    )
    rows = [
        {"audio": take, "speaker": "A", "text": "saya suka nasi"},
        {"audio": take, "speaker": "B", "text": "buku itu merah"},
    ]
    with hearing("saya suka nasi"):
        report = run_batch(tmp_path, rows, f"--model={model}")
        good = FluencyScorer.from_pretrained(model).score(take, rows[0]["text"])
    page.goto(report.as_uri())
    pace = f"{good.measures.words_correct_per_minute:.0f}"
    for name, figures in ("A", [good.level, "100%", pace]), ("B", ["0%", "0"]):
        cells = page.locator(f"#pupils [data-name={name}] .figure")
        expect(cells).to_contain_text(figures)
    expect(page.locator("#pupils [data-name=B] .help")).to_be_visible()
    expect(page.locator("#check li").last).to_contain_text("B, 001.opus")
    expect(page.locator("#row-0 .main dd")).to_have_text(good.level)
