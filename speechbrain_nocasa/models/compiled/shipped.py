"""The graph of the shipped models' backbone, which no user has to export.

It names the backbone's weights, and holds only what was fitted to them.
"""

from collections.abc import Callable, Container
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
from safetensors.torch import load_file
from torch import Tensor

from ...errors import InputError
from ...storage.files import read_json
from ...storage.fingerprints import file_fingerprint, sample_fingerprint
from ..pretrained import cache_first, naming_faults
from .layers import quantized
from .sessions import Exported, open_session

GRAPH = Path(__file__).parents[1] / "shipped" / "backbone" / "graph.onnx"
FACTS = GRAPH.with_suffix(".json")
_WEIGHTS = "model.safetensors"


def shipped_graph(source: str, identity: object) -> Callable[[], Any] | None:
    """Return what opens a backbone's session, if its graph is shipped."""
    facts = read_json(FACTS)
    if [facts["source"], facts["identity"]] != [source, repr(identity)]:
        return None

    def with_weights() -> Exported:
        weights = graph_weights(source, facts["weights"])
        if sample_fingerprint(weights.values()) != facts["fingerprint"]:
            raise InputError(
                f"{source} is not what the shipped models were trained on"
            )
        arrays = {name: own.numpy() for name, own in weights.items()}
        return Exported(GRAPH.read_bytes(), arrays)

    return partial(open_session, file_fingerprint(GRAPH), with_weights)


def graph_weights(
    source: str, names: Container[str] | None = None
) -> dict[str, Tensor]:
    """Return a hub model's tensors, with the Transformer's in integers."""
    download = partial(huggingface_hub.hf_hub_download, source, _WEIGHTS)
    with naming_faults("backbone", source):
        weights = load_file(cache_first(download))
    return {
        name: quantized(own)[0] if own.ndim == 2 and ".layers." in name else own
        for name, own in sorted(weights.items())
        if names is None or name in names
    }
