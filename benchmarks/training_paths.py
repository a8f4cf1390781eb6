"""Training, timed inside the recipes as users run them."""

import io
import runpy
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import speechbrain as sb
import torch
import torch.nn.functional as F
import transformers
from scoring_paths import BACKBONE
from speechbrain.integrations.huggingface.whisper import Whisper
from timing import median_seconds, seconds, show
from torch.nn.utils.rnn import pad_sequence

from speechbrain_nocasa.audio import SAMPLE_RATE, encode_audio, load_audio
from speechbrain_nocasa.audio.activity import trim_to_speech
from speechbrain_nocasa.corpus import Clip
from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.lobes.gop import GOPFeatures

RECIPES = Path(__file__).parents[1] / "recipes"
WORD_SECONDS, WHISPER_SECONDS, NOISE_DB = 0.7, 4, -40
Take = tuple[np.ndarray, str]


def scoring_epoch(clips: Sequence[Clip], batch_size: int) -> None:
    """The NOCASA recipe's first epoch, against a plain padded loop.

    Both train every Transformer layer, and no convolution.
    """
    draw = np.random.default_rng(0)
    takes = [_word_in_silence(clip, draw) for clip in clips]
    model = transformers.Wav2Vec2ForSequenceClassification.from_pretrained(
        BACKBONE, num_labels=5, layerdrop=0.0
    ).train()
    model.freeze_feature_encoder()
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def plain_epoch() -> None:
        for first in range(0, len(takes), batch_size):
            batch = [torch.tensor(s) for s, _ in takes[first:][:batch_size]]
            labels = torch.arange(len(batch)) % 5
            model(pad_sequence(batch, True), labels=labels).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    given = f"{len(takes)} words in 5-8 s, batches of {batch_size}"
    ours = _nocasa_epoch(takes, batch_size)
    show("Scoring epoch", given, seconds(plain_epoch), ours)


def gop_share(clips: Sequence[Clip]) -> None:
    """Replay the GOP lobe's calls of an epoch, forward and backward."""
    takes = [(load_audio(clip.audio), clip.text) for clip in clips]
    with mock.patch.object(
        GOPFeatures, "forward", autospec=True, side_effect=GOPFeatures.forward
    ) as spy:
        epoch = _nocasa_epoch(takes, len(takes))

    def replay() -> None:
        for (lobe, log_probs, *counts), _ in spy.call_args_list:
            lobe(log_probs.detach().requires_grad_(), *counts).sum().backward()

    share = median_seconds(replay, 1) / epoch
    print(
        f"| GOP's share of a step | {len(takes)} sentences | | | {share:.2%} |"
    )


def whisper_step(clips: Sequence[Clip], whisper: str, batch_size: int) -> None:
    """The fluency recipe's steps, against SpeechBrain's stock wrapper."""
    size = WHISPER_SECONDS * SAMPLE_RATE
    takes = [(np.resize(load_audio(c.audio), size), c.text) for c in clips]
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            {"audio": name, "prompt": text, "transcript": text}
            | {"speaker": "one", "rating": 3 + number % 2, "split": "train"}
            for number, (name, text) in enumerate(_write(takes, Path(folder)))
        ]
        write_table(Path(folder, "table.csv"), rows)
        ours = _first_epoch(
            "MalayTamil/fluency/hparams/whisper.yaml",
            folder,
            whisper=whisper,
            language="English",
            folds=0,
            test_share=0,
            batch_size=batch_size,
        )
        stock = Whisper(whisper, folder, language="en").train()
    optimizer = torch.optim.AdamW(stock.parameters(), 1e-5, fused=True)

    def stock_epoch() -> None:
        for first in range(0, len(takes), batch_size):
            samples, texts = zip(*takes[first:][:batch_size], strict=True)
            tokens = stock.tokenizer(
                [*texts], padding=True, return_tensors="pt"
            )
            ids = tokens.input_ids
            logits = stock(torch.tensor(np.stack(samples)), ids[:, :-1])[1]
            F.cross_entropy(logits.mT, ids[:, 1:]).backward()
            optimizer.step()
            optimizer.zero_grad()

    steps = len(takes) / batch_size
    given = f"{Path(whisper).name}, {batch_size} x {WHISPER_SECONDS} s"
    show("Whisper step", given, seconds(stock_epoch) / steps, ours / steps)


def _word_in_silence(clip: Clip, draw: np.random.Generator) -> Take:
    """Put the opening of a sentence somewhere in 5-8 s of faint noise."""
    word = trim_to_speech(load_audio(clip.audio))
    word = word[: round(WORD_SECONDS * SAMPLE_RATE)]
    size = round(draw.uniform(5, 8) * SAMPLE_RATE)
    samples = draw.normal(0, word.std() * 10 ** (NOISE_DB / 20), size)
    start = draw.integers(size - len(word))
    samples[start : start + len(word)] += word
    return samples.astype(np.float32), clip.text.split()[0]


def _write(takes: Sequence[Take], folder: Path) -> list[tuple[str, str]]:
    folder.mkdir(exist_ok=True)
    rows = []
    for number, (samples, text) in enumerate(takes):
        path = folder / f"{folder.name}_{number}.wav"
        path.write_bytes(encode_audio(samples, "wav", "pcm_s16le"))
        rows.append((path.name, text))
    return rows


def _nocasa_epoch(takes: Sequence[Take], batch_size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for split, some in ("train", takes), ("test", takes[:1]):
            rows = [
                {"File Name": name, "Word": text, "Score": n % 5 + 1}
                for n, (name, text) in enumerate(
                    _write(some, Path(folder, split))
                )
            ]
            write_table(Path(folder, f"{split}.csv"), rows)
        return _first_epoch(
            "NOCASA/scoring/hparams/gop_ctc.yaml",
            folder,
            backbone=BACKBONE,
            train_on_all=True,
            speech_threshold=0,
            batch_size=batch_size,
            grad_accumulation_factor=1,
        )


class _EpochEnded(Exception):
    pass


def _first_epoch(yaml: str, folder: str, **settings: Any) -> float:
    """Return the seconds from the first batch's loading to the last update."""
    script, marks = (RECIPES / yaml).parents[1] / "train.py", []
    train_stage = sb.Brain._fit_train

    def stop(*_: Any) -> None:
        marks.append(time.perf_counter())
        raise _EpochEnded

    def timed_stage(brain: Any, **options: Any) -> None:
        brain.on_stage_end = stop
        marks.append(time.perf_counter())
        train_stage(brain, **options)

    settings |= {"data_folder": folder, "output_folder": f"{folder}/out"}
    flags = [f"--{key}={value}" for key, value in settings.items()]
    with (
        mock.patch.object(sb.Brain, "_fit_train", timed_stage),
        mock.patch.object(sys, "argv", [script, str(RECIPES / yaml), *flags]),
        mock.patch.object(sys, "path", [str(script.parent), *sys.path]),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        suppress(_EpochEnded),
    ):
        runpy.run_path(str(script), run_name="__main__")
    return marks[1] - marks[0]
