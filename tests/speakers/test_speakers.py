import numpy as np
import pytest
import soundfile
import torch
import torchaudio
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from speaker_models import write_speechbrain_model, write_wespeaker_model
from tiny import speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.speakers import PseudoSpeakers, clustering
from speechbrain_nocasa.speakers.embedding import load_embedder


def planted(speakers, clips, spread, seed=0):
    generator = np.random.default_rng(seed)
    who = generator.permutation(np.arange(clips) % speakers)
    voices = generator.normal(size=(speakers, 64))
    # An offset that all share, which hides the voices until it is centred.
    return who, voices[who] + generator.normal(0, spread, (clips, 64)) + 20


@pytest.mark.parametrize("speakers", [40, 43, 45])
@pytest.mark.parametrize("spread", [0.3, 1.1], ids=["apart", "touching"])
def test_planted_speakers_are_found_anywhere_in_the_range(speakers, spread):
    who, embeddings = planted(speakers, 1400, spread)
    found = clustering.cluster_speakers(embeddings, 40, 45, 0.01, seed=0)
    assert len(set(found)) == speakers
    assert adjusted_rand_score(who, found) > 0.97


def test_a_seed_fixes_the_clusters():
    _, embeddings = planted(8, 300, spread=5)
    first, second = (
        clustering.cluster_speakers(embeddings, 4, 12, 0.01, 7) for _ in "12"
    )
    assert first.tolist() == second.tolist()


@settings(max_examples=8)
@given(st.integers(2, 9), st.floats(0.2, 3), st.sampled_from([0, 1000]))
def test_the_modes_are_those_of_a_dense_laplacian(
    speakers, spread, dense_up_to
):
    _, embeddings = planted(speakers, 300, spread)
    centred = embeddings - embeddings.mean(0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    cosines = unit @ unit.T
    kept = cosines.clip(0) * (cosines >= np.sort(cosines)[:, [-15]])
    links = (kept + kept.T) / 2
    laplacian = np.diag(links.sum(1)) - links

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clustering, "_DENSE_UP_TO", dense_up_to)
        graph = clustering.affinity(embeddings, 0.05)
        values, vectors = clustering.smoothest_modes(graph, 12, seed=0)
    assert values == pytest.approx(np.linalg.eigvalsh(laplacian)[:12], abs=1e-6)
    assert laplacian @ vectors == pytest.approx(vectors * values, abs=1e-5)
    assert vectors.T @ vectors == pytest.approx(np.eye(12), abs=1e-6)


def test_wespeaker_gets_kaldi_features_less_their_mean(tmp_path):
    samples = speech()
    features = torchaudio.compliance.kaldi.fbank(
        torch.from_numpy(samples)[None] * 32768,
        num_mel_bins=80,
        frame_length=25,
        frame_shift=10,
        window_type="hamming",
    )
    embedder = load_embedder(write_wespeaker_model(tmp_path / "model.onnx"))
    expected = (features - features.mean(0)).amax(0)
    assert embedder(samples) == pytest.approx(expected.numpy(), abs=1e-4)


class Recorder:
    fingerprint = "a"

    def __init__(self):
        self.heard = []

    def __call__(self, samples):
        self.heard.append(samples)
        return samples[:4]


def test_loudness_and_silence_do_not_reach_the_model(tmp_path):
    paths = [tmp_path / "loud.wav", tmp_path / "quiet.wav"]
    soundfile.write(paths[0], speech(), 16000)
    soundfile.write(paths[1], np.pad(speech(), 48000) / 30, 16000, "FLOAT")
    model = Recorder()
    PseudoSpeakers(lambda: model, 2, 3, 0.01, 0, None).embed(paths)
    loud, quiet = model.heard
    assert quiet.std() == pytest.approx(loud.std())
    assert len(quiet) == pytest.approx(len(loud), abs=4000)


def test_embeddings_are_cached_until_a_recording_or_the_model_changes(tmp_path):
    path, model = tmp_path / "a.wav", Recorder()
    speakers = PseudoSpeakers(lambda: model, 2, 3, 0.01, 0, tmp_path / "cache")
    soundfile.write(path, speech(), 16000)
    assert speakers.embed([path]).tolist() == speakers.embed([path]).tolist()
    assert len(model.heard) == 1
    soundfile.write(path, speech(1), 16000)
    speakers.embed([path])
    model.fingerprint = "b"
    speakers.embed([path])
    assert len(model.heard) == 3


def test_each_speechbrain_model_loads_its_own_weights(tmp_path):
    first, second, again = (
        load_embedder(write_speechbrain_model(tmp_path / str(n), seed))
        for n, seed in enumerate([0, 1, 0])
    )
    assert first.fingerprint == again.fingerprint != second.fingerprint
    assert first(speech()).shape == (6,)
    assert np.allclose(first(speech()), again(speech()))
    assert not np.allclose(first(speech()), second(speech()))


def test_a_bad_model_is_an_error_that_names_the_ways_out(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    for source in "text.onnx", "missing.onnx", ".":
        with pytest.raises(InputError, match="--dev_share 0"):
            load_embedder(str(tmp_path / source))
