"""Asks an OpenAI-compatible endpoint, and remembers what it answers."""

import hashlib
import json
import os
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ...errors import InputError, import_extra
from ...storage import files
from ...storage.files import read_json, write_json

_TIMEOUT_SECONDS = 120
_OPENAI = "https://api.openai.com/v1"
_UNSTORED = {"store": False}  # This is children's data.
_BAD_REQUEST = 400, 422
_FEWEST_TRIES = 3
_LONGEST_MESSAGE = 300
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

    @property
    def options(self) -> dict[str, Any]:
        """What every request to this endpoint must have."""
        host = urlsplit(os.environ.get("OPENAI_BASE_URL") or _OPENAI).hostname
        # Some other servers reject a request that has it.
        return _UNSTORED if f".{host}".endswith(".openai.com") else {}

    def ask(
        self, request: Callable[[Any], dict], about: Sequence
    ) -> list[Reply]:
        """Send `request(item)` for each item.

        A failed request fails alone, unless all would: that is an `InputError`.
        """
        client = self._client
        with ThreadPoolExecutor(max(self.concurrency, 1)) as pool:
            return list(
                pool.map(lambda x: self._ask(client, request(x)), about)
            )

    @cached_property
    def _rejections(self) -> Counter[str]:
        return Counter()

    @cached_property
    def _accepted(self) -> set[str]:
        return set()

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
        name = _hash(client, request)
        # What requests of one kind share, such as the model and the schema.
        form = _hash(client, request | {"messages": None})
        if reply := self._recall(name):
            self._accepted.add(form)
            return reply
        openai = import_extra("openai", "llm")
        try:
            message = (
                client.chat.completions.create(**request).choices[0].message
            )
            reply = Reply(message.content)
            if message.refusal:
                reply = Reply(None, "the LLM refused to rate this")
        except openai.APIStatusError as error:
            return self._rejected(error, client.api_key, form)
        except openai.APIConnectionError:
            return Reply(None, "the LLM endpoint could not be reached in time")
        except (AttributeError, LookupError, TypeError, ValueError):
            return Reply(
                None, "the LLM endpoint did not send a chat completion"
            )
        self._keep(name, reply)
        if form not in self._accepted:
            self._accepted.add(form)
            self._keep(form, Reply(None))
        return reply

    def _rejected(self, error: Any, key: str, form: str) -> Reply:
        status = error.status_code
        # These may quote a part of the key, so their words are not passed on.
        if status in _FATAL:
            raise InputError(
                f"the LLM endpoint refused: {_FATAL[status]}"
            ) from None
        reason = f"the LLM endpoint gave HTTP {status}: {_words(error, key)}"
        # One recording may be rejected for itself, as too long for the model.
        if status in _BAD_REQUEST and not (
            form in self._accepted or self._recall(form)
        ):
            self._rejections[form] += 1
            if self._rejections[form] >= max(self.concurrency, _FEWEST_TRIES):
                raise InputError(f"{reason} (for every request)") from None
        return Reply(None, reason)

    def _recall(self, name: str) -> Reply | None:
        if self.cache_folder is not None:
            path = Path(self.cache_folder, f"{name}.json").expanduser()
            with suppress(OSError, TypeError, ValueError):
                return Reply(*read_json(path))
        return None

    def _keep(self, name: str, reply: Reply) -> None:
        if self.cache_folder is not None:
            path = Path(self.cache_folder, f"{name}.json").expanduser()
            with suppress(OSError):  # The reply has been paid for.
                write_json(path, reply)


def _hash(client: Any, request: dict) -> str:
    # Whether it may be stored makes no difference to the reply.
    asked = [str(client.base_url), request | _UNSTORED]
    return hashlib.sha256(
        json.dumps(asked, sort_keys=True).encode()
    ).hexdigest()


def _words(error: Any, key: str) -> str:
    """Return the server's message on one line, without the key."""
    body = error.body
    text = str(body.get("message", body) if isinstance(body, dict) else body)
    text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "<key>", text)
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.shorten(printable, _LONGEST_MESSAGE)
