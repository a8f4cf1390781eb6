"""Writes a tiny model folder of each kind, and what it says, to tests/models.

Run it once for each new format version. The folders of older versions stay as
they are, since users' folders do.
"""

import shutil
import tempfile
from pathlib import Path

import torch
from running import run_row
from tiny import ROOT, speech

from speechbrain_nocasa import FluencyScorer, PronunciationScorer
from speechbrain_nocasa.models.fluency import load_whisper
from speechbrain_nocasa.models.folder import FORMAT_VERSION
from speechbrain_nocasa.storage.files import write_json

MODELS = ROOT / "tests/models"
SIZES = {"dnn_dim": 16, "decoder_dim": 16, "attention_dim": 8}
KINDS = {
    "gop_ctc": ("NOCASA/gop_ctc", {"d_model": 8, "d_ffn": 8}),
    "prefix": ("NOCASA/prefix", {"pooling_attention_dim": 8}),
    "e2e_r": ("NOCASA/e2e_r", {"tower_dim": 8, "comparison_dim": 8}),
    "multi_level": ("speechocean762/gop_ctc", {"head_dim": 8, "rater_dim": 4}),
    "two_head": ("speechocean762/english", {"rater_dim": 4, "arbiter_dim": 4}),
    "phones": ("Fluent/multilingual", {}),
    "adapted": ("Custom/adapt", {}),
    "recognizer": ("NBTale/ctc_attention", SIZES | {"embedding_dim": 8}),
    "whisper": ("MalayTamil/whisper", {"folds": 0}),
    "fluency": ("MalayTamil/raters", {}),
}


def outputs(folder):
    """Return numbers that depend on every part of a model."""
    take, kind = (speech(), 16000), folder.name
    if kind == "whisper":
        with torch.no_grad():
            return [float(load_whisper(folder)([speech()], [[70, 71]]))]
    if kind == "fluency":
        return [
            chance
            for rater in ("ordinal", "voice", "forest", "xgboost")
            for chance in FluencyScorer.from_pretrained(folder, rater=rater)
            .score(take, "saya suka buku")
            .probabilities.values()
        ]
    language = "Malay" if kind == "phones" else None
    scorer = PronunciationScorer.from_pretrained(folder, language=language)
    result = scorer.score(take, "takk")
    rating = result.probabilities or result.scores or {}
    units = [unit.score for word in result.words or () for unit in word.units]
    return [*rating.values(), *units]


if __name__ == "__main__":
    (version := MODELS / f"format_{FORMAT_VERSION}").mkdir(parents=True)
    for kind, (recipe, sizes) in KINDS.items():
        with tempfile.TemporaryDirectory() as run:
            run_row(recipe, run, **sizes)
            shutil.copytree(Path(run, "model"), version / kind)
    write_json(
        version / "outputs.json", {k: outputs(version / k) for k in KINDS}
    )
