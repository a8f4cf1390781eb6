"""The recogniser's recipe, on made-up files like NB Tale's and on tables."""

import runpy
import shutil

import numpy as np
import pytest
import soundfile
import torch
import transformers
from running import (
    ROWS,
    read_json,
    read_rows,
    train,
    write_rows,
)
from speechbrain.utils.edit_distance import accumulatable_wer_stats
from tiny import ROOT, speech

from speechbrain_nocasa import InputError, PronunciationScorer
from speechbrain_nocasa.brains.recognition import RecognitionBrain
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.models.pronunciation import load_recognizer

read_nbtale = runpy.run_path(
    str(ROOT / "recipes/NBTale/ASR/nbtale_prepare.py")
)["read_nbtale"]
SMALL = {"dnn_dim": 16, "decoder_dim": 16, "attention_dim": 8, "batch_size": 2}
WORDS = {
    "p1_g01_f1_1_t-a0001": "Bjørn <sil> tar BÅTEN",
    "p1_g01_f1_1_t-b0002": "<fp> Kafé-eier i_går",
    "p1_g01_m2_1_t-a0001": "Müller's klær",
    "p1_g02_m1_2_x-a0001": "takk for Malmö",
    "p1_g02_m1_2_x-c0003": "vei E6",
    "p1_g02_f3_1-a0001": "uten del",
    "p2_g13_f1_1_t-a0001": "søk på fjæra",
    "p2_g24_m1_1_t-a0001": "blåbær",
}


def write_nbtale(folder, in_place, newline="\n"):
    annotations = folder / (
        "Annotation" if in_place else "Annotation/Annotation"
    )
    annotations.mkdir(parents=True)
    lines = {module: ["#!TRANSCRIPTION!#"] for module in "12"}
    for index, (utterance, words) in enumerate(WORDS.items()):
        module = utterance[1]
        name = f"part_{module}/group_{utterance[4:6]}/{utterance}"
        lines[module] += [f'"{name}"', "0\t900\t<start>\t<start>"]
        for word in words.split():
            lines[module] += [f'900\t980\t"s\t{word}', '980\t1100\t""u:']
        lines[module].append(".")
        for archive in [""] if in_place else ["sennheiser_", "shure_"]:
            path = folder / (archive and archive + module) / f"{name}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, np.repeat(speech(index), 3), 48000)
    for module, text in lines.items():
        path = annotations / f"part_{module}.trans"
        path.write_text("\n".join(text), encoding="utf-8", newline=newline)
    return folder


@pytest.mark.parametrize("in_place, newline", [(True, "\n"), (False, "\r\n")])
@pytest.mark.parametrize("microphone", ["sennheiser", "shure"])
def test_both_layouts_give_the_official_split(
    tmp_path, caplog, in_place, newline, microphone
):
    write_nbtale(tmp_path, in_place, newline)
    clips = read_nbtale(tmp_path, microphone, [1, 2])
    assert [(c.speaker, c.split, c.text) for c in clips] == [
        ("p1_g01_f1_1_t", "train", "bjørn tar båten"),
        ("p1_g01_f1_1_t", "train", "kafe eier i går"),
        ("p1_g01_m2_1_t", "train", "mullers klær"),
        ("p1_g02_m1_2_x", "test", "takk for malmø"),
        ("p2_g13_f1_1_t", "train", "søk på fjæra"),
        ("p2_g24_m1_1_t", "train", "blåbær"),
    ]
    assert in_place or all(f"/{microphone}_" in clip.audio for clip in clips)
    assert "c0003: 'vei e6'" in caplog.text
    assert "f3_1-a0001: its speaker ends in neither" in caplog.text
    assert len(read_nbtale(tmp_path, microphone, [2])) == 2


def test_a_corpus_that_is_not_whole_is_refused(tmp_path):
    with pytest.raises(InputError, match="sbr-31"):
        read_nbtale(tmp_path, "shure", [1, 2])
    write_nbtale(tmp_path, in_place=False)
    shutil.rmtree(tmp_path / "shure_2")
    with pytest.raises(InputError, match="unpack shure_2.tar.gz"):
        read_nbtale(tmp_path, "shure", [1, 2])
    (tmp_path / "Annotation/Annotation/part_1.trans").write_text(
        '"a"\n0 9 s Sol'
    )
    with pytest.raises(InputError, match="part_1.trans line 2"):
        read_nbtale(tmp_path, "shure", [1])


