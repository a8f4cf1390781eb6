"""The web apps on other origins that may read the server's replies."""

from collections.abc import Container, Mapping
from urllib.parse import urlsplit

from ...errors import InputError

_USUAL_PORTS = {"http": 80, "https": 443}


def is_allowed(headers: Mapping[str, str], allowed: Container[str]) -> bool:
    """Whether a request is from our page, an allowed app, or no browser.

    Browsers leave this check of a WebSocket to its server.
    """
    origin = headers.get("origin")
    if origin is None or origin in allowed or "*" in allowed:
        return True
    return origin.partition("://")[2] == headers.get("host")


def as_origin(url: str) -> str:
    """Return an address as a browser sends it, or raise an `InputError`.

    Example
    -------
    >>> as_origin("https://App.Example.org:443/")
    'https://app.example.org'
    """
    if url == "*":
        return url
    fault = InputError(
        "--allow-origin takes a scheme and a host with no path, like "
        f"https://example.org or http://localhost:3000, not {url!r}"
    )
    try:
        parts = urlsplit(url.strip().lower())
        origin, port = f"{parts.scheme}://{parts.netloc}", parts.port
    except ValueError:
        raise fault from None
    is_bare = parts.geturl().rstrip("/") == origin and not parts.username
    if not (parts.scheme and parts.hostname and is_bare) or "*" in origin:
        raise fault
    is_usual = port and port == _USUAL_PORTS.get(parts.scheme)
    return origin.rpartition(":")[0] if is_usual else origin
