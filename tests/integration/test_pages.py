"""The report and the learner's page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from running import write_rows
from serving import running_server
from tiny import SAMPLE
from tones import tone_scorer, wav

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.apps.cli import main
from speechbrain_nocasa.apps.server.run import fluency_of
from speechbrain_nocasa.inference.loading import ModelChoice
from speechbrain_nocasa.inference.scorer_set import ScorerSet

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ATTACK = "<script>document.title='run'</script><img src=x>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium was found")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "take.wav"
    microphone.write_bytes(wav("we saw a bat"))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    """A phone's page, which fails on a script error or an outside request."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []

    def keep_local(route):
        if route.request.url.startswith(
            ("http://127.0.0.1:", "file:", "blob:")
        ):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    page.route("**", keep_local)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def url():
    with running_server(tone_scorer()) as client:
        yield str(client.base_url)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report(page, tmp_path, monkeypatch):
    monkeypatch.setattr(ModelChoice, "open", lambda _: tone_scorer())
    takes = [
        ("Åse", "we saw. a bat", "We saw a cat!"),
        ("åse", "a bup", "a cup"),
        (ATTACK, "we", ATTACK),
    ]
    rows = []
    for number, (speaker, said, text) in enumerate(takes):
        (tmp_path / f"{number}.wav").write_bytes(wav(said))
        rows.append(
            {
                "audio": f"{number}.wav",
                "speaker": speaker,
                "text": text,
                "id": text,
            }
        )
    table, report = write_rows(tmp_path / "3B.csv", rows), tmp_path / "3B.html"
    with pytest.raises(SystemExit):
        main(
            [
                "batch",
                str(table),
                f"--out={tmp_path}/out.csv",
                f"--report={report}",
            ]
        )
    for recording in tmp_path.glob("*.wav"):
        recording.unlink()

    page.goto(report.as_uri())
    assert page.title() == "3B" and fits(page)
    assert page.locator("script, img").count() == 0
    expect(page.locator("#pupils td a")).to_have_text([ATTACK, "Åse"])
    expect(page.locator("#missed tr").nth(1)).to_contain_text("2 of 2")
    expect(page.locator("#missed tr").nth(1)).to_contain_text(
        "like b in cat, cup"
    )
    expect(page.locator("#check li")).to_contain_text(["cannot spell"])
    expect(page.locator("#row-2 .prompt")).to_have_text(ATTACK)
    card = page.locator("#row-0")
    expect(card.locator(".mispronounced")).to_contain_text("cat✗")
    expect(card.locator(".timeline")).to_be_visible()
    seconds = card.locator("audio").evaluate(
        "async a => { a.muted = true; await a.play(); return a.duration }"
    )
    assert seconds == pytest.approx(2.7, abs=0.2)


def test_a_learner_records_and_sees_the_mistake(page, url):
    page.goto(url)
    page.click("#record")
    expect(page.locator("#status")).to_contain_text("First type")
    page.fill("#prompt", "We saw a cat")
    page.click("#record")
    expect(page.locator("#record")).to_contain_text("Stop")
    page.wait_for_timeout(2500)
    page.click("#record")
    expect(page.locator("#card .notes")).to_contain_text(
        "c sounded like b", timeout=30000
    )
    assert fits(page)


def test_a_learner_chooses_the_language(page, tmp_path):
    default, other = tone_scorer(english=True), tone_scorer()
    default.language, other.language = "English", "Malay"
    scorers = ScorerSet(default, ["Malay"], {"Malay": other}.__getitem__)
    (take := tmp_path / "take.wav").write_bytes(wav("saya suka"))
    with running_server(scorers, fluency_of(scorers)) as client:
        page.goto(str(client.base_url))
        page.fill("#prompt", "Saya suka")
        page.select_option("select:visible", "Malay")
        for route, text in ("score", "Completeness"), ("fluency", "A minute"):
            page.check(f"[value={route}]")
            page.set_input_files("#drop input", take)
            expect(page.locator(".scores")).to_contain_text(text, timeout=30000)
            expect(page.locator(".scores .main dd")).to_have_text("2 / 2")
        assert fits(page)


def test_a_word_and_its_score_stay_on_one_line(page, url, tmp_path):
    prompt = "we remembered everything perfectly yesterday afternoon"
    (take := tmp_path / "take.wav").write_bytes(wav(prompt))
    page.goto(url)
    page.fill("#prompt", prompt)
    page.set_input_files("#drop input", take)
    words = page.locator("#card .word > span")
    expect(words).to_have_count(6, timeout=30000)
    lines = words.evaluate_all("all => all.map(w => w.getClientRects().length)")
    assert lines == [1] * 6 and fits(page)


def test_a_file_is_dropped_or_chosen_and_a_fault_is_shown(page, scorer_folder):
    scorer = PronunciationScorer.from_pretrained(scorer_folder)
    take = SAMPLE / "audio/001.opus"
    with running_server(scorer) as client:
        page.goto(str(client.base_url))
        page.fill("#prompt", ATTACK)
        page.set_input_files("#drop input", take)
        expect(page.locator("#status")).to_contain_text("cannot spell '<'")
        page.fill("#prompt", "“we”")
        page.evaluate(
            """bytes => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([new Uint8Array(bytes)], "a"));
                document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
            }""",
            [*take.read_bytes()],
        )
        rating = scorer.score(take, "we").scores["total"]
        expect(page.locator(".scores dd")).to_have_text(rating, timeout=30000)
        assert page.title() == "Read aloud"


def test_the_api_docs_need_no_other_host(page, url):
    page.goto(f"{url}/docs")
    expect(page.get_by_text("/fluency").first).to_be_visible(timeout=30000)
