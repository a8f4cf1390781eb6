"""The `nocasa` command. It imports what is slow only once that is needed."""

import argparse
import io
import sys
from collections.abc import Sequence

from ...errors import exit_on_input_error
from .corpora import add_batch, add_evaluate, add_features, add_table
from .recording import add_choose, add_fluency, add_score
from .serving import add_serve

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends it with a message and status 1."""
    parser = argparse.ArgumentParser(
        prog="nocasa", description="Score learners' speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (
        add_score,
        add_choose,
        add_fluency,
        add_batch,
        add_serve,
        add_evaluate,
        add_features,
        add_table,
    ):
        add(commands)
    # Not every command has these.
    parser.set_defaults(
        asr=None, rater=None, llm_model=None, network=None, fluency=False
    )
    args = parser.parse_args(argv)
    _print_any_script()
    try:
        with exit_on_input_error():
            args.run(args)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _print_any_script() -> None:
    """Windows gives a pipe or a file an encoding that lacks Tamil and IPA."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
