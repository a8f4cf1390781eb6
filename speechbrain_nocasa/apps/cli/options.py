"""The options that several commands have."""

import argparse
from typing import Any

from ...results import DEFAULT_STRICTNESS

_MODEL = "a model folder or a plain CTC model, by path or hub id"
OR_SHIPPED = f"{_MODEL}; by default that of --language"


def add_strictness(parser: argparse.ArgumentParser) -> None:
    """Add --strictness."""
    parser.add_argument(
        "--strictness",
        type=float,
        default=DEFAULT_STRICTNESS,
        help="from 0 to 1, how readily a sound is marked wrong (%(default)s)",
    )


def add_network(parser: argparse.ArgumentParser) -> None:
    """Add --network."""
    parser.add_argument(
        "--network",
        metavar="MODULE.CLASS",
        help="the class of your own network, if --model holds one",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add --language and --device."""
    parser.add_argument(
        "--language",
        help="a name or code, such as Malay or ta; by default English, or a "
        "model's own",
    )
    parser.add_argument(
        "--device",
        default="cpu",
        help="where the model runs: cpu (the default), cuda, cuda:1 or mps",
    )


def add_fluency_options(parser: argparse.ArgumentParser, source: Any) -> None:
    """Add those, and what chooses a fluency model. --asr goes in `source`."""
    source.add_argument(
        "--asr",
        metavar="WHISPER",
        help="a Whisper model, for fluency measures alone",
    )
    add_model_options(parser)
    parser.add_argument(
        "--rater",
        help="another of a fluency model's raters; llm_measures and llm_audio "
        "send data to the endpoint in OPENAI_BASE_URL, or else to OpenAI",
    )
    parser.add_argument("--llm-model", help="the endpoint's model")


def model_choice(
    args: argparse.Namespace, model: str | None, asr: str | None
) -> Any:
    """Return the `ModelChoice` of a command's options."""
    from ...inference.loading import ModelChoice

    return ModelChoice(
        model,
        asr,
        args.language,
        args.rater,
        args.llm_model,
        args.device,
        args.network,
        args.fluency,
    )


def add_overwrite(parser: argparse.ArgumentParser, what: str) -> None:
    """Add --overwrite, given the options whose files it replaces."""
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help=f"replace {what}, whatever is there",
    )


def add_timed(parser: argparse.ArgumentParser) -> None:
    """Add --timed."""
    parser.add_argument(
        "--timed",
        action="store_true",
        help="the reader was stopped, so the unread end is not a skip",
    )
