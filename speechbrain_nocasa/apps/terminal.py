"""Results as the `nocasa` command prints them."""

from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.text import Text

from ..feedback.notes import word_notes
from ..results import ChoiceResult, FluencyResult, PronunciationResult
from .words import count_correct, graded_words

_STYLES = {
    "good": "green",
    "fair": "yellow",
    "mispronounced": "bold red underline",
    "missed": "bold red underline",
    "skipped": "red strike",
    "unrecorded": "dim",
}
_BAR = 30


def print_pronunciation(result: PronunciationResult) -> None:
    """Print the prompt coloured by score, the rating, and each mistake."""
    if result.status != "ok":
        print(f"No score, because {result.message}")
        return
    fields = result.to_dict()
    words = graded_words(fields)
    _print_prompt(result.prompt, words)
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
    elif words:
        correct, recorded = count_correct(fields)
        print(
            f"Read {correct} of {recorded} words correctly, "
            f"completeness {result.completeness:.0%}"
        )
    for word in words:
        if notes := word_notes(word):
            when = "" if word["start"] is None else f" at {word['start']:.1f} s"
            print(f"- {word['text']}{when}: {'; '.join(notes)}")
    _print_review(result.review_reasons)


def print_choice(result: ChoiceResult) -> None:
    """Print which text was said, and how likely each is."""
    if result.choice is None:
        print(f"No choice, because {result.message}")
        return
    print(f"Heard: {result.choice}")
    # The text comes last, as no script's width can then misalign the bars.
    for text, probability in (result.probabilities or {}).items():
        print(f"  {probability:4.0%} {_bar(probability):<{_BAR}} {text}")


def print_fluency(result: FluencyResult) -> None:
    """Print the level, the transcript, the reasons and the measures."""
    if result.measures is None:
        print(f"No result, because {result.message}")
        return
    if result.level:
        print(f"Fluency: {result.level}")
        _print_bars(result.probabilities or {})
    if result.prompt and result.words:
        _print_prompt(result.prompt, graded_words(result.to_dict()))
    if result.transcript_failed is not None:
        heard = result.transcript or "(nothing clear)"
        print(f"Heard, as {result.language}: {heard}")
    for reason in result.reasons or ():
        print(f"- {reason}")
    for name, value in result.measures.to_dict().items():
        if isinstance(value, int | float):
            print(f"  {name:<25} {value:g}")
    _print_review(result.review_reasons)


def _print_prompt(prompt: str, words: Sequence[dict]) -> None:
    text = Text(prompt)
    for word in words:
        end = word["offset"] + len(word["text"])
        text.stylize(_STYLES[word["grade"]], word["offset"], end)
    Console(soft_wrap=True).print(text)


def _print_review(reasons: Sequence[str] | None) -> None:
    if reasons:
        print(f"A teacher should listen: {'; '.join(reasons)}.")


def _bar(probability: float) -> str:
    return "#" * round(_BAR * probability)


def _print_bars(probabilities: Mapping[str, float]) -> None:
    width = max(map(len, probabilities), default=0)
    for level, probability in probabilities.items():
        bar = _bar(probability)
        print(f"  {level:>{width}} {probability:4.0%} {bar}".rstrip())
