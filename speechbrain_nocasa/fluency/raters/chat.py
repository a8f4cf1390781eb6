"""Asks an OpenAI-compatible endpoint, and remembers what it answers."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError, import_extra
from ...storage import files
from ...storage.files import read_json, write_json

_TIMEOUT_SECONDS = 120
# With these, every other request would fail as well.
_FATAL = {
    401: "the key in OPENAI_API_KEY was not accepted",
    403: "the key in OPENAI_API_KEY may not use this model",
    404: "it has no such model or path",
}


class Reply(NamedTuple):
    """The text of a reply, or why there is none."""

    text: str | None
    error: str | None = None


@dataclass(frozen=True)
class Chat:
    """An endpoint. Its address and key come from the environment alone.

    Those are OPENAI_BASE_URL, which defaults to OpenAI's, and OPENAI_API_KEY.

    Arguments
    ---------
    concurrency : int
        How many requests are under way at a time.
    cache_folder : str, pathlib.Path or None
        Where replies are kept, each under a hash of the address and request.
    """

    concurrency: int = 8
    cache_folder: str | Path | None = field(
        default_factory=lambda: files.cache_folder() / "replies"
    )

    def ask(
        self, request: Callable[[Any], dict], about: Sequence
    ) -> list[Reply]:
        """Send `request(item)` for each item. A failed request fails alone."""
        client = self._client
        with ThreadPoolExecutor(max(self.concurrency, 1)) as pool:
            return list(
                pool.map(lambda x: self._ask(client, request(x)), about)
            )

    @cached_property
    def _client(self) -> Any:
        openai = import_extra("openai", "llm")
        if not re.fullmatch(r"[!-~]+", os.environ.get("OPENAI_API_KEY", "")):
            raise InputError(
                "an LLM rater needs a key in OPENAI_API_KEY, with no spaces. "
                "For a local server, set OPENAI_BASE_URL and any key."
            )
        return openai.OpenAI(timeout=_TIMEOUT_SECONDS)

    def _ask(self, client: Any, request: dict) -> Reply:
        path = None
        if self.cache_folder is not None:
            asked = json.dumps([str(client.base_url), request], sort_keys=True)
            name = hashlib.sha256(asked.encode()).hexdigest()
            path = Path(self.cache_folder, f"{name}.json").expanduser()
            with suppress(OSError, TypeError, ValueError):
                return Reply(*read_json(path))
        openai = import_extra("openai", "llm")
        # A server's own message is never passed on: it may quote the key.
        try:
            message = (
                client.chat.completions.create(**request).choices[0].message
            )
            reply = Reply(message.content)
            if message.refusal:
                reply = Reply(None, "the LLM refused to rate this")
        except openai.APIStatusError as error:
            if error.status_code in _FATAL:
                reason = _FATAL[error.status_code]
                raise InputError(
                    f"the LLM endpoint refused: {reason}"
                ) from None
            return Reply(
                None, f"the LLM endpoint gave HTTP {error.status_code}"
            )
        except openai.APIConnectionError:
            return Reply(None, "the LLM endpoint could not be reached in time")
        except (AttributeError, LookupError, TypeError, ValueError):
            return Reply(
                None, "the LLM endpoint did not send a chat completion"
            )
        if path:
            with suppress(OSError):  # The reply has been paid for.
                write_json(path, reply)
        return reply
