"""Opens whichever kind of scorer a command was given."""

import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..models.folder import find_folder, kind_of
from ..models.languages import ENGLISH_MODEL, MULTILINGUAL_MODEL
from ..storage.fingerprints import code_fingerprint, fingerprint
from ..text.languages import language_key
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
        A path or hub id. With no `asr` either, the English model.
    asr : str or None
        A Whisper model, for fluency measures alone.
    language : str or None
        For a model that has many, as Whisper and MMS do.
    rater, llm_model : str or None
        As for `FluencyScorer`.
    device : str
        Where the network runs.
    """

    model: str | None = None
    asr: str | None = None
    language: str | None = None
    rater: str | None = None
    llm_model: str | None = None
    device: str = "cpu"

    def open(self) -> AnyScorer:
        """Load a scorer of the model's kind."""
        if self.is_fluency():
            return self.open_fluency()
        if self.rater:
            raise InputError("--rater is for fluency models")
        return self.open_pronunciation()

    def open_pronunciation(self) -> PronunciationScorer:
        """Load a pronunciation scorer, or say why the model is not one."""
        return PronunciationScorer.from_pretrained(
            self.model, self.device, language=self.language
        )

    def is_fluency(self) -> bool:
        """Whether the model is for fluency, and not pronunciation."""
        if self.model is None:
            return self.asr is not None
        return kind_of(find_folder(self.model)) in ("fluency", "whisper")

    def open_fluency(self) -> FluencyScorer:
        """Load a fluency scorer, or say why the model is not one."""
        if self.asr is not None:
            if self.rater:
                raise InputError("--rater needs a trained --model")
            return FluencyScorer.from_whisper(
                self.asr, self.language, self.device
            )
        scorer = FluencyScorer.from_pretrained(
            str(self.model),
            self.device,
            rater=self.rater,
            llm_model=self.llm_model,
        )
        spoken = scorer.language.name
        if language_key(self.language or spoken) != language_key(spoken):
            raise InputError(
                f"{self.model} rates {spoken}, not {self.language}"
            )
        return scorer

    def identity(self) -> str:
        """Hash what the user chose, which an upgrade leaves as it is."""
        source = self.model or self.asr
        files = source and _file_states(find_folder(source))
        return fingerprint(files, self.language, self.rater, self.llm_model)

    def fingerprint(self) -> str:
        """Hash what results depend on, so that stale ones are not reused."""
        code = code_fingerprint(sys.modules["speechbrain_nocasa"])
        # Only a CPU runs the compiled approximation.
        on_cpu = usable_device(self.device) == "cpu"
        shipped = [*map(_file_states, (ENGLISH_MODEL, MULTILINGUAL_MODEL))]
        return fingerprint(self.identity(), shipped, code, on_cpu)


def _file_states(folder: Path) -> list[tuple[str, int, int]]:
    return [
        (path.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns)
        for pattern in ("*.json", "*.safetensors", "*.bin")
        for place in (folder, folder / "backbone", folder / "raters")
        for path in sorted(place.glob(pattern))
        if (stat := path.stat())
    ]
