"""A Hugging Face wav2vec 2.0-family CTC model, by hub name or folder."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from ..audio import SAMPLE_RATE
from ..errors import InputError
from ..text.vocabulary import Vocabulary
from .multilingual import language_code
from .pretrained import load_adapter, load_pretrained, save_pretrained


class Backbone:
    """Loads each part of a pretrained model when it is first needed.

    Preparation can then check a corpus before any weights are downloaded.

    Arguments
    ---------
    source : str or pathlib.Path
        A hub name, a folder written by `save_pretrained`, or a model folder.
    language : str or None
        A name or an ISO 639 code. A multilingual checkpoint, such as MMS, needs
        it to choose its adapter and vocabulary. Any other ignores it.
    """

    has_new_head = False
    _may_lack: tuple[str, ...] = ("masked_spec_embed",)

    def __init__(self, source: str | Path, language: str | None = None) -> None:
        self.source = str(source)
        self.language = language

    @cached_property
    def config(self) -> Any:
        """The model's `transformers` configuration."""
        config = self._load("AutoConfig")
        if not hasattr(config, "conv_stride"):
            raise InputError(
                f"{self.source} is a {config.model_type} model: the backbone "
                "must be a wav2vec 2.0-family CTC model that reads waveforms"
            )
        return config

    @cached_property
    def adapter(self) -> str | None:
        """The code of the language whose adapter is to be loaded, if any."""
        if not getattr(self.config, "adapter_attn_dim", None):
            return None
        tokenizer = self._load("AutoTokenizer", do_phonemize=False)
        codes = [c for c, v in tokenizer.vocab.items() if isinstance(v, dict)]
        if not codes:
            return None
        folder = Path(self.config.name_or_path)
        if len(codes) == 1 or (
            folder.is_dir() and not any(folder.glob("adapter.*"))
        ):
            # As `save` leaves it, with one language's adapter in the weights.
            if self.language:
                own = tokenizer.target_lang or codes[0]
                language_code(self.language, [own], self.source)
            return None
        if not self.language:
            raise InputError(
                f"{self.source} has {len(codes):,} languages: say which is "
                "spoken, as in --language Malay"
            )
        return language_code(self.language, codes, self.source)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The model's own letters, case and blank."""
        outputs, tokenizer = self._outputs, self._tokenizer
        ids = {t: i for t, i in tokenizer.get_vocab().items() if i < outputs}
        boundary = tokenizer.word_delimiter_token
        units = {
            token: index
            for token, index in ids.items()
            if token not in (*tokenizer.all_special_tokens, boundary, " ")
            and not re.fullmatch(r"<.+>|\[.+\]", token)
        }
        return Vocabulary(units, tokenizer.pad_token_id, ids.get(boundary))

    @property
    def untouched(self) -> "Backbone | None":
        """The model whose CTC head a new one can learn from, if any."""
        return self

    @property
    def normalizes(self) -> bool:
        """Whether the model expects zero mean and unit variance."""
        return self._feature_extractor.do_normalize

    @property
    def min_samples(self) -> int:
        """The length of the shortest clip that the model can read."""
        samples = getattr(self.config, "squeeze_factor", 1)
        for kernel, stride in reversed(self._convolutions):
            samples = (samples - 1) * stride + kernel
        return samples

    def frames(self, samples: int) -> int:
        """Return how many frames the model emits for a clip."""
        if samples < self.min_samples:
            return 0
        for kernel, stride in self._convolutions:
            samples = (samples - kernel) // stride + 1
        if getattr(self.config, "add_adapter", False):
            for _ in range(self.config.num_adapter_layers):
                samples = (samples - 1) // self.config.adapter_stride + 1
        return samples

    def load_model(self) -> Any:
        """Return the `*ForCTC` model in float32, with every weight in place."""
        adapter = self.adapter  # A refusal need not wait for the weights.
        model, report = self._load(
            "AutoModelForCTC",
            dtype=torch.float32,
            output_loading_info=True,
            # Named, because a config can name a kernel to fetch and run.
            attn_implementation=self._attention(),
        )
        # Masking is the encoder's job, and LayerDrop breaks DDP.
        model.config.update({"apply_spec_augment": False, "layerdrop": 0.0})
        for key in sorted(report["missing_keys"]):
            if not key.endswith(self._may_lack):
                raise InputError(
                    f"{self.source} has no weights for {key}: the backbone "
                    "must be whole, and fine-tuned for CTC"
                )
            torch.nn.init.zeros_(model.get_parameter(key))
        if adapter:
            load_adapter(model, adapter, self.source)
        return model

    def save(self, model: Any, folder: Path) -> None:
        """Write `model` with all else that makes `folder` a backbone."""
        save_pretrained(folder, model, self._tokenizer, self._feature_extractor)

    @property
    def _outputs(self) -> int:
        if self.adapter:
            return len(self._tokenizer.vocab[self.adapter])
        return self.config.vocab_size

    @cached_property
    def _tokenizer(self) -> Any:
        # Not AutoProcessor, which would load a language model too.
        language = {"target_lang": self.adapter} if self.adapter else {}
        return self._load("AutoTokenizer", do_phonemize=False, **language)

    @cached_property
    def _feature_extractor(self) -> Any:
        extractor = self._load("AutoFeatureExtractor")
        if extractor.sampling_rate != SAMPLE_RATE:
            raise InputError(f"{self.source} is not a 16 kHz model")
        return extractor

    @property
    def _convolutions(self) -> list[tuple[int, int]]:
        config = self.config
        return list(zip(config.conv_kernel, config.conv_stride, strict=True))

    def _attention(self) -> str:
        from transformers import MODEL_FOR_CTC_MAPPING

        model_class = MODEL_FOR_CTC_MAPPING[type(self.config)]
        return "sdpa" if model_class._supports_sdpa else "eager"

    def _load(self, class_name: str, **options: Any) -> Any:
        return load_pretrained(class_name, self.source, "backbone", **options)
