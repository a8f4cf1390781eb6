"""The prefix-tuned scorer and E2E-R, before and after export."""

import pytest
import torch
from tiny import SHAPES, noise, speech, write_backbone, write_recognizer

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.brains.new_scorers import prefix_scorer, siamese_scorer
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.prefix import accept_prefixes
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.pronunciation import (
    PronunciationModel,
    load_recognizer,
    open_model,
    save_model,
)
from speechbrain_nocasa.scale import Scale

WORDS = ["cat", "at", "attack"]


def with_prefixes(source, **options):
    torch.manual_seed(0)
    scorer = prefix_scorer(CTCEncoder(Backbone(source), **options), 3, WORDS)
    torch.nn.init.normal_(scorer.prefixes)
    return scorer.eval()


def export(scorer, folder):
    intake = Intake(scorer.encoder.backbone, False, 0.5)
    save_model(PronunciationModel(scorer, intake, Scale([1, 2, 3])), folder, {})
    return folder


def logits(scorer, clips, words):
    encode = scorer.encoder.backbone.vocabulary.encode
    prompts = [torch.tensor(encode(word)) for word in words]
    return scorer(scorer.encoder.frozen_part(clips), prompts).logits


@pytest.fixture(params=["prefix", "prefix above a frozen layer", "e2e_r"])
def make_scorer(request, tmp_path):
    def make(source):
        if request.param == "e2e_r":
            folder = write_recognizer(tmp_path / "asr", source, WORDS)
            encoder = CTCEncoder(Backbone(folder))
            return siamese_scorer(encoder, 3, tower_dim=8).eval()
        return with_prefixes(source, frozen_layers="frozen" in request.param)

    return make


@pytest.mark.parametrize("shape", SHAPES)
def test_the_prompt_matters_and_padding_does_not_also_after_export(
    backbones, shape, make_scorer, tmp_path
):
    trained = make_scorer(backbones[shape])
    loaded = open_model(export(trained, tmp_path / "model")).scorer
    # The first two are close enough in length to be padded together.
    clips = noise(0.6, 0.68, 8)
    for scorer in trained, loaded:
        together = logits(scorer, clips, WORDS)
        alone = [
            logits(scorer, [c], [w]) for c, w in zip(clips, WORDS, strict=True)
        ]
        torch.testing.assert_close(
            together, torch.cat(alone), atol=1e-4, rtol=0
        )
        other_word = logits(scorer, clips[:1], WORDS[2:])
        assert (other_word - alone[0]).abs().max() > 1e-2
    torch.testing.assert_close(together, logits(trained, clips, WORDS))


@pytest.mark.parametrize(
    "model_type",
    ["wav2vec2", "hubert", "data2vec-audio", "unispeech", "unispeech-sat"],
)
def test_a_prefix_is_extra_frames_whose_outputs_are_dropped(
    tmp_path, model_type
):
    source = write_backbone(
        tmp_path, model_type=model_type, num_hidden_layers=2
    )
    encoder = CTCEncoder(Backbone(source), frozen_layers=1).eval()
    layer = encoder.model.base_model.encoder.layers[1]
    [states] = encoder.frozen_part(noise(0.5))
    extra = torch.randn(2, encoder.width)
    expected = layer(torch.cat([extra, states])[None])[:, 2:]

    accept_prefixes(encoder)
    attention = layer.attention
    prefix = torch.stack([attention.k_proj(extra), attention.v_proj(extra)])
    torch.testing.assert_close(
        encoder([states], [prefix[None]]).states, expected
    )


@pytest.mark.parametrize("checkpointing", [False, True])
def test_only_the_spoken_word_learns_and_in_every_layer(
    backbones, checkpointing
):
    scorer = with_prefixes(
        backbones["norwegian"], gradient_checkpointing=checkpointing
    ).train()
    # The paper's formula: length x layers x width x 2.
    assert scorer.prefixes[0].numel() == 2 * 3 * 16 * 2
    logits(scorer, noise(0.5, 0.6), ["CAT!", "cat"]).sum().backward()
    moved = scorer.prefixes.grad.abs().sum((3, 4)) > 0
    assert scorer.options["words"] == ["at", "attack", "cat"]
    assert moved[2].all() and not moved[:2].any()


def test_settling_standardises_what_the_classifier_gets_when_scoring(backbones):
    scorer, clips = (
        with_prefixes(backbones["english"]).train(),
        noise(0.5, 0.6, 0.7),
    )
    logits(scorer, clips, WORDS)  # Dropout skews the running statistics.
    encode = scorer.encoder.backbone.vocabulary.encode
    prompts = [torch.tensor(encode(word)) for word in WORDS]
    scorer.measure_statistics([(scorer.encoder.frozen_part(clips), prompts)])
    mean = logits(scorer, clips, WORDS).mean(0)
    torch.testing.assert_close(mean, scorer.classifier.bias, atol=1e-4, rtol=0)


def test_the_prefix_model_says_that_it_does_not_know_a_word(
    backbones, tmp_path
):
    folder = export(with_prefixes(backbones["english"]), tmp_path / "model")
    scorer = PronunciationScorer.from_pretrained(folder)
    known, unknown = scorer.score_batch(
        [(speech(), 16000)] * 2, ["Cat.", "dog"]
    )
    assert known.status == "ok"
    assert (unknown.status, unknown.scores) == ("error", None)
    assert "does not know 'dog'" in unknown.message


def test_a_backbone_that_would_ignore_prefixes_is_refused(backbones, tmp_path):
    with pytest.raises(InputError, match="cannot take prefixes"):
        with_prefixes(write_backbone(tmp_path, model_type="wavlm"))
    with pytest.raises(InputError, match="a layer that is not frozen"):
        with_prefixes(backbones["english"], frozen_layers=3)


def test_e2e_r_starts_from_a_recogniser_and_nothing_else(backbones, tmp_path):
    folder = write_recognizer(tmp_path / "asr", backbones["english"], WORDS)
    torch.manual_seed(1)
    scorer = siamese_scorer(CTCEncoder(Backbone(folder)), 3)
    torch.testing.assert_close(
        scorer.decoder.state_dict(),
        load_recognizer(folder).decoder.state_dict(),
    )
    for source in backbones["english"], export(scorer, tmp_path / "scorer"):
        with pytest.raises(InputError, match="recipes/NBTale/ASR"):
            siamese_scorer(CTCEncoder(Backbone(source)), 3)
    assert not PronunciationScorer.from_pretrained(folder).gives_ratings
