"""Results that are written by hand, and a report on them."""

import re
from dataclasses import replace
from types import SimpleNamespace

from speechbrain_nocasa.apps.ratings import Ratings
from speechbrain_nocasa.apps.report.page import ReportRow, write_report
from speechbrain_nocasa.intake import REASONS
from speechbrain_nocasa.results import (
    Measures,
    PronunciationResult,
    UnitFeedback,
    WordFeedback,
)
from speechbrain_nocasa.scale import SENTENCE_SCORES

WORD_SECONDS = 0.5


def word(spelling, offset=0, start=0.0, **fields):
    """Make a word of "th:TH>S i:IH n:N", where > gives what was heard."""
    text, units = "", []
    for part in spelling.split():
        letters, unit, arrow, heard = re.fullmatch(
            r"(.*):([^>]+)(>?)(.*)", part
        ).groups()
        verdict = "substituted" if heard else "omitted" if arrow else "correct"
        units.append(
            UnitFeedback(
                unit,
                0.0 if arrow else 2.0,
                verdict,
                (heard or None) if arrow else unit,
                0.9,
                start,
                start,
                ipa=unit,
                letters=letters,
                offset=offset + len(text),
            )
        )
        text += letters
    is_wrong = ">" in spelling
    made = WordFeedback(
        text,
        offset,
        "mispronounced" if is_wrong else "correct",
        4.0 if is_wrong else 9.8,
        start=start,
        end=start + WORD_SECONDS,
        units=tuple(units),
    )
    return replace(made, **fields)


def reading(prompt, total=8.0, pace=90.0, pauses=(), words=None, **fields):
    """Make `to_dict` of a result, given the fields of any word by its index."""
    made = []
    for index, found in enumerate(re.finditer(r"[^\s,.!]+", prompt)):
        own = {"spelling": f"{found[0]}:AH"} | (words or {}).get(index, {})
        if own.get("verdict") == "skipped":
            own |= {"end": None, "score": 0.0}
        one = word(offset=found.start(), start=index * WORD_SECONDS, **own)
        made.append(one if one.end else replace(one, start=None))
    measures = Measures(
        0, 3, len(pauses), 0, pauses, pace, words_correct_per_minute=pace
    )
    result = PronunciationResult(
        "ok",
        prompt,
        dict.fromkeys(SENTENCE_SCORES, total),
        words=tuple(made),
        measures=measures,
    )
    return replace(result, **fields).to_dict()


def refusal(status, message=None):
    message = message or REASONS[status]
    return PronunciationResult(status, "a b c d", message=message).to_dict()


OUT_OF_TEN = Ratings(SimpleNamespace(gives_ratings=True, scale=None))


def table_of(takes, audio="", language="English"):
    """Return a report's rows and `result_of`, given speakers and results."""
    rows = [
        ReportRow(
            f"3B.csv row {row + 2}",
            {
                "id": f"take {row}",
                "speaker": speaker,
                "audio": str(audio),
                "text": result.get("prompt", ""),
                "score": "",
            },
            str(audio),
            language,
            row,
        )
        for row, (speaker, result) in enumerate(takes)
    ]
    return rows, lambda row: takes[row][1]


def report_on(path, takes, **options):
    write_report(path, "3B", *table_of(takes, **options), OUT_OF_TEN)
    return path
