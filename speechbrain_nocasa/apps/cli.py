"""The `nocasa` command. It imports what is slow only once that is needed."""

import argparse
import gc
import io
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import exit_on_input_error, import_extra
from ..results import DEFAULT_STRICTNESS

_AUDIO = "a recording in any usual format"
_MODEL = "a model folder or a plain CTC model, by path or hub id"
_OR_SHIPPED = f"{_MODEL}; by default that of --language"
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends it with a message and status 1."""
    parser = argparse.ArgumentParser(
        prog="nocasa", description="Score learners' speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (
        _add_score,
        _add_choose,
        _add_fluency,
        _add_batch,
        _add_serve,
        _add_table,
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


def _add_score(commands: Any) -> None:
    parser = commands.add_parser(
        "score", help="rate a recording's pronunciation"
    )
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)
    parser.add_argument(
        "prompt",
        metavar="PROMPT",
        nargs="?",
        help="what the learner was asked to say; omit it for a free answer",
    )
    parser.add_argument("--model", help=_OR_SHIPPED)
    _add_network(parser)
    _add_model_options(parser)
    parser.add_argument(
        "--pronunciations",
        metavar="PHONES",
        default="",
        help='each word\'s phones, like "W IY | | B EH R"; an empty entry '
        "keeps the usual ones",
    )
    _add_strictness(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_score)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Spare a short command the searches for garbage among its imports."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_without_collecting()
def _score(args: argparse.Namespace) -> None:
    recording = _decode(args.audio)
    from ..text.prompts import split_pronunciations
    from .terminal import print_pronunciation

    phones = split_pronunciations(args.pronunciations)
    scorer = _choice(args, args.model, None).open_pronunciation()
    result = scorer.score(recording, args.prompt, phones, args.strictness)
    (_print_json if args.json else print_pronunciation)(result)


def _add_choose(commands: Any) -> None:
    parser = commands.add_parser(
        "choose", help="say which of some texts a recording says"
    )
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)
    parser.add_argument(
        "texts", metavar="TEXT", nargs="+", help="two or more, like ship sheep"
    )
    parser.add_argument("--model", help=_OR_SHIPPED)
    _add_network(parser)
    _add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_choose)


@_without_collecting()
def _choose(args: argparse.Namespace) -> None:
    recording = _decode(args.audio)
    from .terminal import print_choice

    scorer = _choice(args, args.model, None).open_pronunciation()
    result = scorer.choose(recording, args.texts)
    (_print_json if args.json else print_choice)(result)


def _add_fluency(commands: Any) -> None:
    parser = commands.add_parser(
        "fluency",
        help="measure and rate a recording's fluency",
        epilog="With no --model or --asr, the model of --language measures a "
        "reading of --prompt.",
    )
    parser.add_argument("audio", metavar="AUDIO", help=_AUDIO)
    parser.add_argument(
        "--prompt", help="the text that was read; omit it for a free answer"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--model", help="a trained folder or its hub id, which gives a level"
    )
    _add_fluency_options(parser, source)
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would be sent"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_fluency)


@_without_collecting()
def _fluency(args: argparse.Namespace) -> None:
    recording = _decode(args.audio)
    from .terminal import print_fluency

    scorer = _choice(args, args.model, args.asr).open_fluency()
    if args.dry_run:
        print(json.dumps(scorer.dry_run(recording, args.prompt), indent=1))
    else:
        result = scorer.score(recording, args.prompt)
        (_print_json if args.json else print_fluency)(result)


def _add_batch(commands: Any) -> None:
    parser = commands.add_parser(
        "batch",
        help="score a table of recordings",
        epilog="The same command goes on after a stop. The exit status is 1 if "
        "any row has an error.",
    )
    parser.add_argument(
        "table",
        metavar="TABLE",
        type=Path,
        help="a CSV, TSV, .xlsx or .ods with the columns audio and text, and "
        "if you like speaker, score, id and language",
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="the results: .csv or .jsonl"
    )
    parser.add_argument(
        "--report", type=Path, help="a page for a teacher: .html"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace --out and --report, whatever they hold",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=_OR_SHIPPED)
    parser.add_argument(
        "--fluency",
        action="store_true",
        help="measure fluency, as a fluency --model and --asr do anyway",
    )
    _add_network(parser)
    _add_fluency_options(parser, source)
    _add_strictness(parser)
    parser.set_defaults(run=_batch)


def _batch(args: argparse.Namespace) -> None:
    from .batch.run import run_batch

    choice = _choice(args, args.model, args.asr)
    if run_batch(
        args.table,
        args.out,
        choice,
        args.strictness,
        args.report,
        args.overwrite,
    ):
        sys.exit(1)


def _add_serve(commands: Any) -> None:
    parser = commands.add_parser("serve", help="score over HTTP, and in a page")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help=f"{_OR_SHIPPED}; give it twice for pronunciation and fluency",
    )
    _add_network(parser)
    _add_fluency_options(parser, parser)
    for flag, default, meaning in (
        ("--host", "127.0.0.1", "the address to listen on"),
        ("--port", 8000, "0 takes a free one"),
        ("--max-queue", 16, "the requests in hand, past which it answers 503"),
        ("--max-upload", 64.0, "in MB, past which it answers 413"),
    ):
        parser.add_argument(
            flag,
            type=type(default),
            default=default,
            help=f"{meaning} ({default})",
        )
    parser.add_argument(
        "--allow-origin",
        metavar="URL",
        action="append",
        default=[],
        help="a web app that may call this server, like https://example.org; "
        "give it once for each",
    )
    parser.set_defaults(run=_serve)


def _serve(args: argparse.Namespace) -> None:
    for module in "fastapi", "fastapi_offline", "python_multipart", "uvicorn":
        import_extra(module, "serve")
    from .server.run import serve

    choices = [_choice(args, model, None) for model in args.model or [None]]
    if args.asr is not None:
        choices.append(_choice(args, None, args.asr))
    limits = args.max_queue, args.max_upload
    serve(choices, args.host, args.port, *limits, args.allow_origin)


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
    from ..evaluation.table import results_table

    print(results_table(args.folders))


def _add_strictness(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strictness",
        type=float,
        default=DEFAULT_STRICTNESS,
        help="from 0 to 1, how readily a sound is marked wrong (%(default)s)",
    )


def _add_network(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--network",
        metavar="MODULE.CLASS",
        help="the class of your own network, if --model holds one",
    )


def _add_model_options(parser: argparse.ArgumentParser) -> None:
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


def _add_fluency_options(parser: argparse.ArgumentParser, source: Any) -> None:
    source.add_argument(
        "--asr",
        metavar="WHISPER",
        help="a Whisper model, for fluency measures alone",
    )
    _add_model_options(parser)
    parser.add_argument(
        "--rater",
        help="another of a fluency model's raters; llm_measures and llm_audio "
        "send data to the endpoint in OPENAI_BASE_URL, or else to OpenAI",
    )
    parser.add_argument("--llm-model", help="the endpoint's model")


def _choice(
    args: argparse.Namespace, model: str | None, asr: str | None
) -> Any:
    from ..inference.loading import ModelChoice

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


def _decode(path: str) -> tuple[Any, int]:
    """Read a recording first, so that a bad one is refused at once."""
    from ..audio import SAMPLE_RATE, load_audio

    return load_audio(path), SAMPLE_RATE


def _print_json(result: Any) -> None:
    print(json.dumps(result.to_dict()))
