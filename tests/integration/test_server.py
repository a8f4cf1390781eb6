import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import numpy as np
import pytest
from serving import running_server
from tiny import SAMPLE, speech
from tiny_whisper import hearing
from tones import tone_scorer, wav

from speechbrain_nocasa import FluencyScorer, InputError, PronunciationScorer
from speechbrain_nocasa.apps.server.origins import as_origin
from speechbrain_nocasa.audio import encode_audio

SCORER = tone_scorer()
TAKE = (SAMPLE / "audio/001.opus").read_bytes()


def post(client, audio, route="/score", **fields):
    return client.post(route, files={"audio": ("take.wav", audio)}, data=fields)


@pytest.fixture(scope="module")
def client():
    with running_server(SCORER, upload=3 * 10**6) as client:
        yield client


def test_score_gives_the_apis_result_with_the_prompt_as_typed(client):
    prompt, audio = "“script Bla\u030a” {cat}!", wav("script blå bat")
    reply = post(
        client, audio, prompt=prompt, pronunciations="||k a t", strictness="1"
    )
    expected = SCORER.score(audio, prompt, [None, None, "k a t"], 1.0)
    assert reply.json() == expected.to_dict()
    assert reply.json()["prompt"] == prompt


def test_the_unread_end_of_a_timed_reading_is_no_skip(client):
    fields = {"prompt": "we planted green beans behind the old house"}
    audio = wav("we planted green beans behind")
    for timed, verdict in ("false", "skipped"), ("true", "unrecorded"):
        reply = post(client, audio, timed=timed, **fields).json()
        assert reply["words"][-1]["verdict"] == verdict


def test_fluency_gives_the_apis_result(whisper_folder):
    scorer = FluencyScorer.from_whisper(whisper_folder)
    takes = [
        encode_audio(speech(), "webm", "libopus", 48000),
        encode_audio(speech(), "ipod", "aac", 44100),
        encode_audio(speech(), "wav", "pcm_s16le", 8000),
    ]
    with running_server(None, scorer) as client, hearing("we saw"):
        for take, prompt in zip(
            takes, ["we saw three", None, "we"], strict=True
        ):
            reply = post(client, take, "/fluency", prompt=prompt or "")
            assert reply.json() == scorer.score(take, prompt).to_dict()
            assert reply.json()["status"] == "ok"
        assert post(client, TAKE, prompt="we").status_code == 404


@pytest.mark.parametrize(
    "audio, fields, message",
    [
        (b"junk", {"prompt": "we"}, "not audio"),
        (b"", {"prompt": "we"}, "not audio"),
        (TAKE, {}, "free answers"),
        (TAKE, {"prompt": "It costs $5"}, "cannot spell '$', '5'"),
        (TAKE, {"prompt": "we", "strictness": "7"}, "strictness"),
        (TAKE, {"prompt": "we", "strictness": "very"}, "strictness"),
    ],
    ids=range(6),
)
def test_bad_input_is_a_422_with_a_message(client, audio, fields, message):
    reply = post(client, audio, **fields)
    assert reply.status_code == 422 and message in reply.json()["message"]


def test_a_path_is_not_a_recording(client):
    fields = {"audio": str(SAMPLE / "audio/001.opus"), "prompt": "we"}
    for reply in (
        client.post("/score", data=fields),
        client.post("/score", json=fields),
    ):
        assert reply.status_code == 422
        assert "uploaded file" in reply.json()["message"]


def test_oversized_and_overlong_uploads_are_refused(client):
    assert post(client, bytes(4 * 10**6), prompt="we").status_code == 413
    start = b"--x\r\nContent-Disposition: form-data; name=a; filename=a\r\n\r\n"
    unannounced = client.post(
        "/score",
        content=iter([start, *[bytes(10**5)] * 40]),
        headers={"Content-Type": "multipart/form-data; boundary=x"},
    )
    assert unannounced.status_code == 413
    long = encode_audio(np.zeros(601 * 16000, "f4"), "flac", "flac")
    assert "limit of 600 s" in post(client, long, prompt="we").json()["message"]
    assert client.get("/health").json()["queue"] == 0


def test_a_large_upload_never_reaches_the_disk(client, monkeypatch):
    monkeypatch.delattr(tempfile.SpooledTemporaryFile, "rollover")
    audio = wav("we" + ". we" * 50)
    assert len(audio) > 2**20
    assert post(client, audio, prompt="we " * 51).json()["status"] == "ok"


def test_a_full_queue_is_a_503_and_health_answers_meanwhile(monkeypatch):
    scorer, release = tone_scorer(), threading.Event()
    score = scorer.score
    monkeypatch.setattr(
        scorer, "score", lambda *a, **k: release.wait(30) and score(*a, **k)
    )
    with (
        running_server(scorer, queue=2) as client,
        ThreadPoolExecutor() as pool,
    ):
        held = [
            pool.submit(post, client, wav(w), prompt=w) for w in ("we", "go")
        ]
        while client.get("/health").json()["queue"] < 2:
            assert not any(request.done() for request in held)
            time.sleep(0.01)
        refused = post(client, wav("we"), prompt="we")
        release.set()
        assert (refused.status_code, refused.headers["Retry-After"]) == (
            503,
            "1",
        )
        assert [r.result().json()["prompt"] for r in held] == ["we", "go"]


