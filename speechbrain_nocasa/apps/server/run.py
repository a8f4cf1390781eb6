"""Loads the models, and serves them until it is stopped."""

import ipaddress
import socket
import sys
from collections.abc import Sequence
from dataclasses import replace

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ...errors import InputError
from ...inference.fluency import FluencyScorer
from ...inference.loading import ModelChoice
from ...inference.pronunciation import PronunciationScorer
from .app import create_app


def serve(
    choices: Sequence[ModelChoice],
    host: str,
    port: int,
    max_queue: int,
    max_upload_mb: float,
) -> None:
    """Serve at most one model of each kind."""
    if max_queue < 1 or not 0 < max_upload_mb < 1e6:
        raise InputError("--max-queue and --max-upload must be above 0")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from error
    kinds = {choice.is_fluency(): choice for choice in choices}
    if len(kinds) < len(choices):
        raise InputError(
            "give one pronunciation model and one fluency model at most"
        )
    pronunciation: PronunciationScorer | None = None
    fluency: FluencyScorer | None = None
    if False in kinds:
        choice = kinds[False]
        if True in kinds and choice.model is None:
            # The language is then the fluency model's alone.
            choice = replace(choice, language=None)
        pronunciation = choice.open_pronunciation()
    if True in kinds:
        fluency = kinds[True].open_fluency()

    app = create_app(
        pronunciation, fluency, max_queue, round(max_upload_mb * 1e6)
    )
    address, port, *_ = listener.getsockname()
    name = f"[{address}]" if ":" in address else address
    if ipaddress.ip_address(address).is_loopback:
        # Or a web page could point a name of its own at this server.
        app.add_middleware(
            TrustedHostMiddleware, allowed_hosts=[name, "localhost"]
        )
    print(
        f"Serving on http://{name}:{port}/ (API at /docs)",
        file=sys.stderr,
        flush=True,
    )
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
