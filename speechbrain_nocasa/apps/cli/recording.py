"""The commands for one recording: score, choose and fluency."""

import argparse
import gc
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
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

AUDIO = "a recording in any usual format"
_SENTENCE_SECONDS, _SENTENCE_CHARACTERS = 20, 250


def add_score(commands: Any) -> None:
    """Add `nocasa score`."""
    parser = commands.add_parser(
        "score", help="rate a recording's pronunciation"
    )
    parser.add_argument("audio", metavar="AUDIO", help=AUDIO)
    parser.add_argument(
        "prompt",
        metavar="PROMPT",
        nargs="?",
        help="what the learner was asked to say; omit it for a free answer",
    )
    parser.add_argument("--model", help=OR_SHIPPED)
    add_network(parser)
    add_model_options(parser)
    parser.add_argument(
        "--pronunciations",
        metavar="PHONES",
        default="",
        help='each word\'s phones, like "W IY | | B EH R"; an empty entry '
        "keeps the usual ones",
    )
    add_strictness(parser)
    add_timed(parser)
    parser.add_argument(
        "--asr",
        metavar="WHISPER",
        help="the Whisper model that transcribes a free answer",
    )
    parser.add_argument(
        "--textgrid",
        metavar="FILE",
        type=Path,
        help="also write words, sounds, verdicts and pauses for Praat",
    )
    add_overwrite(parser, "--textgrid")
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
    if args.textgrid:
        check_suffix(args.textgrid, "--textgrid", ".TextGrid")
        check_output(args.textgrid, args.overwrite)
    recording = _decode(args.audio)
    from ...text.prompts import split_pronunciations
    from ..terminal import print_pronunciation

    phones = split_pronunciations(args.pronunciations)
    scorer = model_choice(args, args.model, args.asr).open_pronunciation()
    with _suited_to(recording, args.prompt):
        result = scorer.score(
            recording, args.prompt, phones, args.strictness, args.timed
        )
    (_print_json if args.json else print_pronunciation)(result)
    if args.textgrid:
        from ...storage.files import replacing
        from ..textgrid import write_textgrid

        samples, rate = recording
        with replacing(args.textgrid) as draft:
            write_textgrid(draft, result.to_dict(), len(samples) / rate)


def add_choose(commands: Any) -> None:
    """Add `nocasa choose`."""
    parser = commands.add_parser(
        "choose", help="say which of some texts a recording says"
    )
    parser.add_argument("audio", metavar="AUDIO", help=AUDIO)
    parser.add_argument(
        "texts", metavar="TEXT", nargs="+", help="two or more, like ship sheep"
    )
    parser.add_argument("--model", help=OR_SHIPPED)
    add_network(parser)
    add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_choose)


@_without_collecting()
def _choose(args: argparse.Namespace) -> None:
    recording = _decode(args.audio)
    from ..terminal import print_choice

    scorer = model_choice(args, args.model, None).open_pronunciation()
    with _suited_to(recording, max(args.texts, key=len)):
        result = scorer.choose(recording, args.texts)
    (_print_json if args.json else print_choice)(result)


def add_fluency(commands: Any) -> None:
    """Add `nocasa fluency`."""
    parser = commands.add_parser(
        "fluency",
        help="measure and rate a recording's fluency",
        epilog="With no --model or --asr, the model of --language measures a "
        "reading of --prompt.",
    )
    parser.add_argument("audio", metavar="AUDIO", help=AUDIO)
    parser.add_argument(
        "--prompt", help="the text that was read; omit it for a free answer"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--model", help="a trained folder or its hub id, which gives a level"
    )
    add_fluency_options(parser, source)
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would be sent"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_fluency)


@_without_collecting()
def _fluency(args: argparse.Namespace) -> None:
    recording = _decode(args.audio)
    from ..terminal import print_fluency

    scorer = model_choice(args, args.model, args.asr).open_fluency()
    if args.dry_run:
        print(json.dumps(scorer.dry_run(recording, args.prompt), indent=1))
    else:
        with _suited_to(recording, args.prompt):
            result = scorer.score(recording, args.prompt)
        (_print_json if args.json else print_fluency)(result)


def _decode(path: str) -> tuple[Any, int]:
    """Read a recording first, so that a bad one is refused at once."""
    from ...audio import SAMPLE_RATE, load_audio

    return load_audio(path), SAMPLE_RATE


def _suited_to(
    recording: tuple[Any, int], prompt: str | None
) -> AbstractContextManager:
    """Spare a sentence the start of numba, which takes seconds at first."""
    from ...lobes.gop.compiling import without_numba

    samples, rate = recording
    is_sentence = len(samples) <= _SENTENCE_SECONDS * rate
    is_sentence &= len(prompt or "") <= _SENTENCE_CHARACTERS
    return without_numba() if is_sentence else nullcontext()


def _print_json(result: Any) -> None:
    print(json.dumps(result.to_dict()))
