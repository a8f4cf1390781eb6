"""The HTTP interface. It takes uploads and streams, and keeps nothing."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import FastAPI, File, Form, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.middleware.cors import CORSMiddleware

from ...audio import SAMPLE_RATE
from ...errors import InputError
from ...inference.choice import check_count, check_distinct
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
from ..report.card import render_card, render_choice
from .gate import Gate, Queue, error_response
from .learner import LearnerPage
from .schema import Checked, Health, complete_schema, replies
from .streams import Streams, most_streams
from .workers import Workers

_Audio = Annotated[
    UploadFile, File(description="A recording in any usual format")
]
_Prompt = Annotated[
    str,
    Form(description="The text to be read. Leave it out for a free answer."),
]
_Pronunciations = Annotated[
    str, Form(description="Each word's phones, like W IY | | B EH R")
]
_Language = Annotated[
    str, Form(description="A name or a code; by default the server's")
]


def create_app(
    pronunciation: ScorerSet[PronunciationScorer] | None,
    fluency: ScorerSet[FluencyScorer] | None,
    max_queue: int,
    max_upload_bytes: int,
    allowed_origins: Sequence[str] = (),
) -> FastAPI:
    """Return the application, with a queue in front of its scoring threads."""
    # Starlette would spill a larger upload into a temporary file.
    MultiPartParser.spool_max_size = max(
        MultiPartParser.spool_max_size, max_upload_bytes
    )
    app = FastAPIOffline(
        title="speechbrain-nocasa",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    queue, page = Queue(max_queue), LearnerPage(pronunciation, fluency)
    app.add_middleware(Gate, queue=queue, max_bytes=max_upload_bytes)
    if allowed_origins:
        # Outside the gate, so that an app can read its refusals too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After"],
        )
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    routes: dict[str, ScorerSet | None] = {
        "score": pronunciation,
        "choose": pronunciation,
        "fluency": fluency,
    }
    workers = Workers(most_streams(max_queue))
    streams = Streams(
        pronunciation, queue, workers, max_upload_bytes, allowed_origins
    )
    app.websocket("/stream")(streams.serve)

    def scorer_for(route: str, language: str) -> Any:
        if (scorers := routes[route]) is None:
            kind = "fluency" if route == "fluency" else "pronunciation"
            raise HTTPException(404, f"this server has no {kind} model")
        return scorers.get(language, offered_only=True)

    async def answer(
        request: Request,
        route: str,
        audio: UploadFile,
        language: str,
        score: Callable,
    ) -> Response:
        def work(samples: np.ndarray) -> Response:
            scorer = scorer_for(route, language)
            result = score(scorer, (samples, SAMPLE_RATE)).to_dict()
            if _is_for_a_page(request):
                render = render_choice if route == "choose" else render_card
                return HTMLResponse(render(result, samples))
            return Response(json.dumps(result), media_type="application/json")

        return await workers.score(await audio.read(), work)

    async def refuse(request: Request, error: Exception) -> Response:
        code, message = _refusal(error)
        is_plain = _is_for_a_page(request)
        return error_response(
            code, page.reword(message) if is_plain else message
        )

    for kind in HTTPException, RequestValidationError, InputError:
        app.add_exception_handler(kind, refuse)

    @app.post("/score", responses=replies(PronunciationResult))
    async def score(
        request: Request,
        audio: _Audio,
        prompt: _Prompt = "",
        pronunciations: _Pronunciations = "",
        strictness: Annotated[
            float, Form(description="From 0 to 1")
        ] = DEFAULT_STRICTNESS,
        timed: Annotated[
            bool, Form(description="Whether the teacher stopped the reading")
        ] = False,
        language: _Language = "",
    ) -> Response:
        """Score how a recording pronounces its prompt, or a free answer."""
        phones = split_pronunciations(pronunciations)
        return await answer(
            request,
            "score",
            audio,
            language,
            lambda scorer, take: scorer.score(
                take, prompt or None, phones, strictness, timed
            ),
        )

    @app.post("/choose", responses=replies(ChoiceResult))
    async def choose(
        request: Request,
        audio: _Audio,
        texts: Annotated[list[str], Form(description="Once for each text")],
        language: _Language = "",
    ) -> Response:
        """Say which of some texts a recording says, or that it says none."""
        return await answer(
            request,
            "choose",
            audio,
            language,
            lambda scorer, take: scorer.choose(take, texts),
        )

    @app.post("/fluency", responses=replies(FluencyResult))
    async def rate_fluency(
        request: Request,
        audio: _Audio,
        prompt: _Prompt = "",
        language: _Language = "",
    ) -> Response:
        """Measure and rate a recording's fluency."""
        return await answer(
            request,
            "fluency",
            audio,
            language,
            lambda scorer, take: scorer.score(take, prompt or None),
        )

    @app.post("/check", responses=replies(Checked))
    async def check(
        route: Annotated[
            Literal["score", "choose", "fluency"],
            Form(description="Where the recording will be sent"),
        ] = "score",
        prompt: _Prompt = "",
        texts: Annotated[
            Sequence[str], Form(description="For choose, once for each text")
        ] = (),
        pronunciations: _Pronunciations = "",
        language: _Language = "",
    ) -> Response:
        """Refuse a text as that route would, before anyone has read it."""

        def work() -> None:
            scorer = scorer_for(route, language)
            if route == "choose":
                check_count(texts)
                check_distinct(
                    texts, {t: scorer.check_prompt(t) for t in texts}
                )
            elif not prompt:
                if not scorer.rates_free_answers:
                    raise InputError(
                        "give a prompt: this model rates no free answers"
                    )
            elif route == "score":
                scorer.check_prompt(
                    prompt, split_pronunciations(pronunciations)
                )
            else:
                scorer.check_prompt(prompt)

        await workers.short(work)
        return JSONResponse(vars(Checked("ok")))

    @app.get("/health")
    async def health() -> Health:
        """Give the routes that have a model, their languages, and the queue."""
        served = {name: own.languages for name, own in routes.items() if own}
        return Health("ok", [*served], served, queue.length)

    app.get("/", include_in_schema=False)(page.response)
    complete_schema(app)
    return app


def _is_for_a_page(request: Request) -> bool:
    return request.headers.get("accept") == "text/html"


def _refusal(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if not isinstance(error, RequestValidationError):
        return 422, str(error)
    faults = (
        "audio must be an uploaded file"
        if fault["loc"][-1] == "audio"
        else f"{fault['loc'][-1]}: {fault['msg']}"
        for fault in error.errors()
    )
    return 422, "; ".join(faults)
