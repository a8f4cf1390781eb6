"""The wording that the terminal, the CSV and the pages share."""

from dataclasses import asdict, replace

import pytest
from made_results import reading, word

from speechbrain_nocasa.apps.terminal import print_pronunciation
from speechbrain_nocasa.feedback.notes import reading_notes
from speechbrain_nocasa.feedback.sound_names import sound_name
from speechbrain_nocasa.feedback.tips import SAY_SLOWLY, sound_tip
from speechbrain_nocasa.feedback.word_notes import word_notes, word_tip
from speechbrain_nocasa.results import (
    AddedSound,
    Insertion,
    LikelySound,
    Measures,
    Pause,
    PronunciationResult,
    Syllable,
)
from speechbrain_nocasa.text.english.confusions import NEIGHBOURS


@pytest.mark.parametrize(
    "spelling, expected",
    [
        ("th:TH>S i:IH n:NG k:K", "the 'th' in think sounded like 's'"),
        ("SH:SH I:IH>IY P:P", "the 'i' in ship sounded like 'ee' in see"),
        ("eye:AY s:Z>S", "the 's' in eyes sounded like 's', not 'z'"),
        (
            "t:T o:AH n:N igh:AY> t:T>DH",
            "the 'igh' in tonight was left out; "
            "the second 't' sounded like 'th' in this",
        ),
        ("I:AY>AA", "it sounded like 'a' in father"),
        ("s:S>B p:P>AE o:AA>D t:T>", "sounded like another word"),
        ("பா:p>k ல்:l", "the 'பா' in பால் sounded like 'k', not 'p'"),
        ("s:s>ʃ a:a y:j a:a", "the 's' in saya sounded like 'sh'"),
    ],
)
def test_a_sound_is_named_by_letters_and_examples(spelling, expected):
    assert "; ".join(word_notes(asdict(word(spelling)))) == expected


def test_a_result_of_the_first_release_has_no_letters():
    old = asdict(word("th:TH>S i:IH n:N"))
    del old["syllables"], old["self_corrected"]
    for unit in old["units"]:
        del unit["ipa"], unit["likeliest"], unit["letters"], unit["offset"]
    assert word_notes(old) == ["the 'th' sound (as in thin) sounded like 's'"]
    assert "between your teeth" in word_tip(old)


def test_each_usual_confusion_has_a_name_and_a_tip():
    english = asdict(word("a:AH"))
    for phone, others in NEIGHBOURS.items():
        assert str(sound_name(phone, english)).islower()
        assert all(sound_tip(phone, other) != SAY_SLOWLY for other in others)
    assert sound_tip("S", "R") == SAY_SLOWLY
    assert "its end" in word_tip(asdict(word("b:B u:AH g:G s:Z>")))


def test_a_fair_word_says_why():
    ship = word("sh:SH i:IH p:P", score=7.5)
    assert word_notes(asdict(ship)) == ["nearly right, but not quite clear"]
    chances = LikelySound("IH", "ɪ", 0.7), LikelySound("IY", "i", 0.3)
    weak = replace(ship.units[1], score=1.2, likeliest=chances)
    fair = asdict(replace(ship, units=(ship.units[0], weak, ship.units[2])))
    assert word_notes(fair) == [
        "nearly right, but the 'i' was a little like 'ee' in see"
    ]
    assert "short" in word_tip(fair)
    assert word_notes(fair | {"score": 9.0}) == []


def test_stress_and_an_added_sound():
    syllables = (
        Syllable("", 0, 2, 2, 0, 0, False, True),
        Syllable("", 2, 3, 2, 0, 0, True, False),
    )
    hotel = word(
        "h:HH o:OW t:T e:EH l:L",
        verdict="mispronounced",
        syllables=syllables,
        added=(AddedSound("AH", 5, 0, 0),),
    )
    assert word_notes(asdict(hotel)) == [
        "a sound like 'uh' was added at the end",
        "the second part should be the strong one, not the first (ho-TEL)",
    ]


def test_a_skipped_sentence_and_a_repeated_phrase_are_one_note_each():
    words = {n: {"verdict": "skipped"} for n in range(2, 11)}
    words |= {0: {"repeats": 1}, 1: {"repeats": 1}}
    prompt = "We ran. One two three four\nfive six seven eight nine. Bye"
    assert [*map(str, reading_notes(reading(prompt, words=words)))] == [
        "We ran: said twice",
        "One two three ... seven eight nine: 9 words skipped",
    ]


def test_the_terminal_shows_all_that_was_said(capsys):
    pauses = Pause(1.0, 2.5, 0, True), Pause(4.0, 6.0, 1, False)
    result = PronunciationResult(
        "ok",
        "we ran off",
        {"total": 8.0, "prosody": 7.0},
        words=(
            word("we:AH"),
            word("ran:AH", 3, 3.0, repeats=1, self_corrected=True),
            word("off:AH", 7, 6.0),
        ),
        insertions=(Insertion(0, 0.6, 0.9, "filler"),),
        other_speech=(Insertion(2, 7.0, 8.0, "other_speech"),),
        measures=Measures(
            3.5, 6.5, 2, 0.5, pauses, 30.0, words_correct_per_minute=28.0
        ),
    )
    print_pronunciation(result)
    assert capsys.readouterr().out.splitlines() == [
        "we ran off",
        "Out of 10: total 8.0, prosody 7.0 (rhythm and tune)",
        "- after \"we\" at 0.6 s: a sound like 'um'",
        '- after "we" at 1.0 s: a pause of 1.5 s',
        "- ran at 3.0 s: wrong at first, then corrected",
        '- after "off" at 7.0 s: other talk, which is not scored',
        "Read 3 of 3 words correctly",
        "Pace: 28 words correct a minute, over 6.5 s with 2 pauses",
    ]
    print_pronunciation(replace(result, prompt=None, transcript="we ran off"))
    free = capsys.readouterr().out
    assert free.startswith("Heard: we ran off\n") and "30 words a min" in free
    assert "correctly" not in free
