"""What the terminal, the CSV and the pages say of a result as a whole."""

# What each of the English model's scores is about.
SCORE_MEANINGS = {
    "accuracy": "the right sounds",
    "fluency": "a smooth pace",
    "prosody": "rhythm and tune",
}
# Over fewer words, a rate says more about their length than about the reader.
_FEWEST_FOR_PACE = 3


def count_correct(result: dict) -> tuple[int, int]:
    """Return how many words were read correctly, and how many were recorded."""
    verdicts = [word["verdict"] for word in result.get("words", ())]
    return verdicts.count("correct"), len(verdicts) - verdicts.count(
        "unrecorded"
    )


def is_free_answer(result: dict) -> bool:
    """Whether the speaker had no text to read."""
    return not result.get("prompt")


def words_a_minute(result: dict) -> float | None:
    """Return the words correct a minute, or all the words of a free answer."""
    measures = result.get("measures", {})
    if is_free_answer(result):
        return measures.get("speed")
    if count_correct(result)[1] < _FEWEST_FOR_PACE:
        return None
    return measures.get("words_correct_per_minute")
