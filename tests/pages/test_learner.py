"""The learner's page, as a child uses it."""

import base64
import io
import threading
from dataclasses import replace

import av
import pytest
from playwright.sync_api import expect
from serving import running_server
from tiny import ROOT, SAMPLE
from tiny_whisper import hearing
from tones import say, tone_scorer, wav

from speechbrain_nocasa import FluencyScorer, PronunciationScorer
from speechbrain_nocasa.apps.server.run import fluency_of
from speechbrain_nocasa.audio import encode_audio, load_audio
from speechbrain_nocasa.inference.scorer_set import ScorerSet

ATTACK = "<script>document.title='run'</script><img src=x>"
# The real recorder runs, but gives `window.take` if there is one. A stream
# would have the microphone's sound, so it is refused, as a proxy might do.
DUBBING = """
const Socket = WebSocket;
window.WebSocket = class extends Socket {
  constructor(url) { super(url.replace("stream", "nowhere")); }
};
const Real = MediaRecorder;
window.MediaRecorder = class extends Real {
  set ondataavailable(listener) {
    super.ondataavailable = (event) => {
      if (!window.take) return listener(event);
      const all = Uint8Array.from(atob(take), (c) => c.charCodeAt(0));
      for (const part of [all.slice(0, 900), all.slice(900)])
        listener({ data: new Blob([part], { type: "audio/mp4" }) });
    };
  }
};
"""
VOICES = """
speechSynthesis.getVoices = () => [
  { name: "far", lang: "en-US", localService: false },
  { name: "near", lang: "en-GB", localService: true },
];
window.SpeechSynthesisUtterance = function (text) { this.text = text; };
speechSynthesis.speak = (said) => window.spoken = [said.text, said.voice.name];
"""


@pytest.fixture(scope="module")
def scorer():
    scorer = tone_scorer()
    scorer.language = "English"
    return scorer


@pytest.fixture(scope="module")
def url(scorer):
    with running_server(scorer) as client:
        yield str(client.base_url)


def safari_mp4(text):
    """Return AAC at 48 kHz in fragments, with no length at the start."""
    file = io.BytesIO()
    options = {
        "movflags": "empty_moov+default_base_moof",
        "frag_duration": "1000000",
    }
    with av.open(file, "w", "mp4", options) as output:
        stream = output.add_stream("aac", 48000, layout="mono")
        samples = say(text)[0].astype("f4")[None]
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    assert b"moof" in file.getvalue()
    return file.getvalue()


def record(page, take=None, within="#take", milliseconds=0):
    """Record by the keyboard, which must stay on the button."""
    if take:
        page.evaluate("t => window.take = t", base64.b64encode(take).decode())
    button = page.locator(f"{within} .record")
    button.press("Enter")
    expect(button).to_have_text("Stop")
    page.wait_for_timeout(milliseconds)
    page.keyboard.press("Enter")
    expect(button).to_have_text("Record")


def choose_file(page, audio):
    file = {"name": "take.wav", "mimeType": "audio/wav", "buffer": audio}
    page.set_input_files(".file input", file)


def test_the_microphone_is_scored(page, url):
    page.goto(url)
    page.fill("#prompt", "We saw a cat")
    record(page, milliseconds=2500)
    # Firefox's fake microphone can only hum.
    is_chromium = page.context.browser.browser_type.name == "chromium"
    heard = "sounded like 'b'" if is_chromium else "over the noise"
    expect(page.locator("#card")).to_contain_text(heard)


def test_words_light_up_as_they_are_read_and_nothing_is_posted(page, url):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Firefox's fake microphone can only hum")
    posted = []
    page.on("request", lambda request: posted.append(request.url))
    page.goto(url)
    page.fill("#prompt", prompt := "“We” (saw)\na cat, and then some")
    page.click("#take .record")
    expect(page.locator("#lit .mispronounced")).to_have_text("cat")
    expect(page.locator("#lit .correct")).to_have_text(["We", "saw", "a"])
    assert page.locator("#lit").text_content() == prompt
    page.click("#take .record")
    expect(page.locator("#card")).to_contain_text("sounded like 'b'")
    expect(page.locator("#lit")).to_be_hidden()
    assert not [address for address in posted if address.endswith("/score")]


