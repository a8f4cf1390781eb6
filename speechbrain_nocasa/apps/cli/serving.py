"""The command that starts the server."""

import argparse
from typing import Any

from ...errors import import_extra
from .options import OR_SHIPPED, add_fluency_options, add_network, model_choice


def add_serve(commands: Any) -> None:
    """Add `nocasa serve`."""
    parser = commands.add_parser("serve", help="score over HTTP, and in a page")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help=f"{OR_SHIPPED}; give it twice for pronunciation and fluency",
    )
    add_network(parser)
    add_fluency_options(parser, parser)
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
    for module in (
        "fastapi",
        "fastapi_offline",
        "python_multipart",
        "uvicorn",
        "websockets",
    ):
        import_extra(module, "serve")
    from ..server.run import serve

    choices = [
        model_choice(args, model, None) for model in args.model or [None]
    ]
    if args.asr is not None:
        choices.append(model_choice(args, None, args.asr))
    limits = args.max_queue, args.max_upload
    serve(choices, args.host, args.port, *limits, args.allow_origin)
