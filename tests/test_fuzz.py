"""Whatever a parser is given, it answers or raises an `InputError`."""

import io
import json
import runpy
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tiny import ROOT, SAMPLE
from tones import LETTERS

from speechbrain_nocasa import InputError
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.corpus import read_clips
from speechbrain_nocasa.fluency.measures import measure
from speechbrain_nocasa.fluency.raters.chat import Reply
from speechbrain_nocasa.fluency.raters.llm import read_rating
from speechbrain_nocasa.fluency.timing import Timing
from speechbrain_nocasa.fluency.utterances import LEVELS
from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.prompts import AlphabetReader, split_pronunciations
from speechbrain_nocasa.text.spelling import spoken_words

NBTALE = runpy.run_path(str(ROOT / "recipes/NBTale/ASR/nbtale_prepare.py"))
ANY_TEXT = st.text(st.characters(), max_size=6)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces) | ANY_TEXT, max_size=14).map(
        "".join
    )


def encoded(texts):
    return texts.map(lambda text: text.encode(errors="surrogatepass"))


@st.composite
def mutated(draw, data, pieces=(b"", b"\0", b"\xff" * 4, b"9" * 9)):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        new = draw(st.sampled_from(pieces) | st.binary(max_size=3))
        data = data[:start] + new + data[start + draw(st.integers(0, 4)) :]
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("fuzz")
    for name in "Annotation", "part_1":
        (root / name).mkdir()
    return root


@given(
    encoded(made_of('"a/p_t-1"\n', '"', "_t-", "0\t1\ts\tSol\n", *".\n\t<>\0/"))
)
@example(b'"' + b"a" * 300 + b'_t-1"\n0\t1\ts\tSol\n')
def test_nb_tale_annotations(folder, data):
    (folder / "Annotation/part_1.trans").write_bytes(data)
    # There is no audio, so none can be usable.
    with pytest.raises(InputError):
        NBTALE["read_nbtale"](folder, "shure", [1])


@given(encoded(made_of("audio", "text", "audio,text\n", *',;\t|"\n\r\0/\\.')))
@example(b"audio,text\n" + b"a/" * 3000 + b",b")
@example(b"audio,text\na,%b" % (b"b" * 200000))
def test_delimited_tables(folder, data):
    (folder / "t.csv").write_bytes(data)
    with suppress(InputError):
        assert read_clips(folder / "t.csv", rated=False)


def workbook_parts():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ("audio", "text"), ("a", 1.5), (True, "=1"):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


PARTS = workbook_parts()


@given(st.data(), st.sampled_from([None, *(n for n in PARTS if "xl/" in n)]))
def test_workbooks(folder, data, damaged):
    with zipfile.ZipFile(path := folder / "t.xlsx", "w", 8) as archive:
        for name, xml in PARTS.items():
            own = data.draw(mutated(xml)) if name == damaged else xml
            archive.writestr(zipfile.ZipInfo(name), own)
    if damaged is None:
        path.write_bytes(data.draw(mutated(path.read_bytes())))
    with suppress(InputError):
        assert read_clips(path, rated=False)


PROMPTS = made_of(*"0159$£%.,:/-'’ |é\u0301½٣İß", "th", "s", "we", "IY")


@given(PROMPTS, made_of("W", "IY1", "|", " "), st.booleans())
@example("9" * 5000, "", True)
@example("$1" + ",000" * 2000, "", True)
@example("x" + "'s" * 3000, "", True)
@example("1-" * 7000, "", True)
@example("we \ud800", "", False)
def test_prompts(prompt, phones, english):
    for given_phones in None, split_pronunciations(phones):
        with suppress(InputError):
            reader = EnglishReader() if english else AlphabetReader(LETTERS)
            words = reader.read(prompt, given_phones)
            assert all(word.variants and all(word.variants) for word in words)


@given(PROMPTS, PROMPTS, st.sampled_from(["cmudict", "msa-Latn"]))
def test_fluency_prompts_against_any_transcript(prompt, heard, ipa_code):
    with suppress(InputError):
        spoken_words(prompt)
        measures = measure(Timing(2.0, ()), heard, prompt, ipa_code)
        json.dumps(measures.to_dict(), allow_nan=False)


@given(made_of('{"level":', '"high"', '"HIGH"', "```json", "NaN", *'{}[]",`1'))
@example("[" * 100000)
@example("9" * 5000)
def test_llm_replies(text):
    rating = read_rating(Reply(text))
    assert rating.error or LEVELS[rating.level] in text


@given(mutated((SAMPLE / "audio/001.opus").read_bytes()) | st.binary())
def test_recordings(data):
    with suppress(InputError):
        assert load_audio(data).ndim == 1