def test_read_hear_try_the_word_and_see_it_get_better(page, url, played):
    page.add_init_script(DUBBING + VOICES)
    page.goto(url)
    page.fill("#prompt", "We saw a cat")
    record(page, safari_mp4("we saw a bat"))
    expect(page.locator("#card .prompt mark")).to_have_text("c")
    word = page.locator("#card .mispronounced")
    word.click()
    start, end = played(page.locator("#card"))
    assert start == pytest.approx(1.35, abs=0.15) and end < 2.1

    page.get_by_role("button", name="Try it: cat").click()
    page.click("#hear-voice")
    assert page.evaluate("spoken") == ["cat", "near"]
    for said, remark in ("bat", "The same"), ("cat", "Better! You got it"):
        record(page, wav(said), "#word-take")
        expect(page.locator("#word-take .status")).to_contain_text(remark)
    expect(page.locator("#tries li").last).to_have_text("Try 2: 10, good")
    page.keyboard.press("Escape")
    expect(page.locator("#card .badge")).to_have_text("Now: 10, good")

    page.click("#card .play")
    page.click("#take .record")
    expect(page.locator("#take .record")).to_have_text("Stop")
    assert page.locator("#card audio").evaluate("a => a.paused && !a.ended")
    page.evaluate(
        "t => take = t", base64.b64encode(wav("we saw a cat")).decode()
    )
    page.keyboard.press("Enter")
    expect(page.locator("#take .status")).to_have_text(
        "Last time: 3 of 4. This time: 4 of 4."
    )


def test_a_drill_between_like_words(page, url):
    page.goto(url)
    page.get_by_text("Like words").click()
    status = page.locator("#take .status")
    page.fill("#texts", "bat, Bat")
    page.click("#take .record")
    expect(status).to_contain_text("sound the same")
    page.fill("#texts", "bat, cat")
    for said, remark in ("cat", "Not yet. 0 of 1"), ("bat", "Right! 1 of 2"):
        choose_file(page, wav(said))
        expect(status).to_contain_text(remark)
        expect(page.locator("#card b")).to_have_text(said)
    expect(page.locator("#targets [value=cat]")).to_be_checked()


def test_the_text_is_checked_first_and_read_whole(page, url):
    page.goto(url)
    status, button = (
        page.locator("#take .status"),
        page.locator("#take .record"),
    )
    for prompt, message in ("", "First type"), (ATTACK, "cannot spell '<'"):
        page.fill("#prompt", prompt)
        button.click()
        expect(status).to_contain_text(message)
        expect(button).to_have_text("Record")
    assert page.title() == "Read aloud"
    page.fill("#prompt", "We saw a cat on the wall.\n" * 60)
    button.click()
    expect(button).to_have_text("Stop")
    prompt = page.locator("#prompt")
    assert prompt.evaluate("box => box.scrollHeight <= box.clientHeight")
    page.evaluate("scrollTo(0, 300)")
    expect(button).to_be_in_viewport()


def test_a_take_outlives_a_fault_and_a_hang(page, url, scorer, monkeypatch):
    score, release = scorer.score, threading.Event()
    monkeypatch.setattr(
        scorer, "score", lambda *a, **k: release.wait(30) and score(*a, **k)
    )
    page.goto(url)
    status = page.locator("#take .status")
    choose_file(page, wav("we go"))
    expect(status).to_contain_text("First type what you will read. Your record")
    page.fill("#prompt", "we go")
    page.get_by_role("button", name="Send it again").press("Enter")
    expect(status).to_have_text("Listening…")
    page.keyboard.press("Enter")
    expect(status).to_have_text("Cancelled. Your recording is kept.")
    page.keyboard.press("Enter")
    expect(status).to_have_text("Listening…")
    # A later file wins, even in a format that no browser plays.
    aiff = encode_audio(load_audio(wav("we no")), "aiff", "pcm_s16be")
    page.evaluate(
        """bytes => {
            const event = new Event("drop");
            const file = new File([new Uint8Array(bytes)], "a");
            event.dataTransfer = { files: [file] };
            document.dispatchEvent(event);
        }""",
        [*aiff],
    )
    release.set()
    expect(page.locator("#card .note")).to_contain_text("sounded like 'n'")
    expect(page.locator("#take .resend")).to_be_hidden()
    page.click("#card .play")
    expect(page.locator("#card .playing")).to_be_visible()


