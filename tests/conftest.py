import os
import sys

import pytest
import torch
from hypothesis import settings
from mock_llm import serving
from speechbrain.utils.importutils import LazyModule
from tiny import SHAPES, random_model, write_backbone
from tiny_whisper import write_whisper

from speechbrain_nocasa.models.pronunciation import save_model

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

# Hypothesis looks into every module, which would make SpeechBrain's redirects
# from old names import packages that are not installed.
for name, module in list(sys.modules.items()):
    if issubclass(type(module), LazyModule):
        del sys.modules[name]

settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA GPU")


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """The folder of a tiny backbone of each shape."""
    root = tmp_path_factory.mktemp("backbones")
    return {shape: write_backbone(root / shape, shape) for shape in SHAPES}


@pytest.fixture(scope="session")
def whisper_folder(tmp_path_factory):
    return write_whisper(tmp_path_factory.mktemp("whisper"))


@pytest.fixture(scope="session")
def scorer_folder(backbones, tmp_path_factory):
    """A random GOP model over the levels low, fair and high."""
    folder = tmp_path_factory.mktemp("export") / "model"
    save_model(random_model(backbones["english"]), folder, {})
    return folder


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    """A mock LLM, which the environment points to."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # For the replies.
    with serving(monkeypatch) as server:
        yield server
