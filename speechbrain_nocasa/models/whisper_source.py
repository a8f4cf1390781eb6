"""A Hugging Face Whisper model, by hub name or folder, for one language."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..text.languages import Language
from .pretrained import load_pretrained, save_pretrained

_ENGLISH_ONLY_TOKENS = 51864
# Without these, "five" is not heard as "5", nor a cough as "[Music]".
_NOT_SPOKEN = re.compile(r"[0-9\[\](){}<>*$%&#@]")


class WhisperSource:
    """Loads each part of a Whisper model when it is first needed.

    Arguments
    ---------
    source : str or pathlib.Path
        A hub name, a folder written by `save_pretrained`, or a model folder.
    language : Language
        What it is to transcribe.
    """

    def __init__(self, source: str | Path, language: Language) -> None:
        self.source, self.language = str(source), language

    @cached_property
    def config(self) -> Any:
        """The model's `transformers` configuration."""
        config = self._load("AutoConfig")
        if config.model_type != "whisper":
            raise InputError(
                f"{self.source} is a {config.model_type} model, not Whisper"
            )
        return config

    @cached_property
    def extractor(self) -> Any:
        """Makes log-mel spectrograms."""
        return self._load("WhisperFeatureExtractor")

    @cached_property
    def start(self) -> list[int]:
        """The decoder's prompt. Tuned models may not know how to make it."""
        task = [self.language.whisper_code, "transcribe"]
        if self.config.vocab_size == _ENGLISH_ONLY_TOKENS and task[0] == "en":
            task = []
        elif self.config.vocab_size == _ENGLISH_ONLY_TOKENS:
            raise InputError(f"{self.source} knows only English")
        names = ["startoftranscript", *task, "notimestamps"]
        return [self._special(name) for name in names]

    @cached_property
    def end(self) -> int:
        """The token that ends a transcript. Those above it are not text."""
        return self._special("endoftext")

    @cached_property
    def unspoken(self) -> torch.Tensor:
        """[end + 1] True for the tokens that a transcript may not have."""
        pieces = self._tokenizer.convert_ids_to_tokens(list(range(self.end)))
        found = [bool(_NOT_SPOKEN.search(piece)) for piece in pieces]
        return torch.tensor([*found, False])

    @property
    def token_limit(self) -> int:
        """The most tokens that one transcript can have."""
        return self.config.max_target_positions - len(self.start)

    def encode(self, text: str) -> list[int]:
        """Return a transcript's tokens."""
        return self._tokenizer.encode(
            f" {text}",
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )

    def decode(self, tokens: list[int]) -> str:
        """Return the text of tokens."""
        return self._tokenizer.decode(
            tokens, clean_up_tokenization_spaces=False
        ).strip()

    def load_model(self) -> Any:
        """Return the model in float32, with every weight in place."""
        model, report = self._load(
            "WhisperForConditionalGeneration",
            config=self.config,
            dtype=torch.float32,
            output_loading_info=True,
            # Named, because a config can name a kernel to fetch and run.
            attn_implementation="sdpa",
        )
        if report["missing_keys"]:
            missing = min(report["missing_keys"])
            raise InputError(f"{self.source} has no weights for {missing}")
        model.model.decoder.layerdrop = 0.0  # It breaks DDP.
        return model

    def save(self, model: Any, folder: Path) -> None:
        """Write `model` with all else that makes `folder` a Whisper model."""
        save_pretrained(folder, model, self._tokenizer, self.extractor)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load("AutoTokenizer")

    def _special(self, name: str) -> int:
        token = self._tokenizer.get_added_vocab().get(f"<|{name}|>")
        if token is None:
            raise InputError(f"{self.source} has no token <|{name}|>")
        return token

    def _load(self, class_name: str, **options: Any) -> Any:
        return load_pretrained(
            class_name, self.source, "Whisper model", **options
        )
