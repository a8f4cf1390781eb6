"""Loads and saves the parts of a Hugging Face model, with clear errors.

transformers takes seconds to import, so that waits until it is needed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..errors import InputError
from ..storage.runtimes import keep_no_convolution_plans
from .folder import ADAPTABLE_KINDS, kind_of


def load_pretrained(
    class_name: str, source: str, what: str, **options: Any
) -> Any:
    """Call `from_pretrained` on a hub name, a folder, or a model folder.

    `what` names the model in errors. No code of the source's is run.
    """
    keep_no_convolution_plans()
    import transformers

    if source.startswith(("/", ".")) and not Path(source).is_dir():
        raise InputError(f"the {what} folder {source} does not exist")
    location = source
    if kind := kind_of(Path(source)):
        if kind in ADAPTABLE_KINDS:
            raise InputError(
                f"{source} is a finished model, and no {what} for this recipe. "
                "To teach it your own scale, run adapt.py in "
                "recipes/Custom/scoring, as docs/adapting.md shows."
            )
        location = str(Path(source, "backbone").absolute())
    method = getattr(transformers, class_name).from_pretrained
    load = partial(method, location, trust_remote_code=False, **options)
    with naming_faults(what, source), _quietly():
        # A tokenizer would load from part of its files.
        return load() if "Tokenizer" in class_name else cache_first(load)


def load_adapter(model: Any, code: str, source: str) -> None:
    """Put one language's adapter and CTC head into a multilingual model."""
    with naming_faults(f"{code} adapter of", source), _quietly():
        cache_first(partial(model.load_adapter, code))


def save_pretrained(folder: Path, *parts: Any) -> None:
    """Write a model, its tokenizer and its feature extractor to one folder."""
    with _quietly():
        for part in parts:
            part.save_pretrained(folder)


def public_name(source: str) -> str:
    """Return a hub name, or a folder's name without its private path."""
    return Path(source).resolve().name if Path(source).exists() else source


def cache_first(load: Callable[..., Any]) -> Any:
    """Call a loader of the hub's, offline if its files are on disk."""
    # With no network, the hub is tried for half a minute.
    with suppress(OSError):
        return load(local_files_only=True)
    return load()


@contextmanager
def naming_faults(what: str, source: str) -> Iterator[None]:
    """Turn a loader's errors into an `InputError` that names the model."""
    try:
        yield
    # A missing vocabulary surfaces as a TypeError, and weights of the wrong
    # shape as a RuntimeError.
    except (
        OSError,
        ValueError,
        TypeError,
        RuntimeError,
        SafetensorError,
    ) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the {what} {source}: {reason}"
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the loading report, which callers check for themselves."""
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
