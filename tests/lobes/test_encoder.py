import importlib
import sys
from unittest import mock

import pytest
import torch
import transformers
from tiny import noise, write_backbone

from speechbrain_nocasa import InputError
from speechbrain_nocasa.brains.cache import FrozenCache
from speechbrain_nocasa.lobes.augment import BlockMasking
from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.new_head import imitate_full_model
from speechbrain_nocasa.models.backbone import Backbone

LAYERED = [
    ("english", "wav2vec2", {}),
    ("norwegian", "wav2vec2", {}),
    ("norwegian", "wav2vec2", {"adapter_attn_dim": 4}),
    ("english", "hubert", {"conv_pos_batch_norm": True}),
    ("norwegian", "hubert", {}),
    ("english", "wavlm", {}),
    ("norwegian", "wavlm", {}),
    ("english", "data2vec-audio", {}),
    ("english", "unispeech", {}),
    ("norwegian", "unispeech-sat", {}),
]
WHOLE = [
    ("english", "wav2vec2-conformer", {}),
    ("english", "sew", {}),
    ("english", "sew-d", {}),
    ("norwegian", "wav2vec2", {"add_adapter": True, "num_adapter_layers": 1}),
]


def encode(encoder, clips):
    return encoder(encoder.frozen_part(clips))


@pytest.mark.parametrize("family", LAYERED + WHOLE, ids=str)
def test_a_batch_equals_transformers_on_each_clip_alone(tmp_path, family):
    shape, model_type, config = family
    backbone = Backbone(write_backbone(tmp_path, shape, model_type, **config))
    reference = transformers.AutoModelForCTC.from_pretrained(tmp_path).eval()
    extract = transformers.Wav2Vec2FeatureExtractor()
    clips = [clip * 0.1 + 0.02 for clip in noise(0.6, 2, 0.55, 1.9, 0.05)]
    expected = [
        reference(**extract(clip, sampling_rate=16000, return_tensors="pt"))
        .logits[0]
        .log_softmax(-1)
        for clip in clips
    ]
    options = [{}, {"freeze": True}]
    if family in LAYERED:
        options += [{"frozen_layers": 1}, {"frozen_layers": 3}]
    for option in options:
        encoder = CTCEncoder(
            backbone, masking=BlockMasking(0.1, 2, 0.1, 2), **option
        )
        log_probs, _, lengths, *_ = encode(encoder.eval(), clips)
        assert lengths.tolist() == [
            backbone.frames(len(clip)) for clip in clips
        ]
        for ours, length, theirs in zip(
            log_probs, lengths, expected, strict=True
        ):
            torch.testing.assert_close(ours[:length], theirs, atol=1e-4, rtol=0)

        # A trainable weight that gets no gradient would crash DDP.
        if not option.get("freeze"):
            encode(encoder.train(), clips).log_probs.sum().backward()
        for name, weights in encoder.named_parameters():
            assert weights.requires_grad == (weights.grad is not None), name


def test_frozen_layers_have_no_dropout_and_no_gradient(backbones):
    backbone, clips = Backbone(backbones["english"]), noise(0.5)
    masking = BlockMasking(0.5, 2, 0.5, 2)
    encoder = CTCEncoder(backbone, frozen_layers=0.67, masking=masking).train()
    torch.testing.assert_close(
        encoder.frozen_part(clips), encoder.frozen_part(clips)
    )
    trained = [n for n, p in encoder.named_parameters() if p.requires_grad]
    assert all("layers.2." in name or "lm_head" in name for name in trained)

    frozen = CTCEncoder(backbone, freeze=True, masking=masking).train()
    torch.testing.assert_close(encode(frozen, clips), encode(frozen, clips))
    assert not frozen.pretrained_parameters()


@pytest.mark.parametrize(
    "model_type, frozen_layers", [("wav2vec2", 0), ("wav2vec2", 1), ("sew", 0)]
)
def test_masking_every_frame_hides_the_audio(
    tmp_path, model_type, frozen_layers
):
    backbone = Backbone(write_backbone(tmp_path, model_type=model_type))
    masking = BlockMasking(1.0, 1, 0.0, 1)
    encoder = CTCEncoder(
        backbone, frozen_layers=frozen_layers, masking=masking
    ).eval()
    masking.train()
    torch.testing.assert_close(*encode(encoder, noise(0.5, 0.5)).log_probs)


