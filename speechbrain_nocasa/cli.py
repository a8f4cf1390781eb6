"""The `nocasa` command."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import InputError, exit_on_input_error
from .feedback.fields import DEFAULT_STRICTNESS

_AUDIO = "a recording in any usual format"
_MODEL = "a model folder, or its hub id"


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends it with a message and status 1."""
    parser = argparse.ArgumentParser(
        prog="nocasa", description="Score learners' speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add_command in _add_score, _add_fluency, _add_table:
        add_command(commands)
    args = parser.parse_args(argv)
    with exit_on_input_error():
        args.run(args)


def _add_score(commands: Any) -> None:
    parser = commands.add_parser(
        "score", help="rate a recording's pronunciation"
    )
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)
    parser.add_argument(
        "prompt", metavar="PROMPT", help="what the learner was asked to say"
    )
    parser.add_argument(
        "--model",
        help="a model folder or a plain CTC model, by path or hub id; by "
        "default the English model",
    )
    parser.add_argument(
        "--pronunciations",
        metavar="PHONES",
        help='each word\'s phones, like "W IY | | B EH R"; an empty entry '
        "keeps the usual ones",
    )
    parser.add_argument(
        "--strictness",
        type=float,
        default=DEFAULT_STRICTNESS,
        help="from 0 to 1, how readily a sound is marked wrong (%(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_score)


def _score(args: argparse.Namespace) -> None:
    # First, so that a bad recording is refused before the slow imports.
    recording = _decode(args.audio)
    from . import PronunciationScorer
    from .terminal import print_pronunciation

    phones = None
    if args.pronunciations is not None:
        phones = [p.strip() or None for p in args.pronunciations.split("|")]
    scorer = PronunciationScorer.from_pretrained(args.model)
    result = scorer.score(recording, args.prompt, phones, args.strictness)
    if args.json:
        print(json.dumps(result.to_dict()))
    else:
        print_pronunciation(result)


def _decode(path: str) -> tuple[Any, int]:
    from .audio import SAMPLE_RATE, load_audio

    return load_audio(path), SAMPLE_RATE


def _add_fluency(commands: Any) -> None:
    parser = commands.add_parser("fluency", help="rate a recording's fluency")
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)
    parser.add_argument(
        "--prompt", help="the text that was read; omit it for a free answer"
    )
    parser.add_argument(
        "--language", help="for --asr: a name or code; by default English"
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", help=_MODEL)
    source.add_argument(
        "--asr", metavar="WHISPER", help="a Whisper model, for measures alone"
    )
    parser.add_argument(
        "--rater",
        help="another of the model's raters; llm_measures and llm_audio send "
        "data to the endpoint in OPENAI_BASE_URL, or else to OpenAI",
    )
    parser.add_argument("--llm-model", help="the endpoint's model")
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would be sent"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_fluency)


def _fluency(args: argparse.Namespace) -> None:
    if args.asr is not None and args.rater:
        raise InputError("--rater needs a trained --model")
    recording = _decode(args.audio)
    from . import FluencyScorer
    from .languages import language_key
    from .terminal import print_fluency

    if args.asr is not None:
        scorer = FluencyScorer.from_whisper(args.asr, args.language)
    else:
        scorer = FluencyScorer.from_pretrained(
            args.model, rater=args.rater, llm_model=args.llm_model
        )
    spoken = scorer.language.name
    if language_key(args.language or spoken) != language_key(spoken):
        raise InputError(f"{args.model} rates {spoken}, not {args.language}")
    if args.dry_run:
        print(json.dumps(scorer.dry_run(recording, args.prompt), indent=1))
        return
    result = scorer.score(recording, args.prompt)
    if args.json:
        print(json.dumps(result.to_dict()))
    else:
        print_fluency(result)


def _add_table(commands: Any) -> None:
    parser = commands.add_parser(
        "table", help="gather finished training runs into results tables"
    )
    parser.add_argument(
        "folders",
        metavar="FOLDER",
        type=Path,
        nargs="+",
        help="a run's output folder, or a folder of runs",
    )
    parser.set_defaults(run=_table)


def _table(args: argparse.Namespace) -> None:
    from .runs.table import results_table

    print(results_table(args.folders))
