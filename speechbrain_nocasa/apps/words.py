"""The prompt's words, in `to_dict` of either kind of result."""

from ..feedback.notes import word_grade

_FLUENCY_GRADES = {"correct": "good", "misread": "missed"}


def graded_words(result: dict) -> list[dict]:
    """Return the words, each with the `grade` that colours it."""
    return [word | {"grade": _grade(word)} for word in result.get("words", ())]


def count_correct(result: dict) -> tuple[int, int]:
    """Return how many words were read correctly, and how many were recorded."""
    verdicts = [word["verdict"] for word in result.get("words", ())]
    return verdicts.count("correct"), len(verdicts) - verdicts.count(
        "unrecorded"
    )


def _grade(word: dict) -> str:
    if "units" in word:
        return word_grade(word)
    return _FLUENCY_GRADES.get(word["verdict"], word["verdict"])
