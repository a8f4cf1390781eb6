"""Results as the `nocasa` command prints them."""

from collections.abc import Iterator, Mapping

from rich.console import Console
from rich.text import Text

from .feedback.fields import WordFeedback
from .inference.results import FluencyResult, PronunciationResult

_GOOD_WORD = 8.5
_STYLES = {
    "mispronounced": "bold red underline",
    "skipped": "red strike",
    "unrecorded": "dim",
}


def print_pronunciation(result: PronunciationResult) -> None:
    """Print the prompt coloured by score, the rating, and each mistake."""
    if result.status != "ok":
        print(f"No score, because {result.message}")
        return
    prompt = Text(result.prompt)
    for word in result.words or ():
        fair = "green" if (word.score or 0) >= _GOOD_WORD else "yellow"
        style = _STYLES.get(word.verdict, fair)
        prompt.stylize(style, word.offset, word.offset + len(word.text))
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
    for word in result.words or ():
        if notes := [*_notes(word)]:
            when = "" if word.start is None else f" at {word.start:.1f} s"
            print(f"- {word.text}{when}: {'; '.join(notes)}")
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


def _notes(word: WordFeedback) -> Iterator[str]:
    if word.verdict == "skipped":
        yield "skipped"
        return
    if word.verdict == "mispronounced":
        yield f"mispronounced ({word.score:.1f} of 10)"
    for unit in word.units:
        if unit.verdict == "substituted":
            yield f"{unit.unit} sounded like {unit.heard}"
        elif unit.verdict == "omitted":
            yield f"{unit.unit} was left out"
    for sound in word.added:
        place = "at the start"
        if sound.position:
            place = f"after {word.units[sound.position - 1].unit}"
        yield f"{sound.unit} was added {place}"
    if word.repeats:
        yield f"said {word.repeats + 1} times"


def _print_bars(probabilities: Mapping[str, float]) -> None:
    width = max(map(len, probabilities), default=0)
    for level, probability in probabilities.items():
        bar = "#" * round(30 * probability)
        print(f"  {level:>{width}} {probability:4.0%} {bar}".rstrip())
