"""Tiny random backbones, and the bundled sample as a source of speech."""

import csv
import json
import string
from pathlib import Path

import torch
import transformers

from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.recognizer import Recognizer
from speechbrain_nocasa.lobes.scorers.gop import GOPClassifier
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.new_alphabet import NewAlphabetBackbone
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    save_recognizer,
)
from speechbrain_nocasa.scale import Scale
from speechbrain_nocasa.text.alphabet import Alphabet

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "recipes/Custom/scoring/sample"
with (SAMPLE / "table.csv").open() as file:
    SAMPLE_ROWS = list(csv.DictReader(file))

# The shapes of facebook/wav2vec2-base-960h and of NbAiLab's models.
SHAPES = {
    "english": {
        "tokens": [
            "<pad>",
            "<s>",
            "</s>",
            "<unk>",
            *"|'",
            *string.ascii_uppercase,
        ],
        "special": {},
        "config": {"vocab_size": 32, "pad_token_id": 0},
    },
    "norwegian": {
        "tokens": ["|", *string.ascii_lowercase, *"åæø", "[UNK]", "[PAD]"],
        "special": {"pad_token": "[PAD]", "unk_token": "[UNK]"},
        "config": {
            "vocab_size": 34,
            "pad_token_id": 31,
            "feat_extract_norm": "layer",
            "do_stable_layer_norm": True,
            "conv_bias": True,
        },
    },
}
DECODER = {
    "dnn_layers": 2,
    "dnn_dim": 16,
    "embedding_dim": 8,
    "hidden_dim": 16,
    "attention_dim": 8,
    "attention_channels": 2,
    "attention_kernel": 5,
    "dropout": 0.0,
}


def write_backbone(
    folder, shape="english", model_type="wav2vec2", seed=0, **config
):
    folder.mkdir(parents=True, exist_ok=True)
    tokens, special, shape_config = SHAPES[shape].values()
    vocabulary = folder / "vocab.json"
    vocabulary.write_text(json.dumps({t: i for i, t in enumerate(tokens)}))
    transformers.Wav2Vec2CTCTokenizer(vocabulary, **special).save_pretrained(
        folder
    )
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "intermediate_size": 32,
        "conv_dim": [8] * 7,
        "conv_kernel": [10, 3, 3, 3, 3, 2, 2],
        "conv_stride": [5, 2, 2, 2, 2, 2, 2],
        "num_conv_pos_embeddings": 4,
        "num_conv_pos_embedding_groups": 2,
        # Large enough that leaked padding would show.
        "initializer_range": 0.3,
    }
    torch.manual_seed(seed)
    transformers.AutoModelForCTC.from_config(
        transformers.AutoConfig.for_model(
            model_type, **sizes | shape_config | config
        )
    ).save_pretrained(folder)
    return folder


def random_model(source, speech_threshold=0.5):
    backbone = Backbone(source)
    torch.manual_seed(0)
    scorer = GOPClassifier(CTCEncoder(backbone), 3, pool_states=True)
    torch.nn.init.normal_(scorer.summary.states[-1].weight)
    intake = Intake(backbone, False, speech_threshold)
    return PronunciationModel(scorer, intake, Scale(["low", "fair", "high"]))


def random_recognizer(backbone, transcripts):
    torch.manual_seed(0)
    alphabet = Alphabet(transcripts, "letters")
    encoder = CTCEncoder(NewAlphabetBackbone(backbone, alphabet))
    torch.nn.init.normal_(encoder.model.lm_head.weight)
    return Recognizer(encoder, **DECODER).eval()


def write_recognizer(folder, backbone, transcripts):
    save_recognizer(random_recognizer(backbone, transcripts), folder, {})
    return folder


def speech(index=0):
    return load_audio(SAMPLE / SAMPLE_ROWS[index]["audio"])


def noise(*seconds):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(round(16000 * s), generator=generator) for s in seconds]