def test_a_language_is_chosen_and_the_take_is_sent_again(page):
    default, other = tone_scorer(english=True), tone_scorer()
    default.language, other.language = "English", "Malay"
    default._language_is_assumed = True
    scorers = ScorerSet(default, ["Malay"], {"Malay": other}.__getitem__)
    with running_server(scorers, fluency_of(scorers)) as client:
        page.goto(str(client.base_url))
        page.fill("#prompt", "Saya suka buku")
        choose_file(page, wav("saya suka buku"))
        expect(page.locator("#take .status")).to_have_text(
            'The text is not English. Choose its language, or tick "Made-up '
            'words". Your recording is kept.'
        )
        expect(page.get_by_label("Made-up words")).to_be_visible()
        page.select_option("[name=language]", "Malay")
        page.click("#take .resend")
        expect(page.locator("#card .main dd")).to_have_text("3 of 3")
        page.select_option("[name=route]", "fluency")
        choose_file(page, wav("saya suka baku"))
        expect(page.locator("#card .main dd")).to_have_text("2 of 3")
        expect(page.locator("#card summary")).to_have_text("The measures")


def test_trained_models_rate_a_reading_and_a_free_answer(page, scorer_folder):
    scorer = PronunciationScorer.from_pretrained(scorer_folder)
    fluency = FluencyScorer.from_pretrained(
        ROOT / "tests/models/format_2/fluency"
    )
    take = (SAMPLE / "audio/001.opus").read_bytes()
    with running_server(scorer, fluency) as client, hearing("saya suka nasi"):
        page.goto(str(client.base_url))
        page.fill("#prompt", "“we”")
        choose_file(page, take)
        rating = scorer.score(take, "we").scores["total"]
        expect(page.locator("#card .main dd")).to_have_text(rating)
        page.get_by_text("Speak freely").click()
        choose_file(page, take)
        expect(page.locator("#card .prompt")).to_have_text("saya suka nasi")
        level = fluency.score(take).level
        expect(page.locator("#card .main dd")).to_have_text(level)


def test_a_free_answer_is_marked_in_its_transcript(page, monkeypatch):
    scorer = tone_scorer()
    heard = replace(
        scorer.score(wav("we saw a bat"), "We saw a cat."),
        prompt=None,
        transcript="We saw a cat.",
    )
    scorer.rates_free_answers = True
    monkeypatch.setattr(
        scorer, "score", lambda _, prompt, *rest: prompt is None and heard
    )
    with running_server(scorer) as client:
        page.goto(str(client.base_url))
        page.fill("#prompt", "Another text")
        page.get_by_text("Speak freely").click()
        choose_file(page, wav("we saw a bat"))
        expect(page.locator("#card .mispronounced > span")).to_have_text("cat")
        expect(page.locator("#card")).to_contain_text("the model's guess")


def test_an_app_on_an_allowed_origin_reads_replies(page, url, scorer):
    page.goto(f"{url}/docs")
    expect(page.get_by_text("/fluency").first).to_be_visible()
    call = """async url => {
        const body = new FormData();
        body.append("prompt", "we");
        const reply = await fetch(`${url}/check`, { method: "POST", body });
        return (await reply.json()).status;
    }"""
    with running_server(scorer, origins=[url]) as client:
        assert page.evaluate(call, str(client.base_url)) == "ok"