def test_nb_tale_leads_to_norwegian_scorers(tmp_path, backbones):
    corpus = write_nbtale(tmp_path / "NBTale", in_place=False)
    asr = train(
        "NBTale",
        "ctc_attention",
        data_folder=corpus,
        backbone=backbones["norwegian"],
        output_folder=tmp_path / "asr",
        **SMALL | {"grad_accumulation_factor": 1},
    )
    clips = read_json(asr / "save/manifest.json")
    assert {clip["split"] for clip in clips} == {"train", "dev", "test"}
    pairs = {(clip["speaker"], clip["split"]) for clip in clips}
    assert len(pairs) == len(dict(pairs))
    assert set("æøå") < set(Backbone(asr / "model").vocabulary.units)

    [row] = read_rows(asr / "transcripts_test.csv")
    reference = accumulatable_wer_stats(
        [list(row["text"])], [list(row["heard"])]
    )
    test = read_json(asr / "metrics.json")["test"]
    assert test["LER"]["value"] == pytest.approx(reference["WER"])
    assert test["untouched_LER"]["value"] > 50

    for yaml in "e2e_r", "gop_ctc":
        train(
            "NOCASA",
            yaml,
            data_folder=ROOT / "tests/samples/NOCASA",
            backbone=asr / "model",
            output_folder=tmp_path / yaml,
            batch_size=2,
        )
    shutil.rmtree(asr)
    for yaml in "e2e_r", "gop_ctc":
        row = read_rows(tmp_path / yaml / "predictions_test.csv")[0]
        scorer = PronunciationScorer.from_pretrained(tmp_path / yaml / "model")
        take = ROOT / "tests/samples/NOCASA/test" / row["id"]
        assert scorer.score(take, "Bjørn").probabilities == pytest.approx(
            {level: float(row[f"p_{level}"]) for level in "12345"}, abs=1e-5
        )


@pytest.fixture
def settings(tmp_path, backbones):
    rows = [
        {k: row[k] for k in ("audio", "text", "speaker")} for row in ROWS[::5]
    ]
    return SMALL | {
        "table": write_rows(tmp_path / "table.csv", rows),
        "backbone": backbones["english"],
        "output_folder": tmp_path / "out",
    }


def test_phones_from_a_backbone_with_no_head_or_tokenizer(settings, tmp_path):
    bare = tmp_path / "bare"
    for part in transformers.AutoModel, transformers.AutoFeatureExtractor:
        part.from_pretrained(settings["backbone"]).save_pretrained(bare)
    rows = [
        row | {"text": "W IY1 | SH S"} for row in read_rows(settings["table"])
    ]
    write_rows(settings["table"], rows)
    settings |= {"backbone": bare, "units": "phones", "number_of_epochs": 1}
    output = train("NBTale", "ctc_attention", **settings)
    units = Backbone(output / "model").vocabulary.units
    assert set(units) == {"W", "IY1", "SH", "S"}
    assert "untouched_LER" not in read_json(output / "metrics.json")["dev"]


def test_the_lowest_error_rate_is_kept_and_rates_anneal_across_a_restart(
    settings, monkeypatch
):
    rates, heads, errors = [], [], iter([50, 30, 40, 45])

    def dev_stats(brain):
        heads.append(brain.network.output.w.weight.detach().cpu().clone())
        rates.extend(
            o.param_groups[0]["lr"] for o in brain.optimizers_dict.values()
        )
        return {"LER": next(errors)}

    monkeypatch.setattr(RecognitionBrain, "dev_stats", dev_stats)
    for epochs in 3, 4:
        output = train(
            "NBTale", "ctc_attention", **settings, number_of_epochs=epochs
        )
    assert rates == pytest.approx([3e-4, 1e-4] * 3 + [3e-4 * 0.8, 1e-4 * 0.9])
    kept = load_recognizer(output / "model").output.w.weight
    assert [torch.equal(kept, head) for head in heads] == [
        False,
        True,
        False,
        False,
    ]


def test_a_table_with_digits_is_refused_by_row(settings):
    rows = read_rows(settings["table"])
    rows[2]["text"] = "route 66"
    write_rows(settings["table"], rows)
    with pytest.raises(SystemExit, match="row 4: the model cannot spell '6'"):
        train("NBTale", "ctc_attention", **settings)
