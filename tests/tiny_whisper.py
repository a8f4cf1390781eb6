"""A tiny random Whisper over bytes, and stand-ins for a good one."""

from contextlib import contextmanager
from unittest import mock

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from speechbrain_nocasa.lobes.whisper import Whisper

SPECIAL = "startoftranscript en ms ta id transcribe notimestamps"


def write_whisper(folder, seed=0):
    pieces = [*sorted(ByteLevel.alphabet()), "<|endoftext|>"]
    tokenizer = transformers.WhisperTokenizer(
        {piece: index for index, piece in enumerate(pieces)}, []
    )
    tokenizer.add_tokens(
        [f"<|{n}|>" for n in SPECIAL.split()], special_tokens=True
    )
    end = len(pieces) - 1
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer),
        d_model=16,
        encoder_layers=1,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        pad_token_id=end,
        bos_token_id=end,
        eos_token_id=end,
        decoder_start_token_id=end + 1,
        begin_suppress_tokens=None,
        init_std=0.3,
    )
    torch.manual_seed(seed)
    model = transformers.WhisperForConditionalGeneration(config)
    for part in model, tokenizer, transformers.WhisperFeatureExtractor():
        part.save_pretrained(folder)
    return folder


@contextmanager
def hearing(text):
    """Make every Whisper hear `text`, or `text(clip)`, and give its clips."""
    heard = []

    def transcribe(_, clips):
        heard.extend(clips)
        return [text(clip) if callable(text) else text for clip in clips]

    with mock.patch.object(Whisper, "transcribe", transcribe):
        yield heard
