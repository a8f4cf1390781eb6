"""Feedback in words, from the dictionaries that `to_dict` gives."""

from collections.abc import Iterator

_GOOD_WORD = 8.5
_MOST_SOUND_NOTES = 3
_KEY_WORDS = """
    AA=father AE=cat AH=cup AO=saw AW=now AY=my B=bed CH=chair D=day DH=this
    EH=red ER=bird EY=say F=fish G=go HH=hat IH=sit IY=see JH=jump K=key L=leg
    M=man N=no NG=sing OW=home OY=boy P=pen R=run S=sun SH=she T=top TH=think
    UH=book UW=too V=very W=we Y=yes Z=zoo ZH=measure
"""
# A word with each English phone, for those who do not read ARPAbet.
KEY_WORDS = dict(pair.split("=") for pair in _KEY_WORDS.split())


def word_grade(word: dict) -> str:
    """Return a word's verdict, with "correct" split into "good" and "fair"."""
    if word["verdict"] != "correct":
        return word["verdict"]
    return "good" if word["score"] >= _GOOD_WORD else "fair"


def word_notes(word: dict) -> list[str]:
    """Return what went wrong in a word, if anything did."""
    if word["verdict"] in ("skipped", "unrecorded"):
        return ["skipped" if word["verdict"] == "skipped" else "not recorded"]
    notes = [*_sound_notes(word)]
    if len(notes) > max(_MOST_SOUND_NOTES, len(word["units"]) / 2):
        notes = ["sounded like another word"]
    syllables = word.get("syllables", ())
    for number, syllable in enumerate(syllables, 1):
        if syllable["heard_stressed"] and not syllable["stressed"]:
            right = 1 + [s["stressed"] for s in syllables].index(True)
            notes.append(
                f"syllable {number} was stressed, not syllable {right}"
            )
    if word["verdict"] == "mispronounced" and not notes:
        notes.append("unclear")
    if word["repeats"]:
        notes.append(f"said {word['repeats'] + 1} times")
    return notes


def _sound_notes(word: dict) -> Iterator[str]:
    for unit in word["units"]:
        if unit["verdict"] == "substituted":
            yield f"{_name(unit)} sounded like {unit['heard']}"
        elif unit["verdict"] == "omitted":
            yield f"{_name(unit)} was left out"
    for sound in word["added"]:
        place = "at the start"
        if sound["position"]:
            place = f"after {_name(word['units'][sound['position'] - 1])}"
        yield f"{sound['unit']} was added {place}"


def _name(unit: dict) -> str:
    """Call a sound by the prompt's letters, with the sound if that differs."""
    letters = unit.get("letters") or unit["unit"]
    if letters.lower() == unit["unit"].lower():
        return letters
    return f"{letters} ({unit['unit']})"
