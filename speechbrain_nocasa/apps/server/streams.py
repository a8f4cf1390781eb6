"""The WebSocket that takes a reading as it comes. See docs/streaming.md."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from ...errors import InputError
from ...inference.pronunciation import PronunciationScorer
from ...inference.scorer_set import ScorerSet
from ...inference.stream import Stream
from ...limits import RECORDING_SECONDS
from ...results import DEFAULT_STRICTNESS
from ...text.prompts import split_pronunciations
from ..report.card import render_card
from . import gate
from .origins import is_allowed
from .workers import Workers

_SAMPLE = np.dtype("<i2")
_PLACES_FOR_EACH = 4
# A trickle of audio must not keep its place for ever.
_LONGEST_SECONDS = 1.2 * RECORDING_SECONDS
# WebSocket's codes for closing.
_DONE, _REFUSED, _TRY_LATER = 1000, 1008, 1013


class Opening(BaseModel):
    """A stream's first message: the fields of `/score`, and the sample rate."""

    model_config = ConfigDict(extra="forbid")

    prompt: str
    rate: int = Field(ge=4000, le=384000)
    pronunciations: str = ""
    strictness: float = DEFAULT_STRICTNESS
    timed: bool = False
    language: str = ""
    card: bool = False


def most_streams(max_queue: int) -> int:
    """A stream keeps its place for minutes, so streams get few of them."""
    return max(max_queue // _PLACES_FOR_EACH, 1)


class Streams:
    """Admits streams as `Gate` does posts."""

    def __init__(
        self,
        scorers: ScorerSet[PronunciationScorer] | None,
        queue: gate.Queue,
        workers: Workers,
        max_bytes: int,
        allowed_origins: Sequence[str],
    ) -> None:
        self._scorers, self._queue = scorers, queue
        self._max_bytes, self._origins = max_bytes, allowed_origins
        self._open = gate.Queue(most_streams(queue.limit))
        self._run = workers.stream

    async def serve(self, socket: WebSocket) -> None:
        """Score one reading, or say why not."""
        if not is_allowed(socket.headers, self._origins):
            return await socket.close(_REFUSED)
        await socket.accept()
        code, message = _DONE, ""
        with suppress(WebSocketDisconnect):
            if self._queue.is_full or self._open.is_full:
                code, message = _TRY_LATER, gate.BUSY
            elif message := await self._score(socket):
                code = _REFUSED
            if message:
                await socket.send_json({"status": "error", "message": message})
            await socket.close(code)

    async def _score(self, socket: WebSocket) -> str:
        """Return any reason for refusing the stream."""
        if self._scorers is None:
            return "this server has no pronunciation model"
        try:
            with self._queue.place(), self._open.place():
                async with asyncio.timeout(_LONGEST_SECONDS):
                    opening = _opening(await _receive(socket))
                    stream = await self._run(
                        partial(_start, self._scorers, opening)
                    )
                    reading = _Reading(socket, opening, stream, self._run)
                    await gate.first_of(
                        reading.listen(self._max_bytes), reading.answer()
                    )
        except InputError as error:
            return str(error)
        except TimeoutError:
            return "the stream stalled"
        return ""


class _Reading:
    """Listens while it answers, so that each pass takes all that has come."""

    def __init__(
        self, socket: WebSocket, opening: Opening, stream: Stream, run: Callable
    ) -> None:
        self._socket, self._opening = socket, opening
        self._stream, self._run = stream, run
        self._audio, self._has_ended = bytearray(), False
        self._has_news = asyncio.Event()

    async def listen(self, max_bytes: int) -> None:
        received = 0
        while isinstance(message := await _receive(self._socket), bytes):
            if (received := received + len(message)) > max_bytes:
                raise InputError(gate.over_the_limit(max_bytes))
            self._audio += message
            self._has_news.set()
        if message != "end":
            raise InputError('send audio as binary messages, and then "end"')
        self._has_ended = True
        self._has_news.set()
        while (await self._socket.receive())["type"] != "websocket.disconnect":
            pass
        raise WebSocketDisconnect

    async def answer(self) -> None:
        await self._socket.send_json({"status": "ready"})
        sent = 0
        while await self._has_news.wait() and not self._has_ended:
            self._has_news.clear()
            feed = partial(self._stream.feed, *self._take_audio())
            if new := (await self._run(feed))[sent:]:
                sent += len(new)
                await self._socket.send_json({"words": [*map(asdict, new)]})
        await self._socket.send_json(await self._run(self._finish))

    def _take_audio(self) -> tuple[np.ndarray, int]:
        """A message may end in the middle of a sample."""
        size = len(self._audio) - len(self._audio) % _SAMPLE.itemsize
        samples = np.frombuffer(self._audio[:size], _SAMPLE)
        del self._audio[:size]
        return samples, self._opening.rate

    def _finish(self) -> dict:
        result = self._stream.finish(*self._take_audio()).to_dict()
        if self._opening.card:
            return {"card": render_card(result, self._stream.samples)}
        return {"result": result}


async def _receive(socket: WebSocket) -> str | bytes:
    message = await asyncio.wait_for(socket.receive(), gate.SILENCE_SECONDS)
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    text = message.get("text")
    return message["bytes"] if text is None else text


def _opening(message: str | bytes) -> Opening:
    try:
        return Opening.model_validate_json(message)
    except ValidationError as error:
        faults = "; ".join(
            ": ".join([*map(str, fault["loc"]), fault["msg"]])
            for fault in error.errors()
        )
        raise InputError(
            f"the first message must be JSON with a prompt and a rate: {faults}"
        ) from error


def _start(scorers: ScorerSet[PronunciationScorer], opening: Opening) -> Stream:
    return scorers.get(opening.language, offered_only=True).stream(
        opening.prompt,
        split_pronunciations(opening.pronunciations),
        opening.strictness,
        opening.timed,
    )