def test_gradient_checkpointing_gives_the_same_gradients(backbones):
    gradients = []
    for recompute in False, True:
        backbone = Backbone(backbones["norwegian"])
        encoder = CTCEncoder(
            backbone, frozen_layers=1, gradient_checkpointing=recompute
        )
        torch.manual_seed(0)
        encode(encoder, noise(0.5, 0.47)).log_probs.sum().backward()
        gradients.append([p.grad for p in encoder.pretrained_parameters()])
    torch.testing.assert_close(*gradients)


def test_a_new_head_learns_the_full_models_emissions(backbones):
    backbone = Backbone(backbones["norwegian"])
    *training, held_out = noise(*[1] * 17)
    short = CTCEncoder(backbone, keep_layers=2).eval()
    imitate_full_model(short, training)
    emissions = [
        encode(encoder, [held_out]).log_probs.flatten()
        for encoder in (short, CTCEncoder(backbone).eval())
    ]
    assert len(short.model.wav2vec2.encoder.layers) == 2
    assert torch.corrcoef(torch.stack(emissions))[0, 1] > 0.8


def test_the_cache_computes_once_and_is_never_stale(tmp_path):
    folder, (first, second) = tmp_path / "cache", noise(0.5, 0.5)

    def check(clips, seed=0, frozen_layers=1, **config):
        source = write_backbone(tmp_path / "same_name", seed=seed, **config)
        encoder = CTCEncoder(Backbone(source), frozen_layers=frozen_layers)
        cache = FrozenCache(encoder, folder)
        expected = encoder.frozen_part(clips)
        torch.testing.assert_close(cache(clips), expected)
        encoder.frozen_part = lambda missing: [pytest.fail() for _ in missing]
        torch.testing.assert_close(cache(clips), expected)
        return len(list(folder.iterdir()))

    assert check([first]) == 1
    assert check([second, first, second]) == 2
    assert check([first], seed=1) == 3
    assert check([first], frozen_layers=2) == 4
    assert check([first], hidden_act="relu") == 5
    for entry in folder.iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    assert check([first]) == 5


def test_the_cache_survives_a_comment_but_not_new_code(backbones, tmp_path):
    def entries_after(name, body):
        path = tmp_path / f"{name}.py"
        path.write_text(
            "from speechbrain_nocasa.lobes.encoder import CTCEncoder\n"
            f"class Mine(CTCEncoder):\n    {body}\n"
        )
        with mock.patch.object(sys, "path", [str(tmp_path), *sys.path]):
            importlib.invalidate_caches()
            own = importlib.import_module(name).Mine
        encoder = own(Backbone(backbones["english"]), frozen_layers=1)
        FrozenCache(encoder, tmp_path / "cache")(noise(0.5))
        return len([*(tmp_path / "cache").iterdir()])

    assert entries_after("plain_encoder", "gain = 1") == 1
    assert entries_after("commented_encoder", "gain = 1  # Why.") == 1
    assert entries_after("changed_encoder", "gain = 2") == 2


def test_a_conformers_statistics_stay_fixed_under_torchrun(tmp_path):
    write_backbone(tmp_path, model_type="wav2vec2-conformer")
    encoder = CTCEncoder(Backbone(tmp_path))
    before = [buffer.clone() for buffer in encoder.buffers()]
    encoder = torch.nn.SyncBatchNorm.convert_sync_batchnorm(encoder)
    encode(encoder.train(), noise(0.5, 0.6))
    assert any("running_mean" in name for name in encoder.state_dict())
    torch.testing.assert_close([*encoder.buffers()], before, atol=0, rtol=0)


def test_a_model_of_another_family_is_refused(tmp_path):
    transformers.WhisperConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="is a whisper model"):
        Backbone(tmp_path).vocabulary.encode("a")


def test_a_backbone_with_no_ctc_head_is_refused(tmp_path):
    write_backbone(tmp_path)
    transformers.AutoModel.from_pretrained(tmp_path).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="no weights for lm_head"):
        CTCEncoder(Backbone(tmp_path))


@pytest.mark.parametrize(
    "options",
    [
        {"frozen_layers": 4},
        {"keep_layers": 4},
        {"keep_layers": 1, "frozen_layers": 2},
    ],
)
def test_impossible_layer_counts_are_refused(backbones, options):
    with pytest.raises(InputError, match="layers"):
        CTCEncoder(Backbone(backbones["english"]), **options)
