"""Decides, before an upload is read, whether there is room for it."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A client that stalls must not keep its place in the queue.
SILENCE_SECONDS = 30
BUSY = "the server is busy: try again shortly"


@dataclass
class Queue:
    """The requests that are being uploaded, waiting or scored."""

    limit: int
    length: int = 0

    @property
    def is_full(self) -> bool:
        """Whether the next request must be refused."""
        return self.length >= self.limit

    @contextmanager
    def place(self) -> Iterator[None]:
        """Count a request, until it ends in any way."""
        self.length += 1
        try:
            yield
        finally:
            self.length -= 1


class Gate:
    """ASGI middleware that bounds the memory which uploads can take."""

    def __init__(self, app: ASGIApp, queue: Queue, max_bytes: int) -> None:
        self.app, self.queue, self.max_bytes = app, queue, max_bytes

    async def __call__(
        self, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Pass a request on until its client leaves, or answer 413 or 503."""
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        too_large = over_the_limit(self.max_bytes)
        if int(Headers(scope=scope).get("content-length", 0)) > self.max_bytes:
            return await error_response(413, too_large)(scope, receive, send)
        if self.queue.is_full:
            busy = error_response(503, BUSY)
            busy.headers["Retry-After"] = "1"
            return await busy(scope, receive, send)
        received, uploaded = 0, asyncio.Event()

        async def counted() -> Message:
            nonlocal received
            try:
                message = await asyncio.wait_for(receive(), SILENCE_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "the upload stalled") from None
            received += len(message.get("body", b""))
            if received > self.max_bytes:
                raise HTTPException(413, too_large)
            if not message.get("more_body"):
                uploaded.set()
            return message

        async def client_leaves() -> None:
            await uploaded.wait()
            await receive()

        with self.queue.place():
            await first_of(self.app(scope, counted, send), client_leaves())


async def first_of(*works: Awaitable) -> None:
    """Wait until one of them ends or fails, and cancel the others."""
    tasks = [*map(asyncio.ensure_future, works)]
    try:
        ended, _ = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        task.result()


def over_the_limit(max_bytes: int) -> str:
    """Say that an upload is too large."""
    return f"the upload is over the limit of {max_bytes / 1e6:g} MB"


def error_response(code: int, message: str) -> JSONResponse:
    """Return a refusal, in the shape of a result."""
    return JSONResponse({"status": "error", "message": message}, code)
