"""Gives a pretrained backbone the letters or phones of a new corpus."""

import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from ..storage.files import write_json
from ..text.alphabet import BLANK, END, START, Alphabet
from .backbone import Backbone


class NewAlphabetBackbone(Backbone):
    """A backbone with a new CTC head, whether or not it had one.

    Arguments
    ---------
    source : str or pathlib.Path
        As for `Backbone`.
    alphabet : Alphabet
        The new head's outputs.
    language : str or None
        As for `Backbone`.
    """

    has_new_head = True
    _may_lack = (*Backbone._may_lack, "lm_head.weight", "lm_head.bias")

    def __init__(
        self,
        source: str | Path,
        alphabet: Alphabet,
        language: str | None = None,
    ) -> None:
        super().__init__(source, language)
        self.alphabet = alphabet

    @property
    def untouched(self) -> Backbone | None:
        """The source with its own CTC head, if both heads are over letters."""
        architectures = self.config.architectures or []
        has_head = any(name.endswith("ForCTC") for name in architectures)
        if has_head and self.alphabet.has_letters:
            return Backbone(self.source, self.language)
        return None

    def load_model(self) -> Any:
        """Return the `*ForCTC` model, with an untrained head."""
        model = super().load_model()
        width = model.lm_head.in_features
        model.lm_head = torch.nn.Linear(width, self._outputs)
        model.config.update(
            {
                "vocab_size": self._outputs,
                "pad_token_id": BLANK,
                "bos_token_id": START,
                "eos_token_id": END,
            }
        )
        return model

    def save(self, model: Any, folder: Path) -> None:
        """Write a backbone folder, with the SentencePiece model in it."""
        super().save(model, folder)
        (folder / "sentencepiece.model").write_bytes(self.alphabet.model)

    @property
    def _outputs(self) -> int:
        return len(self.alphabet.tokens)

    @cached_property
    def _tokenizer(self) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "vocab.json")
            write_json(path, {t: i for i, t in enumerate(self.alphabet.tokens)})
            return transformers.Wav2Vec2CTCTokenizer(path)
