"""Writes the shipped graph, after a change to the layers or the backbone.

python -m speechbrain_nocasa.models.compiled.ship
"""

import onnx
from onnx.numpy_helper import to_array

from ...lobes.tapped import TappedEncoder
from ...storage.files import read_json, write_json
from ...storage.fingerprints import sample_fingerprint
from ..backbone import Backbone
from ..frozen_backbone import encoder_identity
from ..languages import ENGLISH_MODEL
from .export import export_graph
from .shipped import FACTS, GRAPH, graph_weights


def main() -> None:
    """Export the English model's backbone, and take its weights out again."""
    config = read_json(ENGLISH_MODEL / "model.json")
    source = config["backbone"]
    encoder = TappedEncoder(Backbone(source), **config["encoder"])
    model = onnx.load_from_string(export_graph(encoder))
    weights = graph_weights(source)
    # By their values, since transformers renames some as it loads them.
    names = {own.numpy().tobytes(): name for name, own in weights.items()}
    renamed = {}
    for tensor in model.graph.initializer:
        if name := names.get(to_array(tensor).tobytes()):
            renamed[tensor.name], tensor.name = name, name
            onnx.external_data_helper.set_external_data(tensor, name)
            tensor.ClearField("raw_data")
    for node in model.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    GRAPH.parent.mkdir(exist_ok=True)
    GRAPH.write_bytes(model.SerializeToString())
    used = sorted(renamed.values())
    facts = {
        "source": source,
        "identity": repr(encoder_identity(config)),
        "fingerprint": sample_fingerprint(weights[name] for name in used),
        "weights": used,
    }
    write_json(FACTS, facts)


if __name__ == "__main__":
    main()
