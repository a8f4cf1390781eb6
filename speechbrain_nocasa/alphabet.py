"""Gives a pretrained backbone the letters or phones of a new corpus."""

import io
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers

from .backbone import Backbone
from .errors import InputError
from .files import write_json
from .text import split_letters, split_phones

# SpeechBrain's CTC prefix scorer works only with the blank at 0.
BLANK, UNKNOWN, START, END = range(4)
_SPACE = "▁"


class Alphabet:
    """A SentencePiece model with a piece for each letter, or for each phone.

    Arguments
    ---------
    transcripts : sequence of str
        Whose units to collect.
    units : str
        "letters", or "phones" if those are written with spaces between.

    Example
    -------
    >>> Alphabet(["Åh, åh", "å"], "letters").tokens[4:]
    ['å', 'h', '|']
    >>> Alphabet(["W IY | W"], "phones").tokens[4:]
    ['W', 'IY']
    """

    def __init__(self, transcripts: Sequence[str], units: str) -> None:
        if units not in ("letters", "phones"):
            raise InputError(f"units must be letters or phones, not {units!r}")
        self.has_letters = units == "letters"
        split = split_letters if self.has_letters else split_phones
        lines = [" ".join(split(text)) for text in transcripts]
        if not any(lines):
            raise InputError(f"the transcripts have no {units}")
        # In memory, as SpeechBrain's wrapper would reuse a stale file.
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            # Single words must still leave the model a word boundary.
            sentence_iterator=iter([*lines, " ".join([max(lines)] * 2)]),
            model_writer=model,
            model_type="char" if self.has_letters else "word",
            add_dummy_prefix=not self.has_letters,
            normalization_rule_name="identity",
            character_coverage=1.0,
            use_all_vocab=True,
            max_sentence_length=2**20,
            pad_id=BLANK,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            minloglevel=2,
        )
        self.model = model.getvalue()
        pieces = sentencepiece.SentencePieceProcessor(model_proto=self.model)
        self.tokens: list[str] = [
            pieces.id_to_piece(index).removeprefix(_SPACE) or "|"
            for index in range(len(pieces))
        ]


class NewAlphabetBackbone(Backbone):
    """A backbone with a new CTC head, whether or not it had one.

    Arguments
    ---------
    source : str or pathlib.Path
        As for `Backbone`.
    alphabet : Alphabet
        The new head's outputs.
    """

    has_new_head = True
    _may_lack = (*Backbone._may_lack, "lm_head.weight", "lm_head.bias")

    def __init__(self, source: str | Path, alphabet: Alphabet) -> None:
        super().__init__(source)
        self.alphabet = alphabet

    @property
    def untouched(self) -> Backbone | None:
        """The source with its own CTC head, if both heads are over letters."""
        architectures = self.config.architectures or []
        has_head = any(name.endswith("ForCTC") for name in architectures)
        if has_head and self.alphabet.has_letters:
            return Backbone(self.source)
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
