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
from ...inference.scorer_set import ScorerSet, open_scorers
from ...models.languages import shipped_model
from .app import create_app
from .origins import as_origin


def serve(
    choices: Sequence[ModelChoice],
    host: str,
    port: int,
    max_queue: int,
    max_upload_mb: float,
    allowed_origins: Sequence[str] = (),
) -> None:
    """Serve at most one model of each kind."""
    if max_queue < 1 or not 0 < max_upload_mb < 1e6:
        raise InputError("--max-queue and --max-upload must be above 0")
    origins = [*map(as_origin, allowed_origins)]
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from error
    # Or the body of each reply would wait 40 ms for the answer to its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(
        *open_routes(choices), max_queue, round(max_upload_mb * 1e6), origins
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
    # Compressing sound would cost more time than it saves.
    config = uvicorn.Config(
        app, log_level="warning", ws_per_message_deflate=False
    )
    uvicorn.Server(config).run([listener])


def open_routes(
    choices: Sequence[ModelChoice],
) -> tuple[
    ScorerSet[PronunciationScorer] | None, ScorerSet[FluencyScorer] | None
]:
    """Load the scorers of pronunciation and of fluency, where there are any."""
    kinds = {choice.is_fluency(): choice for choice in choices}
    if len(kinds) < len(choices):
        raise InputError(
            "give one pronunciation model and one fluency model at most"
        )
    pronunciation = fluency = None
    if choice := kinds.get(False):
        is_default = choice.model is None
        if is_default and True in kinds and not shipped_model(choice.language):
            # The language is then the fluency model's alone.
            choice = replace(choice, language=None)
        pronunciation = open_scorers(choice, ModelChoice.open_pronunciation)
        if is_default:
            fluency = fluency_of(pronunciation)
    if choice := kinds.get(True):
        fluency = open_scorers(choice, ModelChoice.open_fluency)
    return pronunciation, fluency


def fluency_of(
    scorers: ScorerSet[PronunciationScorer],
) -> ScorerSet[FluencyScorer]:
    """Measure readings with the scorers that are in memory anyway."""
    return ScorerSet(
        FluencyScorer.from_pronunciation(scorers.default),
        scorers.languages,
        lambda name: FluencyScorer.from_pronunciation(scorers.get(name)),
    )
