"""The package inside other people's programs, containers and locales."""

import io
import os
import subprocess
import sys

import pytest
from tiny import ROOT, SAMPLE, SAMPLE_ROWS

from speechbrain_nocasa.apps import cli
from speechbrain_nocasa.text.phonemes import epitran_for

HOST = """
import multiprocessing, os, sys
def check_telemetry(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(check_telemetry)
before = dict(os.environ)
import speechbrain_nocasa
assert os.environ == before
import torch
before = dict(os.environ)
from speechbrain_nocasa import PronunciationScorer
assert os.environ == before

torch.set_num_threads(2)
scorer = PronunciationScorer.from_pretrained(sys.argv[1])
def score(prompt):
    return scorer.score(sys.argv[2], prompt).confidence
own = score("we")
assert "ORT_DISABLE_TELEMETRY" not in os.environ
with multiprocessing.get_context("fork").Pool(1) as pool:
    [forked] = pool.map_async(score, ["we"]).get(timeout=90)
assert abs(forked - own) < 1e-3
print("done")
"""
READ_ONLY = """
from speechbrain_nocasa.feedback import search
from speechbrain_nocasa.lobes import alignment
from speechbrain_nocasa.lobes.gop.compiling import Kernel
print(Kernel(lambda x: x + 1)(1))
"""


def run(script, *arguments, **variables):
    unset = "ORT_", "ONEDNN_", "LRU_", "NUMBA_CACHE_DIR"
    kept = {k: v for k, v in os.environ.items() if not k.startswith(unset)}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env=kept | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_host_keeps_its_environment_and_can_fork_after_scoring():
    model = ROOT / "tests/models/format_1/gop_ctc"
    assert run(HOST, model, SAMPLE / SAMPLE_ROWS[0]["audio"]) == "done\n"


def test_kernels_compile_with_no_place_to_keep_them():
    # With no NUMBA_CACHE_DIR, this leaves numba as a read-only install does.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert run(READ_ONLY, **nowhere) == "2\n"


def test_tamil_is_converted_in_a_windows_locale(monkeypatch):
    monkeypatch.setattr(io, "text_encoding", lambda name, *_: name or "cp1252")
    assert epitran_for.__wrapped__("tam-Taml").transliterate("பால்") == "paːl"


def test_tamil_is_printed_into_a_windows_pipe(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(cli.corpora, "_table", lambda args: print("பால்", end=""))
    cli.main(["table", "runs"])
    assert pipe.buffer.getvalue().decode() == "பால்"
