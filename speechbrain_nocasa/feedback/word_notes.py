"""What went wrong in one word, in words that a child can use."""

from collections.abc import Iterator
from itertools import pairwise

from .sound_names import has_english_phones, has_ipa_phones, sound_name
from .tips import SAY_SLOWLY, sound_tip

_GOOD_WORD = 8.5
_MOST_SOUND_NOTES = 3
# In a fair word: the score of a unit that is not to blame, and the chance at
# which what it may have been is worth naming.
_CLEAR_UNIT, _LIKELY_RIVAL = 1.85, 0.15
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_FLUENCY_GRADES = {"correct": "good", "misread": "missed"}


def word_grade(word: dict) -> str:
    """Return a word's verdict, with "correct" split into "good" and "fair"."""
    if "units" not in word:
        return _FLUENCY_GRADES.get(word["verdict"], word["verdict"])
    if word["verdict"] != "correct":
        return word["verdict"]
    return "good" if word["score"] >= _GOOD_WORD else "fair"


def word_notes(word: dict) -> list[str]:
    """Return what went wrong in a word of `to_dict` of a result."""
    grade = word_grade(word)
    if grade in ("skipped", "unrecorded"):
        return ["skipped" if grade == "skipped" else "not recorded"]
    if grade == "missed":
        # Sounds between slashes are the IPA, which is for the details.
        heard = word["heard"] or "/"
        notes = ["misread" if heard[0] == "/" else f'sounded like "{heard}"']
    elif is_another_word(word):
        notes = ["sounded like another word"]
    else:
        notes = [*_sound_notes(word), *_stress_notes(word)]
    if not notes and grade != "good":
        notes = [_why_fair(word) if grade == "fair" else "hard to make out"]
    if word.get("self_corrected"):
        notes.append("wrong at first, then corrected")
    elif word.get("repeats"):
        times = word["repeats"] + 1
        notes.append("said twice" if times == 2 else f"said {times} times")
    return notes


def word_tip(word: dict) -> str:
    """Return one thing to do about a word that needs practice, or ""."""
    if word_grade(word) not in ("mispronounced", "fair"):
        return ""
    if is_another_word(word):
        return "Look at each letter, and sound the word out."
    places = units_at_fault(word)
    if places and has_english_phones(word):
        unit = word["units"][places[0]]
        heard = _rival(unit) if unit["verdict"] == "correct" else unit["heard"]
        if heard or unit["verdict"] == "omitted":
            is_last = places[0] == len(word["units"]) - 1
            return sound_tip(unit["unit"], heard, is_last)
    if word["verdict"] == "correct":
        return ""
    if _stresses(word):
        return "Make the strong part longer and louder than the others."
    if word["added"] and not places:
        return "Say only the sounds that the word has."
    return SAY_SLOWLY


def is_another_word(word: dict) -> bool:
    """Whether so many sounds are wrong that naming each would not help."""
    faults = len(_wrong_units(word)) + len(word.get("added", ()))
    return faults > max(_MOST_SOUND_NOTES, len(word.get("units", ())) / 2)


def units_at_fault(word: dict) -> list[int]:
    """Return the places of the wrong units, or of a fair word's weakest."""
    units, grade = word.get("units", ()), word_grade(word)
    if grade == "fair" and not word["added"]:
        place = min(range(len(units)), key=lambda i: units[i]["score"])
        return [place] if units[place]["score"] < _CLEAR_UNIT else []
    if grade != "mispronounced" or is_another_word(word):
        return []
    return _wrong_units(word)


def letters_of(word: dict, place: int) -> range | None:
    """Return where a unit is spelled in its word's text, if that is known."""
    unit = word["units"][place]
    if unit.get("letters"):
        start = unit["offset"] - word["offset"]
        return range(start, start + len(unit["letters"]))
    spelled = [own["unit"].lower() for own in word["units"]]
    is_spelling = spelled == [letter.lower() for letter in word["text"]]
    return range(place, place + 1) if is_spelling else None


