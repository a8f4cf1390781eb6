"""Decides, before an upload is read, whether there is room for it."""

import asyncio
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A client that stalls must not keep its place in the queue.
_SILENCE_SECONDS = 30


@dataclass
class Queue:
    """The requests that are being uploaded, waiting or scored."""

    limit: int
    length: int = 0


class Gate:
    """ASGI middleware that bounds the memory which uploads can take."""

    def __init__(self, app: ASGIApp, queue: Queue, max_bytes: int) -> None:
        self.app, self.queue, self.max_bytes = app, queue, max_bytes

    async def __call__(
        self, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Pass a request on, or answer it with 413 or 503."""
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        too_large = (
            f"the upload is over the limit of {self.max_bytes / 1e6:g} MB"
        )
        if int(Headers(scope=scope).get("content-length", 0)) > self.max_bytes:
            return await error_response(413, too_large)(scope, receive, send)
        if self.queue.length >= self.queue.limit:
            busy = error_response(503, "the server is busy: try again shortly")
            busy.headers["Retry-After"] = "1"
            return await busy(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            try:
                message = await asyncio.wait_for(receive(), _SILENCE_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "the upload stalled") from None
            received += len(message.get("body", b""))
            if received > self.max_bytes:
                raise HTTPException(413, too_large)
            return message

        self.queue.length += 1
        try:
            await self.app(scope, counted, send)
        finally:
            self.queue.length -= 1


def error_response(code: int, message: str) -> JSONResponse:
    """Return a refusal, in the shape of a result."""
    return JSONResponse({"status": "error", "message": message}, code)
