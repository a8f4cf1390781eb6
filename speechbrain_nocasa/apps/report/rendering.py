"""The templates, and the scripts that a page carries inside it."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup


class InlineScript(NamedTuple):
    """A script's text, and the source that a page's security policy allows."""

    text: Markup
    source: str


@cache
def templates() -> jinja2.Environment:
    """Return the templates, in which all values are escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["sentence"] = _sentence
    return environment


def inline_script(*names: str) -> InlineScript:
    """Join scripts, with a hash that lets them and no others run."""
    folder = files(__package__) / "templates"
    text = "".join((folder / name).read_text("utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest())
    return InlineScript(Markup(text), f"'sha256-{digest.decode()}'")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
