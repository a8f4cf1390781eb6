"""What the lobes ask of a pretrained model, wherever it is stored."""

from typing import Any, Protocol

from torch import Tensor

from ..text.vocabulary import Vocabulary


class PretrainedCTC(Protocol):
    """A wav2vec 2.0-family model, as `models.backbone.Backbone` gives it."""

    source: str
    has_new_head: bool

    @property
    def config(self) -> Any:
        """Its `transformers` configuration."""

    @property
    def adapter(self) -> str | None:
        """The language whose adapter a multilingual checkpoint is given."""

    @property
    def vocabulary(self) -> Vocabulary:
        """What its CTC head's outputs stand for."""

    @property
    def untouched(self) -> "PretrainedCTC | None":
        """The model whose CTC head a new one can learn from, if any."""

    @property
    def normalizes(self) -> bool:
        """Whether it expects zero mean and unit variance."""

    @property
    def min_samples(self) -> int:
        """The length of the shortest clip that it can read."""

    def load_model(self) -> Any:
        """Return the `*ForCTC` model."""


class PretrainedWhisper(Protocol):
    """A Whisper model, as `models.whisper_source.WhisperSource` gives it."""

    @property
    def extractor(self) -> Any:
        """Makes log-mel spectrograms."""

    @property
    def start(self) -> list[int]:
        """The decoder's prompt."""

    @property
    def end(self) -> int:
        """The token that ends a transcript."""

    @property
    def unspoken(self) -> Tensor:
        """True for the tokens that a transcript may not have."""

    @property
    def token_limit(self) -> int:
        """The most tokens that one transcript can have."""

    def decode(self, tokens: list[int]) -> str:
        """Return the text of tokens."""

    def load_model(self) -> Any:
        """Return the model."""
