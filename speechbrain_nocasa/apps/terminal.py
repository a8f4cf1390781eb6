"""Results as the `nocasa` command prints them."""

from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from ..feedback.notes import word_grade, word_notes
from ..results import FluencyResult, PronunciationResult

_STYLES = {
    "good": "green",
    "fair": "yellow",
    "mispronounced": "bold red underline",
    "skipped": "red strike",
    "unrecorded": "dim",
}


def print_pronunciation(result: PronunciationResult) -> None:
    """Print the prompt coloured by score, the rating, and each mistake."""
    if result.status != "ok":
        print(f"No score, because {result.message}")
        return
    prompt, words = Text(result.prompt), result.to_dict().get("words", [])
    for word in words:
        end = word["offset"] + len(word["text"])
        prompt.stylize(_STYLES[word_grade(word)], word["offset"], end)
    Console(soft_wrap=True).print(prompt)

    if result.scores and result.probabilities:
        worst, *_, best = result.probabilities
        total = result.scores["total"]
        print(f"Rating: {total} (on a scale of {worst} to {best})")
        _print_bars(result.probabilities)
    elif result.scores:
        scores = (
            f"{name} {value:.1f}" for name, value in result.scores.items()
        )
        print(f"Out of 10: {', '.join(scores)}")
    for word in words:
        if notes := word_notes(word):
            when = "" if word["start"] is None else f" at {word['start']:.1f} s"
            print(f"- {word['text']}{when}: {'; '.join(notes)}")
    if result.review_reasons:
        print(f"A teacher should listen: {'; '.join(result.review_reasons)}.")


def print_fluency(result: FluencyResult) -> None:
    """Print the level, the transcript, the reasons and the measures."""
    if result.measures is None:
        print(f"No result, because {result.message}")
        return
    if result.level:
        print(f"Fluency: {result.level}")
        _print_bars(result.probabilities or {})
    heard = result.transcript or "(nothing clear)"
    print(f"Heard, as {result.language}: {heard}")
    for reason in result.reasons or ():
        print(f"- {reason}")
    for name, value in result.measures.to_dict().items():
        if isinstance(value, int | float):
            print(f"  {name:<25} {value:g}")


def _print_bars(probabilities: Mapping[str, float]) -> None:
    width = max(map(len, probabilities), default=0)
    for level, probability in probabilities.items():
        bar = "#" * round(30 * probability)
        print(f"  {level:>{width}} {probability:4.0%} {bar}".rstrip())
