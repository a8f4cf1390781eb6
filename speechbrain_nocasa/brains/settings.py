"""Reads a recipe's YAML and the flags that override it."""

import inspect
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import ruamel.yaml
import yaml
from hyperpyyaml import load_hyperpyyaml, resolve_references
from hyperpyyaml.core import recursive_update
from ruamel.yaml.comments import TaggedScalar
from speechbrain.utils.epoch_loop import EpochCounter
from torch import nn

from ..errors import InputError
from ..storage.fingerprints import fingerprint

# What every Brain reads, and does not change what it has learnt so far. A
# recipe lists its own such keys as `may_change_on_resume`.
_MAY_CHANGE = {
    "cache_folder",
    "checkpointer",
    "ckpt_interval_minutes",
    "epoch_counter",
    "eval_batch_size",
    "eval_precision",
    "may_be_null",
    "may_change_on_resume",
    "num_workers",
    "number_of_epochs",
    "output_folder",
    "precision",
    "save_folder",
    "skip_prep",
    "train_logger",
}
_KINDS = {
    bool: "True or False",
    int: "a number",
    float: "a number",
    list: 'a list, like "[1, 2]"',
    str: "text",
}
_YAML_ERRORS = (
    ArithmeticError,
    ImportError,
    OSError,
    KeyError,
    TypeError,
    ValueError,
    yaml.YAMLError,
    ruamel.yaml.YAMLError,
)


class Block(list):
    """Hashes of an object's YAML: in full, and less the keys that may change.

    The first is all that a run's saved `hyperparams.yaml` shares with its
    recipe's, since its references are filled in.
    """

    def matches(self, recorded: Any) -> bool:
        """Return whether it is the block that a run recorded."""
        return isinstance(recorded, list) and any(h in recorded for h in self)


class Settings(dict):
    """A recipe's hparams, in which a missing key is the user's to mend.

    Arguments
    ---------
    path : str
        The YAML file.
    overrides : str
        YAML, as `speechbrain.parse_arguments` makes of the flags.

    Attributes
    ----------
    resolved : str
        The YAML with its overrides, references and includes filled in.
    fixed : dict
        What must stay as it is for a run to resume, by key.
    """

    def __init__(self, path: str, overrides: str) -> None:
        try:
            with open(path, encoding="utf-8") as file:
                document = ruamel.yaml.YAML().load(file)
            if not isinstance(document, dict):
                raise ValueError("it has no keys")
            kinds = {k: _kind(v) for k, v in document.items() if not _tag(v)}
            _override(document, ruamel.yaml.YAML().load(overrides) or {})
            self.resolved = _resolve(document, path)
            super().__init__(load_hyperpyyaml(self.resolved))
            self.fixed = self._fixed(document, path)
        except _YAML_ERRORS as error:
            raise InputError(f"cannot load {path}: {error}") from error
        # "--ordinal_loss no" gives a string, which would count as true.
        for key, value in self.items():
            if value is None and key in self.get("may_be_null", ()):
                continue
            if kinds.get(key) and _kind(value) != kinds[key]:
                raise InputError(f"{key} must be {kinds[key]}, not {value!r}")
        if "epoch_counter" in self and not isinstance(
            self["epoch_counter"], EpochCounter
        ):
            raise InputError(
                "epoch_counter must be an EpochCounter, made by !new:"
            )
        if "modules" in self:
            self["modules"] = Factories(self["modules"])

    def __missing__(self, key: str) -> None:
        raise InputError(
            f"the YAML has no {key}: is it another script's, or an older "
            "release's?"
        )

    def _fixed(self, document: dict, path: str) -> dict[str, Any]:
        free = _MAY_CHANGE.union(self.get("may_change_on_resume", ()))
        document.update({key: 1 for key in free if key in document})
        texts = self.resolved, _resolve(document, path)
        versions = [ruamel.yaml.YAML().load(text) for text in texts]
        return {
            key: value
            if _is_plain(value)
            else Block(fingerprint(_bare(v[key])) for v in versions)
            for key, value in self.items()
            if key not in free
        }


class Factories(dict):
    """A YAML's `modules`: what builds each network, once the data is checked.

    Attributes
    ----------
    unused : set of str
        The names that the script has not asked for.
    """

    def __init__(self, modules: Any) -> None:
        if not isinstance(modules, Mapping):
            raise InputError("modules must give each network a name")
        for name, factory in modules.items():
            if isinstance(factory, nn.Module) or not callable(factory):
                raise InputError(
                    f"modules: write {name} with !name: and not !new:, since "
                    "train.py builds it once the data is checked"
                )
        super().__init__(modules)
        self.unused = set(modules)

    def __getitem__(self, name: str) -> Callable:
        if name not in self:
            raise InputError(f"modules has no {name}, which train.py needs")
        self.unused.discard(name)
        factory = super().__getitem__(name)
        build = partial(_build, name, factory)
        build.__signature__ = inspect.signature(  # type: ignore[attr-defined]
            getattr(factory, "func", factory)
        )
        return build


@contextmanager
def trying(key: str, wanted: str) -> Iterator[None]:
    """Blame a block of the YAML for whatever fails while it is tried out."""
    try:
        yield
    except Exception as error:  # It is other people's code.
        raise InputError(f"{key} must be {wanted} ({error})") from error


def _build(name: str, factory: Callable, *args: Any, **kwargs: Any) -> Any:
    with trying(f"modules: {name}", "given the arguments that it takes"):
        function = getattr(factory, "func", factory)
        given = getattr(factory, "keywords", {}) | kwargs
        inspect.signature(function).bind(*args, **given)
    return factory(*args, **kwargs)


def _override(document: dict, overrides: dict) -> None:
    # HyperPyYAML would give a new class's arguments to the old class.
    blocks = {k: v for k, v in overrides.items() if k in document and _tag(v)}
    document.update(blocks)
    # The schedules start from the key lr, and would undo the optimizer's own.
    optimizer = document.get("opt_class")
    if isinstance(optimizer, dict) and "lr" in optimizer:
        rate = optimizer["lr"]
        if not (isinstance(rate, TaggedScalar) and rate.value == "<lr>"):
            document["lr"] = rate
            optimizer["lr"] = TaggedScalar("<lr>", tag="!ref")
    rest = {k: v for k, v in overrides.items() if k not in blocks}
    recursive_update(document, rest, must_match=True)


def _resolve(document: dict, path: str) -> str:
    stream = io.StringIO()
    ruamel.yaml.YAML().dump(document, stream)
    stream.seek(0)
    stream.name = path  # Includes are relative to it.
    return resolve_references(stream).read()


def _tag(node: Any) -> str | None:
    return getattr(getattr(node, "tag", None), "value", None)


def _bare(node: Any) -> Any:
    """Return a YAML node's tags and values, with no comments or layout."""
    if isinstance(node, Mapping):
        return _tag(node), sorted((str(k), _bare(v)) for k, v in node.items())
    if isinstance(node, list):
        return _tag(node), [*map(_bare, node)]
    return _tag(node), str(getattr(node, "value", node))


def _kind(value: Any) -> str | None:
    kinds = (name for kind, name in _KINDS.items() if isinstance(value, kind))
    return next(kinds, None)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)
