"""Opens whichever kind of scorer a command was given."""

import sys
from dataclasses import dataclass

from ..errors import InputError
from ..models.folder import find_folder, kind_of
from ..models.pronunciation import ENGLISH_MODEL
from ..storage.fingerprints import code_fingerprint, fingerprint
from ..text.languages import language_key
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
    language, rater, llm_model : str or None
        As for `FluencyScorer`.
    """

    model: str | None = None
    asr: str | None = None
    language: str | None = None
    rater: str | None = None
    llm_model: str | None = None

    def open(self) -> AnyScorer:
        """Load a scorer of the model's kind."""
        if self.is_fluency():
            return self.open_fluency()
        if self.language or self.rater:
            raise InputError("--language and --rater are for fluency models")
        return PronunciationScorer.from_pretrained(self.model)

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
            return FluencyScorer.from_whisper(self.asr, self.language)
        scorer = FluencyScorer.from_pretrained(
            str(self.model), rater=self.rater, llm_model=self.llm_model
        )
        spoken = scorer.language.name
        if language_key(self.language or spoken) != language_key(spoken):
            raise InputError(
                f"{self.model} rates {spoken}, not {self.language}"
            )
        return scorer

    def fingerprint(self) -> str:
        """Hash what results depend on, so that stale ones are not reused."""
        source = self.model or self.asr
        folder = ENGLISH_MODEL if source is None else find_folder(source)
        files = [
            (
                path.relative_to(folder).as_posix(),
                stat.st_size,
                stat.st_mtime_ns,
            )
            for pattern in ("*.json", "*.safetensors", "*.bin")
            for place in (folder, folder / "backbone", folder / "raters")
            for path in sorted(place.glob(pattern))
            if (stat := path.stat())
        ]
        code = code_fingerprint(sys.modules["speechbrain_nocasa"])
        return fingerprint(
            files, code, self.language, self.rater, self.llm_model
        )
