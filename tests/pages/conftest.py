"""Each test of a page runs in Chromium and in Firefox, where they are found."""

import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright
from tones import wav

PHONE = {"width": 360, "height": 740}
_LOCAL = "http://127.0.0.1:", "file:", "data:", "about:"
_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser"),
    "firefox": ("firefox-esr",),
}

expect.set_options(timeout=20000)


@pytest.fixture(scope="module", params=_PROGRAMS)
def browser(request, tmp_path_factory):
    program = next(
        filter(None, map(shutil.which, _PROGRAMS[request.param])), ""
    )
    if not program:
        pytest.skip(f"no {request.param} was found")
    microphone = tmp_path_factory.mktemp("microphone") / "take.wav"
    microphone.write_bytes(wav("we saw a bat"))
    with sync_playwright() as playwright:
        if request.param == "firefox":
            yield launch_firefox(playwright, program)
            return
        flags = [
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone}%noloop",
        ]
        yield playwright.chromium.launch(executable_path=program, args=flags)


def launch_firefox(playwright, program):
    preferences = {
        "media.navigator.streams.fake": True,
        "media.navigator.permission.disabled": True,
        # Only a silent player keeps time with no sound card.
        "media.default_volume": "0.0",
    }
    try:
        browser = playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program,
            firefox_user_prefs=preferences,
        )
        browser.new_context().close()
    except Error as error:
        pytest.skip(f"this Playwright cannot drive this Firefox: {error}")
    return browser


@pytest.fixture
def page(browser):
    """A phone's page, which must fit, run cleanly and ask no other host."""
    page, faults, asked = browser.new_page(viewport=PHONE), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.set_default_timeout(20000)
    yield page
    overflow = page.evaluate(
        "document.documentElement.scrollWidth - innerWidth"
    )
    page.close()
    assert faults == [] and overflow <= 0
    assert [url for url in asked if not url.startswith(_LOCAL)] == []


@pytest.fixture
def played(page):
    """Waits for a card's playback to stop, and gives its start and end."""
    page.add_init_script(
        """document.addEventListener(
            "playing", ({ target }) => target.from = target.currentTime, true
        )"""
    )

    def stretch(card):
        return card.locator("audio").evaluate(
            """async audio => {
                while (!(audio.paused && "from" in audio))
                    await new Promise(resolve => setTimeout(resolve, 20));
                return [audio.from, audio.currentTime];
            }"""
        )

    return stretch
