"""Opens whichever kind of scorer a command was given."""

import importlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..lobes.network import CTCNetwork
from ..models.folder import find_folder, kind_of
from ..models.languages import ENGLISH_MODEL, MULTILINGUAL_MODEL
from ..storage.fingerprints import (
    code_fingerprint,
    file_fingerprint,
    fingerprint,
)
from .devices import usable_device
from .fluency import FluencyScorer
from .pronunciation import PronunciationScorer

AnyScorer = PronunciationScorer | FluencyScorer


@dataclass(frozen=True)
class ModelChoice:
    """A command's options that choose its model.

    Attributes
    ----------
    model : str or None
        A path or hub id. With no `asr` either, the language's own model.
    asr : str or None
        A Whisper model, for fluency measures alone or to transcribe an answer.
    language : str or None
        By default a model's own, or else English.
    rater, llm_model : str or None
        As for `FluencyScorer`.
    device : str
        Where the network runs.
    network : str or None
        The `module.Class` of a user's own network.
    fluency : bool
        Whether fluency is wanted, even with no `model` or `asr`.
    """

    model: str | None = None
    asr: str | None = None
    language: str | None = None
    rater: str | None = None
    llm_model: str | None = None
    device: str = "cpu"
    network: str | None = None
    fluency: bool = False

    def open(self) -> AnyScorer:
        """Load a scorer of the model's kind."""
        if self.is_fluency():
            return self.open_fluency()
        if self.rater:
            raise InputError("--rater is for fluency models")
        return self.open_pronunciation()

    def open_pronunciation(self) -> PronunciationScorer:
        """Load a pronunciation scorer, or say why the model is not one."""
        if self.network and self.model is None:
            raise InputError("--network needs the --model that holds it")
        network = _import_network(self.network) if self.network else None
        return PronunciationScorer.from_pretrained(
            self.model,
            self.device,
            language=self.language,
            network=network,
            asr=self.asr,
        )

    def is_fluency(self) -> bool:
        """Whether the model is for fluency, and not pronunciation."""
        if self.fluency or self.model is None:
            return self.fluency or self.asr is not None
        return kind_of(find_folder(self.model)) in ("fluency", "whisper")

    def open_fluency(self) -> FluencyScorer:
        """Load a fluency scorer, or say why the model is not one."""
        if self.asr is not None:
            if self.rater:
                raise InputError("--rater needs a trained --model")
            return FluencyScorer.from_whisper(
                self.asr, self.language, self.device
            )
        return FluencyScorer.from_pretrained(
            self.model,
            self.device,
            rater=self.rater,
            llm_model=self.llm_model,
            language=self.language,
        )

    def identity(self) -> str:
        """Hash what the user chose, which an upgrade leaves as it is."""
        source = self.model or self.asr
        files = source and _file_states(find_folder(source))
        chosen = files, self.language, self.rater, self.llm_model
        return fingerprint(
            *chosen, *["fluency"] * (self.fluency and not source)
        )

    def fingerprint(self) -> str:
        """Hash what results depend on, so that stale ones are not reused."""
        # Its bytes, since parsing the whole package would take a second.
        own = sorted(Path(__file__).parents[1].rglob("*.py"))
        code = [*map(file_fingerprint, own)]
        if self.network:
            module = sys.modules[_import_network(self.network).__module__]
            code.append(code_fingerprint(module))
        # Only a CPU runs the compiled approximation.
        on_cpu = usable_device(self.device) == "cpu"
        shipped = [*map(_file_states, (ENGLISH_MODEL, MULTILINGUAL_MODEL))]
        return fingerprint(self.identity(), shipped, code, on_cpu)


def _import_network(name: str) -> type[CTCNetwork]:
    """Import a class, from the working folder if it is not installed."""
    module, _, class_name = name.rpartition(".")
    if not module or not all(map(str.isidentifier, name.split("."))):
        raise InputError(f"--network must be like module.Class, not {name!r}")
    sys.path.append(os.getcwd())
    try:
        network = getattr(importlib.import_module(module), class_name, None)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {module}: {error}") from error
    finally:
        sys.path.remove(os.getcwd())
    if not (isinstance(network, type) and issubclass(network, CTCNetwork)):
        raise InputError(f"{module} has no network class {class_name}")
    return network


def _file_states(folder: Path) -> list[tuple[str, int, int]]:
    return [
        (path.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns)
        for pattern in ("*.json", "*.safetensors", "*.bin")
        for place in (folder, folder / "backbone", folder / "raters")
        for path in sorted(place.glob(pattern))
        if (stat := path.stat())
    ]
