"""Tiny speaker models, with the interfaces of the real ones."""

import onnx
import torch
from hyperpyyaml import load_hyperpyyaml

SPEECHBRAIN_YAML = """
compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: 20
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: False
embedding_model: !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: 20
    channels: [8, 8, 8, 8, 24]
    attention_channels: 4
    lin_neurons: 6
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: !ref <embedding_model>
    classifier: !new:torch.nn.Identity
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables:
        embedding_model: !ref <embedding_model>
"""
# Its embedding is each band's highest value.
WESPEAKER_GRAPH = """
<ir_version: 8, opset_import: ["" : 13]>
tiny (float[B, T, 80] feats) => (float[B, 80] embs) {
    embs = ReduceMax<axes = [1], keepdims = 0>(feats)
}
"""


def write_speechbrain_model(folder, seed):
    folder.mkdir()
    (folder / "hyperparams.yaml").write_text(SPEECHBRAIN_YAML)
    torch.manual_seed(seed)
    model = load_hyperpyyaml(SPEECHBRAIN_YAML)["embedding_model"]
    torch.save(model.state_dict(), folder / "embedding_model.ckpt")
    return str(folder)


def write_wespeaker_model(path):
    onnx.save(onnx.parser.parse_model(WESPEAKER_GRAPH), path)
    return str(path)
