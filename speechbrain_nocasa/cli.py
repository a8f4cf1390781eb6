"""The `nocasa` command."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from .errors import exit_on_input_error


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends it with a message and status 1."""
    parser = argparse.ArgumentParser(
        prog="nocasa", description="Score learners' speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    score = commands.add_parser(
        "score", help="rate a recording's pronunciation"
    )
    score.add_argument(
        "audio", metavar="AUDIO", help="a recording in any usual format"
    )
    score.add_argument(
        "prompt", metavar="PROMPT", help="what the learner was asked to say"
    )
    score.add_argument(
        "--model", required=True, help="a model folder, or its hub id"
    )
    score.add_argument("--json", action="store_true", help="print JSON")
    score.set_defaults(run=_score)
    table = commands.add_parser(
        "table", help="gather finished training runs into results tables"
    )
    table.add_argument(
        "folders",
        metavar="FOLDER",
        type=Path,
        nargs="+",
        help="a run's output folder, or a folder of runs",
    )
    table.set_defaults(run=_table)
    args = parser.parse_args(argv)
    with exit_on_input_error():
        args.run(args)


def _table(args: argparse.Namespace) -> None:
    from .runs.table import results_table

    print(results_table(args.folders))


def _score(args: argparse.Namespace) -> None:
    from . import PronunciationScorer

    scorer = PronunciationScorer.from_pretrained(args.model)
    result = scorer.score(args.audio, args.prompt)
    if args.json:
        print(json.dumps(result.to_dict()))
    elif result.scores is None or result.probabilities is None:
        print(f"{result.prompt}: no score, because {result.message}")
    else:
        worst, *_, best = result.probabilities
        total = result.scores["total"]
        print(f"{result.prompt}: {total} (on a scale of {worst} to {best})")
        width = max(map(len, result.probabilities))
        for level, probability in result.probabilities.items():
            bar = "#" * round(30 * probability)
            print(f"  {level:>{width}} {probability:4.0%} {bar}".rstrip())
