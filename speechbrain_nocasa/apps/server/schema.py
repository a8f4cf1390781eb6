"""What the API's description says beyond the result types."""

from dataclasses import dataclass
from typing import Any, Literal

from fastapi import FastAPI

_REFUSALS = {
    404: "No such model is served",
    408: "The upload stalled",
    413: "The upload is too large",
    422: "The recording, the prompt or the language cannot be used",
    503: "The queue is full",
}
# The keys of these depend on the model, so their types cannot name them.
_EXAMPLES = {
    ("PronunciationResult", "scores"): {
        "total": 8.7,
        "accuracy": 8.8,
        "fluency": 8.9,
        "prosody": 8.6,
    },
    ("PronunciationResult", "probabilities"): {"1": 0.1, "2": 0.2, "3": 0.7},
    ("WordFeedback", "scores"): {"accuracy": 6.3, "stress": 10, "total": 6.3},
    ("ChoiceResult", "probabilities"): {"ship": 0.03, "sheep": 0.97},
    ("FluencyResult", "probabilities"): {
        "low": 0.1,
        "medium": 0.3,
        "high": 0.6,
    },
    ("Health", "languages"): {"score": ["English", "Malay"]},
}


@dataclass(frozen=True)
class Refusal:
    """Why there is no result."""

    status: Literal["error"]
    message: str


@dataclass(frozen=True)
class Checked:
    """The text can be scored."""

    status: Literal["ok"]


@dataclass(frozen=True)
class Health:
    """The routes that have a model, their languages, and the queue's length."""

    status: Literal["ok"]
    routes: list[str]
    languages: dict[str, list[str]]
    queue: int


def replies(result: type) -> dict[int | str, dict[str, Any]]:
    """Describe all that a post can answer."""
    described: dict[int | str, dict[str, Any]] = {200: {"model": result}}
    for code, text in _REFUSALS.items():
        described[code] = {"model": Refusal, "description": text}
    return described


def complete_schema(app: FastAPI) -> None:
    """Make the description fit `to_dict`, once the app has all its routes."""
    types = app.openapi()["components"]["schemas"]
    # A free answer has no prompt, and a result leaves out what it lacks.
    for name in "PronunciationResult", "FluencyResult":
        types[name]["required"].remove("prompt")
    for (name, field), example in _EXAMPLES.items():
        types[name]["properties"][field]["examples"] = [example]
