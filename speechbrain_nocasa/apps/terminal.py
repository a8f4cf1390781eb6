"""Results as the `nocasa` command prints them."""

from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.text import Text

from ..feedback.notes import marked_text, reading_notes
from ..feedback.word_notes import word_grade
from ..results import ChoiceResult, FluencyResult, PronunciationResult
from .words import SCORE_MEANINGS, count_correct, is_free_answer, words_a_minute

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
    """Print the text coloured by score, the rating, the notes and the pace."""
    if result.status != "ok":
        print(f"No score, because {result.message}")
        return
    fields = result.to_dict()
    _print_text(fields, "Heard: " if is_free_answer(fields) else "")
    if result.scores and result.probabilities:
        worst, *_, best = result.probabilities
        total = result.scores["total"]
        print(f"Rating: {total} (on a scale of {worst} to {best})")
        _print_bars(result.probabilities)
    elif result.scores:
        scores = (
            f"{name} {value:.1f}"
            # The one name that is not an everyday word.
            + (f" ({SCORE_MEANINGS[name]})" if name == "prosody" else "")
            for name, value in result.scores.items()
        )
        print(f"Out of 10: {', '.join(scores)}")
    elif result.words:
        correct, recorded = count_correct(fields)
        print(
            f"Read {correct} of {recorded} words correctly, "
            f"completeness {result.completeness:.0%}"
        )
    for note in reading_notes(fields):
        when = "" if note.start is None else f" at {note.start:.1f} s"
        print(f"- {note.subject}{when}: {note.finding}")
        if note.tip:
            print(f"  {note.tip}")
    _print_pace(fields)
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
        _print_text(result.to_dict())
    if result.transcript_failed is not None:
        heard = result.transcript or "(nothing clear)"
        print(f"Heard, as {result.language}: {heard}")
    for reason in result.reasons or ():
        print(f"- {reason}")
    for name, value in result.measures.to_dict().items():
        if isinstance(value, int | float):
            print(f"  {name:<25} {value:g}")
    _print_review(result.review_reasons)


def _print_text(result: dict, heading: str = "") -> None:
    text = Text(marked_text(result))
    for word in result.get("words", ()):
        end = word["offset"] + len(word["text"])
        text.stylize(_STYLES[word_grade(word)], word["offset"], end)
    Console(soft_wrap=True).print(Text(heading) + text)


def _print_pace(result: dict) -> None:
    if (pace := words_a_minute(result)) is None:
        return
    measures = result["measures"]
    counted = "words"
    if not is_free_answer(result):
        counted = "words correct"
        if "scores" in result:
            print(
                "Read {} of {} words correctly".format(*count_correct(result))
            )
    pauses = measures["num_pauses"]
    print(
        f"Pace: {pace:.0f} {counted} a minute, over "
        f"{measures['total_duration']:.1f} s with {pauses or 'no'} "
        f"pause{'' if pauses == 1 else 's'}"
    )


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
