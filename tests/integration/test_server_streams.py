"""The WebSocket, and how the server shares itself among its clients."""

import json
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress

import httpx2
import numpy as np
import pytest
from serving import running_server
from tones import say, tone_scorer, wav
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from speechbrain_nocasa.apps.server import gate
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.lobes.cancelling import stop_if_cancelled

SCORER = tone_scorer()
PROMPT = "we saw a cat"
PCM = (32767 * say("we saw a bat", after=3)[0]).astype("<i2")
OPENING = json.dumps({"prompt": PROMPT, "rate": 16000})


@pytest.fixture(scope="module")
def client():
    with running_server(SCORER, origins=["https://app.example"]) as client:
        yield client


def stream(client, **options):
    url = str(client.base_url.join("stream")).replace("http", "ws", 1)
    return connect(url, proxy=None, **options)


def reply(socket):
    return json.loads(socket.recv(30))


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_queue(client, length):
    return lambda: client.get("health").json()["queue"] == length


def post(client, audio, prompt=PROMPT, **options):
    form = {"files": {"audio": audio}, "data": {"prompt": prompt}}
    return client.post("score", **form, **options).json()


def test_words_come_before_the_end_and_then_the_apis_result(client):
    until(has_queue(client, 0))
    with stream(client) as socket:
        socket.send(OPENING)
        assert reply(socket) == {"status": "ready"}
        socket.send(PCM.tobytes()[:101])  # It ends inside a sample.
        socket.send(PCM.tobytes()[101:])
        words = reply(socket)["words"]
        socket.send("end")
        result = reply(socket)["result"]
    assert result == SCORER.score((PCM, 16000), PROMPT).to_dict()
    assert words == result["words"] and words[3]["verdict"] == "mispronounced"


@pytest.mark.parametrize(
    "messages, refusal",
    [
        ([b"\0\0"], "first message must be JSON"),
        (['{"prompt": "we"}'], "rate: Field required"),
        (['{"prompt": "we", "rate": 16000, "stricness": 1}'], "stricness"),
        (['{"prompt": "$5", "rate": 16000}'], "cannot spell"),
        ([OPENING, "stop"], '"end"'),
        ([OPENING, bytes(10**6 + 2)], "over the limit of 1 MB"),
    ],
    ids=range(6),
)
def test_a_bad_stream_gets_one_message(client, messages, refusal):
    until(has_queue(client, 0))
    with stream(client) as socket:
        for message in messages:
            socket.send(message)
        while (last := reply(socket))["status"] != "error":
            pass
    assert refusal in last["message"]


def test_only_our_page_and_allowed_apps_may_stream(client):
    for origin in str(client.base_url).rstrip("/"), "https://app.example":
        until(has_queue(client, 0))
        with stream(client, origin=origin) as socket:
            socket.send(OPENING)
            assert reply(socket) == {"status": "ready"}
    for origin in "https://other.example", "null", "http://127.0.0.1:1":
        with pytest.raises(InvalidStatus, match="403"):
            stream(client, origin=origin)


def test_a_stream_holds_a_place_until_it_drops_or_stalls(client, monkeypatch):
    until(has_queue(client, 0))
    with stream(client) as first:
        first.send(OPENING), reply(first)
        with stream(client) as second:
            assert "busy" in reply(second)["message"]
        assert post(client, wav(PROMPT))["status"] == "ok"
        first.close_socket()
    until(has_queue(client, 0))
    monkeypatch.setattr(gate, "SILENCE_SECONDS", 0.2)
    with stream(client) as socket:
        assert "stalled" in reply(socket)["message"]
    until(has_queue(client, 0))


@pytest.fixture
def held(monkeypatch):
    """Holds up any scoring of the prompt "wait", and notes what befalls it."""
    events, release, score = [], threading.Event(), SCORER.score

    def slow(take, prompt, *options):
        if prompt == "wait":
            events.append("began")
            try:
                while not release.wait(0.01):
                    stop_if_cancelled()
            except CancelledError:
                events.append("stopped")
                raise
        return score(take, prompt, *options)

    monkeypatch.setattr(SCORER, "score", slow)
    yield events, release
    release.set()


def passage(seconds):
    samples = np.resize(say("wait")[0].astype("f4"), round(16000 * seconds))
    return encode_audio(samples, "ogg", "libopus", 48000, 16000)


def test_a_sentence_does_not_wait_for_passages(client, held):
    (events, release), audio = held, passage(30.1)
    until(has_queue(client, 0))
    with ThreadPoolExecutor() as pool:
        long = [pool.submit(post, client, audio, "wait") for _ in range(3)]
        try:
            until(has_queue(client, 3)), until(lambda: events)
            assert post(client, wav(PROMPT), timeout=20)["status"] == "ok"
            assert events == ["began"]
        finally:
            release.set()
    assert [own.result()["status"] for own in long] == ["ok"] * 3


def test_the_work_of_clients_that_left_is_dropped(client, held):
    events, audio = held[0], passage(31)
    until(has_queue(client, 0))

    def give_up(seconds):
        with suppress(httpx2.ReadTimeout):
            post(client, audio, "wait", timeout=seconds)

    with ThreadPoolExecutor() as pool:
        pool.submit(give_up, 3)
        until(lambda: events)
        give_up(0.3)
    until(has_queue(client, 0)), until(lambda: "stopped" in events)
    assert post(client, audio, "we")["prompt"] == "we"
    assert events == ["began", "stopped"]