def _wrong_units(word: dict) -> list[int]:
    units = word.get("units", ())
    return [i for i, unit in enumerate(units) if unit["verdict"] != "correct"]


def _sound_notes(word: dict) -> Iterator[str]:
    for count, place in enumerate(_wrong_units(word)):
        subject = _subject(word, place, names_word=not count)
        if heard := word["units"][place]["heard"]:
            yield f"{subject} sounded like {_instead(word, place, heard)}"
        else:
            yield f"{subject} was left out"
    for sound in word.get("added", ()):
        if sound["position"] == 0:
            where = "at the start"
        elif sound["position"] == len(word["units"]):
            where = "at the end"
        else:
            where = f"after {_subject(word, sound['position'] - 1)}"
        name = sound_name(sound["unit"], word)
        yield f"a sound like {name} was added {where}"


def _why_fair(word: dict) -> str:
    for place in units_at_fault(word):
        subject = _subject(word, place)
        if rival := _rival(word["units"][place]):
            like = _instead(word, place, rival)
            return f"nearly right, but {subject} was a little like {like}"
        return f"nearly right, but {subject} was not quite clear"
    return "nearly right, but not quite clear"


def _rival(unit: dict) -> str | None:
    """Return what a unit that passed may have been, if anything."""
    for sound in unit.get("likeliest", ()):
        if sound["unit"] != unit["unit"]:
            is_likely = sound["probability"] >= _LIKELY_RIVAL
            return sound["unit"] if is_likely else None
    return None


def _subject(word: dict, place: int, names_word: bool = False) -> str:
    """Call a unit by the word's own letters, and else by an example."""
    text, span = word["text"].lower(), letters_of(word, place)
    if span is None:
        name = sound_name(word["units"][place]["unit"], word)
        example = f" (as in {name.example})" if name.example else ""
        return f"the '{name.letters}' sound{example}"
    letters = _letters(word, place)
    if letters == text:
        return "it"
    which = ""
    if text.count(letters) > 1:
        which = f"{_ordinal(text.count(letters, 0, span.start))} "
    name = text if word["text"].isupper() else word["text"]
    return f"the {which}'{letters}'" + (f" in {name}" if names_word else "")


def _letters(word: dict, place: int) -> str:
    span = letters_of(word, place) or range(0)
    return word["text"][span.start : span.stop].lower()


def _instead(word: dict, place: int, heard: str) -> str:
    """Name what was heard, and what was meant if the letters do not say."""
    said = sound_name(heard, word)
    meant = sound_name(word["units"][place]["unit"], word)
    letters = _letters(word, place)
    is_phone = has_english_phones(word) or has_ipa_phones(word)
    if not (is_phone and letters) or meant.example == word["text"].lower():
        return str(said)
    is_plain = letters != said.letters and meant.letters in letters
    return str(said) if is_plain else f"{said}, not {meant}"


def _stresses(word: dict) -> tuple[int, int] | None:
    """Return the syllable that was stressed, and the one that should be."""
    syllables = word.get("syllables", ())
    for heard, syllable in enumerate(syllables):
        if syllable["heard_stressed"] and not syllable["stressed"]:
            return heard, [s["stressed"] for s in syllables].index(True)
    return None


def _stress_notes(word: dict) -> Iterator[str]:
    if not (stresses := _stresses(word)):
        return
    heard, right = stresses
    note = (
        f"the {_ordinal(right)} part should be the strong one, "
        f"not the {_ordinal(heard)}"
    )
    spans = [letters_of(word, s["position"]) for s in word["syllables"][1:]]
    edges = [0, *(span.start for span in spans if span), None]
    parts = [word["text"][a:b].lower() for a, b in pairwise(edges)]
    if all(spans) and all(parts):
        parts[right] = parts[right].upper()
        note += f" ({'-'.join(parts)})"
    yield note


def _ordinal(index: int) -> str:
    return _ORDINALS[index] if index < len(_ORDINALS) else f"{index + 1}th"
