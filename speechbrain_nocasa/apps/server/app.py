"""The HTTP interface. It takes uploads alone, and keeps nothing."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import FastAPI, File, Form, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from ...audio import SAMPLE_RATE, load_audio
from ...errors import InputError
from ...inference.fluency import FluencyScorer
from ...inference.pronunciation import PronunciationScorer
from ...inference.scorer_set import ScorerSet
from ...results import (
    DEFAULT_STRICTNESS,
    ChoiceResult,
    FluencyResult,
    PronunciationResult,
)
from ...text.prompts import split_pronunciations
from ..report.card import render_card, templates
from .gate import Gate, Queue, error_response

_PAGE_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src blob:; "
    "img-src data:"
)
_Audio = Annotated[
    UploadFile, File(description="A recording in any usual format")
]
_Language = Annotated[
    str, Form(description="A name or a code; by default the server's")
]


@dataclass(frozen=True)
class Refusal:
    """Why there is no result."""

    status: str
    message: str


def create_app(
    pronunciation: ScorerSet[PronunciationScorer] | None,
    fluency: ScorerSet[FluencyScorer] | None,
    max_queue: int,
    max_upload_bytes: int,
) -> FastAPI:
    """Return the application, with a queue in front of one scoring thread."""
    # Starlette would spill a larger upload into a temporary file.
    MultiPartParser.spool_max_size = max(
        MultiPartParser.spool_max_size, max_upload_bytes
    )
    app = FastAPIOffline(
        title="speechbrain-nocasa",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    queue = Queue(max_queue)
    app.add_middleware(Gate, queue=queue, max_bytes=max_upload_bytes)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in HTTPException, RequestValidationError, InputError:
        app.add_exception_handler(kind, _refuse)
    # One at a time: a clip already uses every core, and decoders keep state.
    worker = ThreadPoolExecutor(1)

    async def answer(
        audio: UploadFile,
        scorers: ScorerSet,
        language: str,
        score: Callable,
        as_card: bool = False,
    ) -> Response:
        def work() -> Response:
            scorer = scorers.get(language, offered_only=True)
            samples = load_audio(audio.file.read())
            result = score(scorer, (samples, SAMPLE_RATE)).to_dict()
            if as_card:
                return HTMLResponse(render_card(result, samples))
            return Response(json.dumps(result), media_type="application/json")

        return await asyncio.wrap_future(worker.submit(work))

    @app.post("/score", responses=_replies(PronunciationResult))
    async def score(
        request: Request,
        audio: _Audio,
        prompt: Annotated[str, Form(description="What was to be said")],
        pronunciations: Annotated[
            str, Form(description="Each word's phones, like W IY | | B EH R")
        ] = "",
        strictness: Annotated[
            float, Form(description="From 0 to 1")
        ] = DEFAULT_STRICTNESS,
        language: _Language = "",
    ) -> Response:
        """Score how a recording pronounces its prompt."""
        phones = split_pronunciations(pronunciations)
        return await answer(
            audio,
            _loaded(pronunciation, "pronunciation"),
            language,
            lambda scorer, take: scorer.score(take, prompt, phones, strictness),
            _wants_card(request),
        )

    @app.post("/choose", responses=_replies(ChoiceResult))
    async def choose(
        audio: _Audio,
        texts: Annotated[list[str], Form(description="Once for each text")],
        language: _Language = "",
    ) -> Response:
        """Say which of some texts a recording says, or that it says none."""
        return await answer(
            audio,
            _loaded(pronunciation, "pronunciation"),
            language,
            lambda scorer, take: scorer.choose(take, texts),
        )

    @app.post("/fluency", responses=_replies(FluencyResult))
    async def rate_fluency(
        request: Request,
        audio: _Audio,
        prompt: Annotated[
            str, Form(description="Empty for a free answer")
        ] = "",
        language: _Language = "",
    ) -> Response:
        """Measure and rate a recording's fluency."""
        return await answer(
            audio,
            _loaded(fluency, "fluency"),
            language,
            lambda scorer, take: scorer.score(take, prompt or None),
            _wants_card(request),
        )

    routes = {
        "score": pronunciation,
        "choose": pronunciation,
        "fluency": fluency,
    }
    served = {name: own.languages for name, own in routes.items() if own}

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Give the routes that have a model, their languages, and the queue."""
        return {
            "status": "ok",
            "routes": [*served],
            "languages": served,
            "queue": queue.length,
        }

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        shown = {name: own for name, own in served.items() if name != "choose"}
        html = templates().get_template("learner.html").render(routes=shown)
        return HTMLResponse(
            html, headers={"Content-Security-Policy": _PAGE_POLICY}
        )

    return app


def _wants_card(request: Request) -> bool:
    return request.headers.get("accept") == "text/html"


def _loaded(scorer: Any, kind: str) -> Any:
    if scorer is None:
        raise HTTPException(404, f"this server has no {kind} model")
    return scorer


def _replies(result: type) -> dict[int | str, dict[str, Any]]:
    refusals: dict[int | str, str] = {
        404: "No such model is served",
        413: "The upload is too large",
        422: "The recording, the prompt or the language cannot be used",
        503: "The queue is full",
    }
    replies: dict[int | str, dict[str, Any]] = {200: {"model": result}}
    return replies | {
        code: {"model": Refusal, "description": text}
        for code, text in refusals.items()
    }


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if not isinstance(error, RequestValidationError):
        return error_response(422, str(error))
    faults = (
        "audio must be an uploaded file"
        if fault["loc"][-1] == "audio"
        else f"{fault['loc'][-1]}: {fault['msg']}"
        for fault in error.errors()
    )
    return error_response(422, "; ".join(faults))
