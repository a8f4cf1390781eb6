"""The commands for many recordings: batch, evaluate, features and table."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..outputs import check_output, check_suffix
from .options import (
    OR_SHIPPED,
    add_fluency_options,
    add_model_options,
    add_network,
    add_overwrite,
    add_strictness,
    add_timed,
    model_choice,
)


def add_batch(commands: Any) -> None:
    """Add `nocasa batch`."""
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
        "--textgrid",
        metavar="FOLDER",
        type=Path,
        help="where to write a TextGrid of each recording, for Praat",
    )
    add_overwrite(parser, "--out, --report and the TextGrids")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=OR_SHIPPED)
    parser.add_argument(
        "--fluency",
        action="store_true",
        help="measure fluency, as a fluency --model and --asr do anyway",
    )
    add_network(parser)
    add_fluency_options(parser, source)
    add_strictness(parser)
    add_timed(parser)
    parser.set_defaults(run=_batch)


def _batch(args: argparse.Namespace) -> None:
    from ..batch.run import run_batch

    choice = model_choice(args, args.model, args.asr)
    if run_batch(
        args.table,
        args.out,
        choice,
        args.strictness,
        args.report,
        args.overwrite,
        args.textgrid,
        args.timed,
    ):
        sys.exit(1)


def add_evaluate(commands: Any) -> None:
    """Add `nocasa evaluate`."""
    parser = commands.add_parser(
        "evaluate",
        help="measure a model's agreement with raters",
        epilog="A recording that the model refuses counts as the lowest score.",
    )
    parser.add_argument(
        "data",
        metavar="TABLE_OR_CORPUS",
        type=Path,
        help="a table with the columns audio, text and score, or the folder of "
        "speechocean762",
    )
    parser.add_argument("--model", help=OR_SHIPPED)
    add_network(parser)
    add_model_options(parser)
    add_strictness(parser)
    parser.add_argument(
        "--split",
        choices=["train", "dev", "test", "all"],
        help="by default test, if there is one",
    )
    parser.add_argument(
        "--speakers",
        metavar="TABLE",
        type=Path,
        help="speechocean762's speakers and their splits, in place of its own",
    )
    parser.add_argument(
        "--from-text",
        action="store_true",
        help="take speechocean762's phones from the dictionary, as for users",
    )
    parser.add_argument("--out", type=Path, help="the predictions: .csv")
    add_overwrite(parser, "--out")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_evaluate)


def _evaluate(args: argparse.Namespace) -> None:
    if args.out:
        check_suffix(args.out, "--out", ".csv")
        check_output(args.out, args.overwrite, args.data, args.speakers)
    from ...evaluation.predictions import write_predictions
    from ..evaluate import evaluate

    evaluation = evaluate(
        args.data,
        model_choice(args, args.model, None),
        split=args.split,
        speakers=args.speakers,
        from_text=args.from_text,
        strictness=args.strictness,
    )
    print(json.dumps(evaluation.metrics) if args.json else evaluation)
    if args.json:
        for note in evaluation.notes:
            print(note, file=sys.stderr)
    if args.out:
        write_predictions(args.out, evaluation.predictions)


def add_features(commands: Any) -> None:
    """Add `nocasa features`."""
    parser = commands.add_parser(
        "features",
        help="export each sound's GOP features",
        epilog="The exit status is 1 if any recording has none.",
    )
    parser.add_argument(
        "data",
        metavar="TABLE_OR_KALDI_DIR",
        type=Path,
        help="a table with the columns audio and text, and if you like id and "
        "phones; or a folder with wav.scp and text",
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="the features: .npz or .ark"
    )
    add_overwrite(parser, "--out and the files beside it")
    parser.add_argument("--model", help=OR_SHIPPED)
    add_network(parser)
    add_model_options(parser)
    parser.add_argument(
        "--strict",
        action="store_true",
        help="use the English model's head that has heard only fluent speakers",
    )
    parser.set_defaults(run=_features)


def _features(args: argparse.Namespace) -> None:
    from ...inference.features import FeatureExtractor
    from ..features import export_features

    def open_extractor() -> FeatureExtractor:
        scorer = model_choice(args, args.model, None).open_pronunciation()
        return FeatureExtractor(scorer, args.strict)

    if export_features(args.data, args.out, open_extractor, args.overwrite):
        sys.exit(1)


def add_table(commands: Any) -> None:
    """Add `nocasa table`."""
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
    from ...evaluation.table import results_table

    print(results_table(args.folders))