def test_a_text_is_checked_as_its_route_would(client):
    for fields, message in (
        ({"prompt": "we"}, None),
        ({"prompt": "$5", "pronunciations": "f a j v"}, None),
        ({"route": "choose", "texts": ["bat", "cat"]}, None),
        ({"prompt": "It costs $5"}, "cannot spell"),
        ({"route": "choose", "texts": ["bat", "BAT"]}, "sound the same"),
        ({"route": "choose"}, "2 to 32"),
        ({}, "no free answers"),
        ({"route": "fluency", "prompt": "we"}, "no fluency model"),
    ):
        reply = client.post("/check", data=fields).json()
        assert reply["status"] == ("error" if message else "ok")
        assert (message or "") in reply.get("message", "")


def test_every_reply_fits_the_schema(whisper_folder):
    fluency = FluencyScorer.from_whisper(whisper_folder)
    english = wav("we saw. a bat")
    with running_server(SCORER, fluency) as client, hearing("we saw"):
        schema = client.get("/openapi.json").json()
        replies = [
            post(client, english, prompt="we saw a big cat"),
            post(client, wav("we"), prompt="we saw it " * 30),
            post(client, b"junk", prompt="we"),
            post(client, bytes(2 * 10**6), prompt="we"),
            post(client, wav("bat"), "/choose", texts=["bat", "cat"]),
            post(client, wav("we"), "/choose", texts=["bat", "cat"]),
            post(client, TAKE, "/fluency", prompt="we see it"),
            post(client, TAKE, "/fluency"),
            client.post("/check", data={"route": "fluency", "prompt": "we"}),
            client.get("/health"),
        ]
    assert {reply.url.path for reply in replies} == {*schema["paths"]}
    types = schema["components"]["schemas"]
    for own in types.values():
        own["additionalProperties"] = False
    for reply in replies:
        [route] = schema["paths"][reply.url.path].values()
        content = route["responses"][str(reply.status_code)]["content"]
        jsonschema.validate(
            reply.json(),
            content["application/json"]["schema"]
            | {"components": {"schemas": types}},
        )
    # With no example, the docs make up keys such as "additionalProp1".
    fields = [f for own in types.values() for f in own["properties"].values()]
    maps = [field for field in fields if "additionalProperties" in str(field)]
    assert maps
    for field in maps:
        jsonschema.validate(field["examples"][0], field)


def test_only_allowed_origins_can_read_replies_and_refusals(client):
    allowed = "Access-Control-Allow-Origin"
    app = {"Origin": "https://app.example"}
    assert allowed not in client.get("/health", headers=app).headers
    with running_server(SCORER, upload=9, origins=[app["Origin"]]) as shared:
        refused = shared.post("/score", content=bytes(10), headers=app)
        asking = app | {"Access-Control-Request-Method": "POST"}
        for reply in refused, shared.options("/score", headers=asking):
            assert reply.headers[allowed] == app["Origin"]
        other = shared.get("/health", headers={"Origin": "https://b.example"})
    assert refused.status_code == 413 and allowed not in other.headers


@pytest.mark.parametrize(
    "url",
    [
        "app.example",
        "localhost:3000",
        "https://a.example/app",
        "http://a:b",
        "",
    ],
)
def test_an_origin_that_no_browser_would_send_is_refused(url):
    with pytest.raises(InputError, match="--allow-origin takes"):
        as_origin(url)


def test_the_command_serves_on_loopback_without_noise(scorer_folder):
    script = "from speechbrain_nocasa.apps.cli import main; main()"
    flags = ["serve", "--model", scorer_folder, "--port", "0"]
    flags += ["--allow-origin", "http://localhost:3000/"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *flags],
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            line = process.stderr.readline()
            url = re.match(r"Serving on (http://127\.0\.0\.1:\d+)", line)[1]
            with httpx2.Client(
                base_url=url, timeout=60, trust_env=False
            ) as client:
                served = post(client, TAKE, prompt="we").json()
                origin = {"Origin": "http://localhost:3000"}
                shared = client.get("/health", headers=origin).headers
                rebound = client.get(
                    "/health", headers={"Host": "class.example"}
                )
        finally:
            process.terminate()
        assert process.stderr.read() == ""
    expected = PronunciationScorer.from_pretrained(scorer_folder).score(
        TAKE, "we"
    )
    assert served["probabilities"] == pytest.approx(
        expected.probabilities, abs=1e-4
    )
    assert rebound.status_code == 400
    assert shared["Access-Control-Allow-Origin"] == origin["Origin"]
