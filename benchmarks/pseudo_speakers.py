"""Measures pseudo-speakers: clustering time, and agreement with true speakers.

python benchmarks/pseudo_speakers.py speed
python benchmarks/pseudo_speakers.py purity CORPUS MODEL FEWEST MOST

CORPUS is laid out like NOCASA, with speakers.csv. MODEL is as for the recipe's
speaker_model, or the pretrained.pt in Resemblyzer's wheel.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
import torch
import torchaudio
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from speechbrain_nocasa.corpus.tables import read_table
from speechbrain_nocasa.speakers import PseudoSpeakers
from speechbrain_nocasa.speakers.clustering import cluster_speakers
from speechbrain_nocasa.speakers.embedding import load_embedder

CLIPS, SPEAKERS, WIDTH = 8000, 44, 256
DRAWS = 100


class Resemblyzer(torch.nn.Module):
    """Resemblyzer's GE2E speaker encoder, over a whole clip."""

    fingerprint = ""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(40, 256, 3)
        self.linear = torch.nn.Linear(256, 256)
        saved = torch.load(path, map_location="cpu")["model_state"]
        self.load_state_dict({name: saved[name] for name in self.state_dict()})
        self.mels = torchaudio.transforms.MelSpectrogram(
            hop_length=160, n_mels=40, norm="slaney", mel_scale="slaney"
        )

    @torch.no_grad()
    def forward(self, samples: np.ndarray) -> np.ndarray:
        states, _ = self.lstm(self.mels(torch.from_numpy(samples)).T)
        embedding = self.linear(states[-1]).relu()
        return (embedding / embedding.norm()).numpy()


def speed() -> None:
    generator = np.random.default_rng(0)
    who = generator.integers(SPEAKERS, size=CLIPS)
    voices = generator.normal(size=(SPEAKERS, WIDTH))[who]
    for spread in 1, 3, 10:
        embeddings = voices + generator.normal(0, spread, voices.shape)
        start = time.perf_counter()
        found = cluster_speakers(embeddings, 40, 45, 0.01, seed=0)
        print(
            f"noise {spread}x the voices: {time.perf_counter() - start:.1f} s, "
            f"{len(set(found))} clusters for {SPEAKERS} synthetic speakers, "
            f"adjusted Rand index {adjusted_rand_score(who, found):.2f}"
        )


def purity(corpus: Path, model: str, fewest: int, most: int) -> None:
    rows = read_table(corpus / "speakers.csv", ["File Name", "Speaker"])
    truth = {
        str(path): row.cells["Speaker"]
        for row in rows
        if (path := corpus / "train" / row.cells["File Name"]).is_file()
    }
    embedder = (Resemblyzer if model.endswith(".pt") else load_embedder)(model)
    find = PseudoSpeakers(lambda: embedder, fewest, most, 0.01, 1234, None)
    found = find(list(truth))
    print(f"{len(truth)} clips, {len(set(truth.values()))} true speakers")
    shuffled = random.Random(0).sample(found, len(found))
    for name, clusters in ("clusters", found), ("random groups", shuffled):
        counts = contingency_matrix(list(truth.values()), clusters)
        groups, generator = counts.shape[1], np.random.default_rng(0)
        leaked, trained = [], []
        for _ in range(DRAWS):
            chosen = generator.choice(groups, round(0.2 * groups), False)
            dev, whole = counts[:, chosen].sum(1), counts.sum(1)
            leaked.append(np.average(whole > dev, weights=dev))
            trained.append(np.average(1 - dev / whole, weights=dev))
        print(
            f"{groups} {name}: purity {counts.max(0).sum() / len(truth):.1%}; "
            f"{np.mean(leaked):.1%} of dev clips have their speaker in "
            f"training, with {np.mean(trained):.1%} of that speaker's clips"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("speed").set_defaults(run=speed)
    against_truth = commands.add_parser("purity")
    against_truth.set_defaults(run=purity)
    for name, kind in {
        "corpus": Path,
        "model": str,
        "fewest": int,
        "most": int,
    }.items():
        against_truth.add_argument(name, type=kind)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
