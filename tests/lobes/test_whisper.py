import numpy as np
import pytest
import torch
import transformers
from tiny import speech
from tiny_whisper import hearing

from speechbrain_nocasa import InputError
from speechbrain_nocasa.fluency.transcription import transcribe
from speechbrain_nocasa.lobes.whisper import Whisper
from speechbrain_nocasa.models.fluency import save_whisper
from speechbrain_nocasa.models.whisper_source import WhisperSource
from speechbrain_nocasa.text.languages import Language

TEXTS = ["பால்", "ok"]


def load(folder, **options):
    return Whisper(WhisperSource(folder, Language.named("Tamil")), **options)


def tune(whisper, clips, steps, lr, texts=TEXTS):
    tokens = [whisper.source.encode(text) for text in texts]
    parameters = sum(whisper.parts().values(), [])
    optimizer = torch.optim.Adam(parameters, lr)
    for _ in range(steps):
        optimizer.zero_grad()
        whisper(clips, tokens).backward()
        optimizer.step()
    return tokens


def test_full_windows_give_the_loss_and_the_text_of_transformers(
    whisper_folder,
):
    whisper, clip = load(whisper_folder).eval(), speech()
    source, tokens = whisper.source, whisper.source.encode("பால்")
    tokenizer = transformers.AutoTokenizer.from_pretrained(whisper_folder)
    assert tokenizer.decode(source.start) == (
        "<|startoftranscript|><|ta|><|transcribe|><|notimestamps|>"
    )
    mels = source.extractor(clip, sampling_rate=16000, return_tensors="pt")

    def stock_logits(tokens):
        inputs = torch.tensor([source.start + tokens])
        return whisper.model(**mels, decoder_input_ids=inputs).logits[0, 3:]

    expected = torch.nn.functional.cross_entropy(
        stock_logits(tokens), torch.tensor([*tokens, source.end])
    )
    torch.testing.assert_close(whisper([clip], [tokens]), expected)

    tune(whisper, [clip], steps=25, lr=0.03, texts=["பால்"])
    assert stock_logits(tokens).argmax(1).tolist() == [*tokens, source.end]
    assert whisper.transcribe([clip]) == ["பால்"]


def test_thinned_padding_weighs_as_much_as_all_of_it(whisper_folder):
    whisper, clip = load(whisper_folder).eval(), speech()
    # Padding then differs in nothing, and only its count can matter.
    whisper.model.model.encoder.embed_positions.weight.zero_()
    source, heard = whisper.source, []
    whisper.model.model.decoder.layer_norm.register_forward_hook(
        lambda _, __, states: heard.append(states[0, -1])
    )
    mels = source.extractor(clip, sampling_rate=16000, return_tensors="pt")
    whisper.model(**mels, decoder_input_ids=torch.tensor([source.start]))
    whisper.transcribe([clip, np.tile(clip, 5)])
    torch.testing.assert_close(heard[1], heard[0], atol=0.01, rtol=0)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)
def test_short_windows_are_learnt_kept_and_blind_to_the_batch(
    whisper_folder, tmp_path, device
):
    whisper = load(whisper_folder, gradient_checkpointing=True).to(device)
    whisper.use_short_windows(4)
    clips = [speech()[:20000], speech(1)[:9000]]
    tune(whisper, clips, steps=120, lr=0.01)
    save_whisper(whisper, 0.5, tmp_path, {})
    loaded = load(tmp_path / "backbone").to(device).eval()
    assert loaded.short_windows_up_to == 4
    assert loaded.transcribe(clips) == TEXTS
    assert (
        loaded.transcribe([np.tile(speech(2), 3), *clips[::-1]])[1:]
        == TEXTS[::-1]
    )


def test_a_transcript_stays_text_and_digits_are_never_heard(whisper_folder):
    whisper = load(whisper_folder)
    source = whisper.source
    assert max(source.encode("<|en|> <|endoftext|>")) < source.end
    whisper.use_short_windows(2)
    tokens = tune(whisper, [speech()], steps=30, lr=0.03, texts=["5"])
    assert whisper([speech()], tokens) < 0.1
    assert "5" not in (whisper.eval().transcribe([speech()])[0] or "")


def test_lora_leaves_the_base_alone_and_merges_on_export(
    whisper_folder, tmp_path
):
    original = load(whisper_folder).state_dict()
    whisper = load(
        whisper_folder, lora_rank=2, lora_alpha=8, gradient_checkpointing=True
    )
    before = {name: w.clone() for name, w in whisper.state_dict().items()}
    clips = [speech(), speech(1)]
    tokens = tune(whisper, clips, steps=2, lr=0.01)
    for name, weights in whisper.state_dict().items():
        if "adapter" in name:
            assert not torch.equal(weights, before[name]), name
        else:
            assert torch.equal(
                weights, original[name.replace("pretrained_module.", "")]
            )
    adapted = whisper.eval()(clips, tokens)
    assert abs(adapted - load(whisper_folder)(clips, tokens)) > 1e-2

    save_whisper(whisper, 0.5, tmp_path, {})
    exported = load(tmp_path / "backbone").eval()
    assert exported.state_dict().keys() == original.keys()
    torch.testing.assert_close(exported(clips, tokens), adapted)


def test_a_decode_that_loops_is_none_well_before_its_cap(whisper_folder):
    whisper, steps = load(whisper_folder).eval(), []
    whisper.model.model.decoder.embed_positions.weight.data.zero_()
    whisper.model.model.decoder.register_forward_hook(
        lambda *_: steps.append(1)
    )
    assert whisper.transcribe([np.tile(speech(), 8)]) == [None]
    assert len(steps) < 150


def test_a_long_recording_is_heard_whole_and_its_silence_is_not(whisper_folder):
    takes = [np.pad(speech(index), (0, 8000)) for index in range(40)]
    recording = np.concatenate(
        [*takes[:20], np.zeros(16000 * 65, "f"), *takes[20:]]
    )
    with hearing("kata") as pieces:
        [text] = transcribe(load(whisper_folder), [recording])
    assert text.split() == ["kata"] * len(pieces)
    assert all(len(p) <= 30 * 16000 and np.abs(p).max() > 0.1 for p in pieces)
    energy = sum(np.square(piece).sum() for piece in pieces)
    assert energy == pytest.approx(np.square(recording).sum(), rel=1e-3)


def test_a_long_answer_that_fills_the_tokens_is_split(whisper_folder):
    answer = np.concatenate([speech(index) for index in range(14)])
    assert 16 < len(answer) / 16000 < 30
    with hearing(lambda clip: None if len(clip) > 14 * 16000 else "சொல்"):
        [text] = transcribe(load(whisper_folder), [answer])
    assert text.count("சொல்") >= 2
    with hearing(None):
        assert transcribe(load(whisper_folder), [answer]) == [None]


def test_other_models_and_languages_are_refused(whisper_folder, backbones):
    with pytest.raises(InputError, match="not Whisper"):
        load(backbones["english"])
    with pytest.raises(InputError, match="does not know the language 'iban'"):
        Language.named("Iban")
    assert Language.named("Iban", "Malay") == Language("Iban", "ms", None)
