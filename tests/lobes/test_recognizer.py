import pytest
import sentencepiece
import torch
import transformers
from hypothesis import assume, given
from hypothesis import strategies as st
from tiny import noise, random_recognizer, speech, write_recognizer

from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.new_head import imitate_full_model
from speechbrain_nocasa.lobes.recognizer import best_paths
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.new_alphabet import NewAlphabetBackbone
from speechbrain_nocasa.models.pronunciation import load_recognizer
from speechbrain_nocasa.text.alphabet import END, Alphabet

TEXTS = ["blå båt", "øl"]


def tokens_of(recognizer):
    encode = recognizer.encoder.backbone.vocabulary.encode
    return [torch.tensor(encode(text)) for text in TEXTS]


@given(
    st.lists(st.text("abåøæéÅİßகால்' -,’", max_size=12), min_size=1, max_size=4)
)
def test_prompts_get_sentencepieces_own_ids(backbones, texts):
    texts = [text for text in texts if any(map(str.isalpha, text))]
    assume(texts)
    alphabet = Alphabet(texts, "letters")
    vocabulary = NewAlphabetBackbone(backbones["english"], alphabet).vocabulary
    pieces = sentencepiece.SentencePieceProcessor(model_proto=alphabet.model)
    for tokens in map(vocabulary.encode, texts):
        assert pieces.encode("".join(vocabulary.decode(tokens))) == tokens


def test_phones_stay_whole_cased_and_punctuated(backbones, tmp_path):
    text = 't s ts | S { "u: @ 9'
    backbone = NewAlphabetBackbone(
        backbones["english"], Alphabet([text], "phones")
    )
    backbone.save(backbone.load_model(), tmp_path)
    vocabulary = Backbone(tmp_path).vocabulary
    assert vocabulary == backbone.vocabulary
    assert (
        vocabulary.decode(vocabulary.encode(text))
        == text.replace("| ", "").split()
    )


def test_the_losses_are_transformers_ctc_and_stepwise_attention(
    backbones, tmp_path
):
    folder = write_recognizer(tmp_path / "asr", backbones["norwegian"], TEXTS)
    recognizer, clips = load_recognizer(folder), noise(0.6, 0.68)
    tokens = tokens_of(recognizer)
    frozen = recognizer.encoder.frozen_part(clips)
    together = recognizer(frozen, tokens)

    plain = transformers.AutoModelForCTC.from_pretrained(folder / "backbone")
    for index, clip in enumerate(clips):
        wave = (clip - clip.mean()) / clip.std(correction=0)
        loss = plain(wave[None], labels=tokens[index][None]).loss
        torch.testing.assert_close(
            together.ctc_loss[index],
            loss / len(tokens[index]),
            atol=1e-3,
            rtol=1e-4,
        )
        encoded = recognizer.encoder(frozen[index : index + 1])
        targets, surprise = [*tokens[index].tolist(), END], 0
        for step, target in enumerate(targets):
            # The token to predict is hidden, so a decoder that peeks differs.
            state = recognizer.decoder(
                encoded, torch.tensor([targets[:step] + [0]])
            )
            surprise -= recognizer.output(state).log_softmax(2)[0, -1, target]
        torch.testing.assert_close(
            together.attention_loss[index], surprise / len(targets)
        )


def test_it_learns_two_clips_and_both_searches_read_them(backbones):
    recognizer = random_recognizer(backbones["norwegian"], TEXTS)
    tokens = tokens_of(recognizer)
    frozen = recognizer.encoder.frozen_part(noise(0.4, 0.3))
    optimizer = torch.optim.Adam(recognizer.parameters(), 0.01)
    for _ in range(80):
        encoded, ctc_loss, attention_loss = recognizer(frozen, tokens)
        optimizer.zero_grad()
        (ctc_loss + attention_loss).sum().backward()
        optimizer.step()
    expected = [row.tolist() for row in tokens]
    assert best_paths(encoded, 0) == expected
    assert recognizer.search(encoded, 3, 0.5) == expected

    # With a decoder that knows nothing, the CTC head alone must lead.
    torch.nn.init.zeros_(recognizer.output.w.weight)
    assert recognizer.search(encoded, 3, 0.5) == expected


@pytest.mark.parametrize(
    "shape, letter", [("english", "T"), ("norwegian", "t")]
)
def test_a_new_head_keeps_what_the_old_one_knew(backbones, shape, letter):
    alphabet = Alphabet(["at ക"], "letters")
    new = CTCEncoder(NewAlphabetBackbone(backbones[shape], alphabet)).eval()
    old = CTCEncoder(Backbone(backbones[shape])).eval()
    clips = [torch.from_numpy(speech(index)) for index in range(8)]
    imitate_full_model(new, clips)
    ours, theirs = (
        e(e.frozen_part(clips[:1])).log_probs[0] for e in (new, old)
    )
    mine, its = new.backbone.vocabulary, old.backbone.vocabulary
    odds = [
        ours[:, mine.units["t"]] - ours[:, mine.blank],
        theirs[:, its.units[letter]] - theirs[:, its.blank],
    ]
    assert torch.stack(odds).corrcoef()[0, 1] > 0.95
    assert ours[:, mine.units["ക"]].exp().max() < 0.01
