"""A checkpoint that is laid out as facebook/mms-1b-all is."""

import json
import string

import pytest
import torch
import transformers
from safetensors.torch import save_file
from tiny import speech, write_backbone

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.scorers.gop import GOPClassifier
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.multilingual import language_code
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    save_model,
)
from speechbrain_nocasa.scale import Scale

SPECIAL = ["<pad>", "<s>", "</s>", "<unk>", "|"]
LETTERS = {"eng": string.ascii_lowercase + "'", "zlm": "ukabsyé"}


@pytest.fixture(scope="module")
def mms(tmp_path_factory):
    folder = write_backbone(
        tmp_path_factory.mktemp("mms"),
        adapter_attn_dim=4,
        do_stable_layer_norm=True,
    )
    vocabularies = {
        code: {token: i for i, token in enumerate([*SPECIAL, *letters])}
        for code, letters in LETTERS.items()
    }
    (folder / "vocab.json").write_text(json.dumps(vocabularies))
    transformers.Wav2Vec2CTCTokenizer(
        folder / "vocab.json", target_lang="eng"
    ).save_pretrained(folder)
    model = transformers.Wav2Vec2ForCTC.from_pretrained(folder)
    for code, vocabulary in vocabularies.items():
        model.lm_head = torch.nn.Linear(16, len(vocabulary))
        weights = model._get_adapters()
        save_file(
            {name: torch.randn_like(own) for name, own in weights.items()},
            folder / f"adapter.{code}.safetensors",
        )
    return folder


def test_the_language_chooses_the_adapter_and_the_letters(mms):
    reference = transformers.Wav2Vec2ForCTC.from_pretrained(mms)
    reference.load_adapter("zlm")
    backbone, clip = Backbone(mms, "Malay"), torch.tensor(speech())[None]
    logits = backbone.load_model()(clip).logits
    assert logits.shape[-1] == 12
    torch.testing.assert_close(logits, reference(clip).logits)
    assert backbone.vocabulary.units == {
        letter: i for i, letter in enumerate(LETTERS["zlm"], len(SPECIAL))
    }


def test_it_is_refused_without_a_language_that_it_has(mms):
    with pytest.raises(InputError, match="has 2 languages.*--language"):
        PronunciationScorer.from_pretrained(mms)
    with pytest.raises(InputError, match="no one language 'Tamil'"):
        PronunciationScorer.from_pretrained(mms, language="Tamil")
    scorer = PronunciationScorer.from_pretrained(mms, language="ms")
    assert scorer.score((speech(), 16000), "saya suka").status != "error"


def test_an_export_keeps_its_language(mms, tmp_path):
    backbone = Backbone(mms, "zlm")
    network = GOPClassifier(CTCEncoder(backbone), 2)
    model = PronunciationModel(
        network, Intake(backbone, False, 0.5), Scale([1, 2])
    )
    save_model(model, tmp_path / "model", {})
    before = PronunciationScorer(model)
    after = PronunciationScorer.from_pretrained(tmp_path / "model")
    clip = speech(), 16000
    assert after.score(clip, "buku") == before.score(clip, "buku")
    again = Backbone(tmp_path / "model", "Malay")
    assert again.vocabulary == backbone.vocabulary
    with pytest.raises(InputError, match="no one language 'English'"):
        Backbone(tmp_path / "model", "English").load_model()


def test_a_language_is_found_by_any_name_but_never_guessed():
    codes = ["ind", "nob", "swh", "tam", "urd-script_a", "urd-script_b"]
    for name, code in {"tamil": "tam", "TA": "tam", "Swahili": "swh"}.items():
        assert language_code(name, codes, "m") == code
    for name, near in ("Malay", "ind"), ("no", "nob"), ("Urdu", "urd-script"):
        with pytest.raises(InputError, match=f"choose from {near}"):
            language_code(name, codes, "m")
