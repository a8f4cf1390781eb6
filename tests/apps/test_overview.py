"""What a report says of a class, before it is drawn."""

import pytest
from made_results import OUT_OF_TEN, reading, refusal, table_of
from tones import tone_scorer

from speechbrain_nocasa import InputError
from speechbrain_nocasa.apps.report.messages import plain_message
from speechbrain_nocasa.apps.report.overview import Overview
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.results import FluencyResult, Measures, ReadWord
from speechbrain_nocasa.text.language_check import check_not_english
from speechbrain_nocasa.text.phonemic.reader import EpitranReader, Orthography


def overview(takes, **options):
    return Overview(*table_of(takes, **options), OUT_OF_TEN)


def figures(tally):
    return tally.rating, tally.pace, tally.share_correct


def test_a_refusal_raises_neither_a_pupil_nor_the_class():
    wrong = {n: {"spelling": f"{c}:AH>"} for n, c in enumerate("abc")}
    weak = reading("a b c d", 1.0, 10, words=wrong)
    good = [("A", reading("a b c d", 8.9)), ("B", reading("a b c d", 7.0))]
    scored = overview(good + [("A", weak)] * 3)
    refused = overview(good + [("A", refusal("off_prompt"))] * 3)
    for before, after in (
        (scored.whole, refused.whole),
        (scored.pupils[0].tally, refused.pupils[0].tally),
    ):
        pairs = zip(figures(before), figures(after), strict=True)
        assert all(now < was for was, now in pairs)
    assert (after.scored, after.recordings, after.unmatched) == (1, 4, 3)
    # The table may have had the wrong text, so nobody is called weak for it.
    assert not after.needs_help(OUT_OF_TEN, refused.whole)
    assert before.needs_help(OUT_OF_TEN, scored.whole)


@pytest.mark.parametrize("status", ["no_speech", "too_short", "error"])
def test_a_fault_is_no_low_mark_and_no_way_to_the_top(status):
    fault = refusal(status, "a fault")
    takes = [("A", reading("a b c", 8.9)), *[("A", fault)] * 3]
    takes += [*[("B", reading("a b c", 7.0))] * 2, ("B", fault)]
    found = overview(takes)
    assert [pupil.tally.rating for pupil in found.pupils] == [None, 7.0]
    assert figures(found.whole) == (7.0, 90.0, 1.0)
    listed = found.to_mend if status == "error" else found.to_check
    assert [*listed] == [*found.to_check | found.to_mend] == [1, 2, 3, 6]


def test_a_slow_reader_needs_help_only_beside_the_same_language():
    takes = [
        ("A", reading("a b c", pace=40)),
        ("B", reading("a b c", pace=160)),
    ]
    rows, result_of = table_of(takes)
    for language, expected in ("English", True), ("Tamil", False):
        rows[0] = rows[0]._replace(language=language)
        found = Overview(rows, result_of, OUT_OF_TEN)
        slow = found.pupils[0].tally
        assert slow.needs_help(OUT_OF_TEN, found.whole) == expected


def fluency(correct=None, **fields):
    pace, words = None, None
    if correct is not None:
        verdicts = ["correct"] * correct + ["misread"] * (4 - correct)
        pace, words = (
            20.0 * correct,
            tuple(ReadWord("a", 0, v) for v in verdicts),
        )
    measures = Measures(0, 3, 0, 0, (), words_correct_per_minute=pace)
    return FluencyResult(
        "ok", "a a a a", measures=measures, words=words, **fields
    ).to_dict()


def test_fluency_has_figures_and_no_words_correct_stands_out():
    failed = fluency(transcript_failed=True)
    takes = [("A", fluency(4)), ("B", fluency(0)), ("C", fluency())]
    found = overview([*takes, ("D", failed)])
    assert [pupil.tally.pace for pupil in found.pupils] == [80, 0, 0, None]
    assert found.whole.pace == pytest.approx(80 / 3)
    assert [*found.to_check] == [1, 2, 3]


def test_a_pattern_is_one_mistake_of_several_pupils():
    def says(speaker, *spellings):
        texts = ("".join(p.split(":")[0] for p in s.split()) for s in spellings)
        words = {n: {"spelling": s} for n, s in enumerate(spellings)}
        return speaker, reading(" ".join(texts), words=words)

    three, room = "th:TH r:R>S ee:IY", "r:R>Y oo:UW m:M"
    takes = [says("A", three, "r:R>S e:EH d:D", room), says("B", three, room)]
    takes.append(says("C", *["v:V>W e:EH t:T"] * 5, "r:R u:AH n:N"))
    found = overview(takes)
    [pattern] = found.patterns["English"].of_class(sounds=True)
    assert (str(pattern.target), str(pattern.heard)) == ("'r'", "'s'")
    assert (pattern.count, pattern.tries) == (3, 6)
    words = {n: [c.word for c in own] for n, own in pattern.cases.items()}
    assert words == {0: ["three", "red"], 1: ["three"]}
    assert found.patterns["English"].of_class(sounds=False) == []
    assert [*map(str, found.to_practise(found.pupils[2]))] == ["'v'", "vet"]


def test_rows_with_no_speaker_are_not_one_pupil():
    names = "", "Åse", " ", "åse"
    pupils = overview([(name, reading("a")) for name in names]).pupils
    assert [(p.name, p.rows, p.is_named) for p in pupils] == [
        ("take 0", [0], False),
        ("Åse", [1, 3], True),
        ("take 2", [2], False),
    ]


def test_messages_name_no_folder_and_no_flag(tmp_path):
    english = tone_scorer(english=True)
    malay = EpitranReader(Orthography("Malay", "ms", "msa-Latn"))
    (junk := tmp_path / "a: b.mp3").write_bytes(b"junk")
    for fault, expected in (
        (
            lambda: load_audio(junk),
            "the file is damaged, or is not a recording",
        ),
        (
            lambda: load_audio(tmp_path),
            "the recording cannot be used: Is a directory",
        ),
        (
            lambda: english.check_prompt("அம்மா"),
            "the text is not in English letters. Pick one",
        ),
        (
            lambda: check_not_english("We call it bear", "Malay"),
            "the text is English, not Malay. Pick one",
        ),
        (lambda: malay.read("ada 5"), "symbols as words. Pick one"),
        (lambda: english.check_prompt("we saw a ж"), "in English letters"),
    ):
        with pytest.raises(InputError) as error:
            fault()
        assert plain_message(str(error.value), "Pick one").endswith(expected)
