import sys

import pytest
import torch
from hypothesis import settings
from speechbrain.utils.importutils import LazyModule
from tiny import SHAPES, write_backbone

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
