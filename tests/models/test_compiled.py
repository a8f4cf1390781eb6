"""The backbone in ONNX Runtime, against its PyTorch definition."""

import os
import sys

import pytest
import torch
from tiny import speech, write_backbone

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.scorers.multi_aspect import MultiAspectNetwork
from speechbrain_nocasa.lobes.tapped import TappedEncoder
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.compiled import cache as graphs
from speechbrain_nocasa.models.compiled import export
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    open_model,
    save_tapped,
)
from speechbrain_nocasa.text.english.reader import EnglishReader


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/speechbrain-nocasa/graphs"


def save(folder, shape="english", seed=0):
    sizes = {"conv_dim": [64] * 2 + [16] * 5, "initializer_range": 0.1}
    source = write_backbone(folder / "source", shape, seed=seed, **sizes)
    backbone = Backbone(source)
    # Like a trained one, the second convolution uses few of its dimensions.
    network = backbone.load_model()
    second = network.base_model.feature_extractor.conv_layers[1].conv.weight
    second.data = torch.tensordot(torch.randn(64, 5) / 2, second.data[:5], 1)
    backbone.save(network, source)
    scorer = MultiAspectNetwork(TappedEncoder(backbone, [1, 2], 0, 1))
    model = PronunciationModel(
        scorer, Intake(backbone, True, 0.5, "English", EnglishReader())
    )
    save_tapped(model, folder / "model", "", True, compile_backbone=True)
    return folder / "model"


@pytest.mark.parametrize("shape", ["english", "norwegian"])
def test_states_are_close_at_any_length_and_blind_to_the_batch(tmp_path, shape):
    folder = save(tmp_path, shape)
    exact, ours = (open_model(folder, e).scorer.encoder for e in (True, False))
    clips = [torch.tensor(s) for s in (speech(), speech(1)[3000:3400] / 50)]
    together = ours.frozen_part(clips)
    for states, expected in zip(
        together, exact.frozen_part(clips), strict=True
    ):
        assert 0 < (states - expected).norm() / expected.norm() < 0.1
    assert torch.equal(ours.frozen_part(clips[1:])[0], together[1])


def test_a_graph_is_rebuilt_only_if_it_is_damaged_or_stale(
    tmp_path, cache, monkeypatch
):
    built, real = [], export.export_graph

    def export_once(encoder):
        built.append(built[0] if built else real(encoder))
        return built[0]

    monkeypatch.setattr(export, "export_graph", export_once)
    folder = save(tmp_path)
    first, again = (
        PronunciationScorer.from_pretrained(folder).score(
            (speech(), 16000), "we"
        )
        for _ in range(2)
    )
    assert first == again and first.status == "ok" and len(built) == 1
    [graph] = cache.iterdir()
    damaged = bytearray(graph.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    graph.write_bytes(damaged)
    open_model(folder, exact=False)
    assert len(built) == 2
    open_model(save(tmp_path, seed=1), exact=False)
    assert len(built) == 3
    monkeypatch.setenv("XDG_CACHE_HOME", str(graph))  # Not even a folder.
    open_model(folder, exact=False)
    (folder / "backbone/model.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        open_model(folder, exact=False)


def test_without_the_exporter_a_folder_opens_exact(
    tmp_path, monkeypatch, capsys
):
    folder = save(tmp_path)
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert type(open_model(folder, False).scorer.encoder) is TappedEncoder
    assert "[compile]" in capsys.readouterr().err


def test_the_graphs_used_longest_ago_make_room(cache, monkeypatch):
    def write(path):
        path.write_bytes(bytes(10))

    monkeypatch.setattr(graphs, "_KEPT_BYTES", 30)
    for age, key in enumerate("abc", 1):
        graphs.keep_graph(key, write)
        os.utime(graphs.find_graph(key), (age, age))
    killed, running = cache / "e.part", cache / "f.part"
    killed.touch(), running.touch(), os.utime(killed, (0, 0))
    graphs.find_graph("a")
    graphs.keep_graph("d", write)
    assert sorted(path.name[0] for path in cache.iterdir()) == [*"acdf"]
