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
from ...results import DEFAULT_STRICTNESS, FluencyResult, PronunciationResult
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


@dataclass(frozen=True)
class Refusal:
    """Why there is no result."""

    status: str
    message: str


def create_app(
    pronunciation: PronunciationScorer | None,
    fluency: FluencyScorer | None,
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
        request: Request, audio: UploadFile, score: Callable
    ) -> Response:
        def work() -> Response:
            samples = load_audio(audio.file.read())
            result = score((samples, SAMPLE_RATE)).to_dict()
            if request.headers.get("accept") == "text/html":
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
    ) -> Response:
        """Score how a recording pronounces its prompt."""
        scorer, phones = (
            _loaded(pronunciation, "pronunciation"),
            split_pronunciations(pronunciations),
        )
        return await answer(
            request,
            audio,
            lambda take: scorer.score(take, prompt, phones, strictness),
        )

    @app.post("/fluency", responses=_replies(FluencyResult))
    async def rate_fluency(
        request: Request,
        audio: _Audio,
        prompt: Annotated[
            str, Form(description="Empty for a free answer")
        ] = "",
    ) -> Response:
        """Measure and rate a recording's fluency."""
        scorer = _loaded(fluency, "fluency")
        return await answer(
            request, audio, lambda take: scorer.score(take, prompt or None)
        )

    served = [
        name
        for name, model in [("score", pronunciation), ("fluency", fluency)]
        if model
    ]

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Say which routes have a model, and how many requests are in hand."""
        return {"status": "ok", "routes": served, "queue": queue.length}

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        html = templates().get_template("learner.html").render(routes=served)
        return HTMLResponse(
            html, headers={"Content-Security-Policy": _PAGE_POLICY}
        )

    return app


def _loaded(scorer: Any, kind: str) -> Any:
    if scorer is None:
        raise HTTPException(404, f"this server has no {kind} model")
    return scorer


def _replies(result: type) -> dict[int | str, dict[str, Any]]:
    refusals: dict[int | str, str] = {
        404: "No such model is served",
        413: "The upload is too large",
        422: "The recording or the prompt cannot be used",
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
