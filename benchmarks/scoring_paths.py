"""Scoring through Python, the command, a batch and HTTP."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from sys import executable
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.constants import HF_HUB_CACHE
from timing import NOCASA, passage, race, run_quietly, seconds, serving, show

from speechbrain_nocasa import FluencyScorer, PronunciationScorer
from speechbrain_nocasa.audio import SAMPLE_RATE, encode_audio, load_audio
from speechbrain_nocasa.corpus import Clip
from speechbrain_nocasa.corpus.tables import write_table

BACKBONE = "facebook/wav2vec2-base-960h"
SENTENCES, PASSAGE_SECONDS, COLD_STARTS = 24, 60, 3
GREEDY = {"language": "en", "num_beams": 1, "max_new_tokens": 100}
# Each reads a list of arrays that are already decoded.
BARE_SCRIPT = f"""
import sys, torch, transformers
model = transformers.Wav2Vec2ForCTC.from_pretrained(
    "{BACKBONE}", local_files_only=True
)
with torch.inference_mode():
    for samples in torch.load(sys.argv[1]):
        model(samples[None])
"""
PIPELINE_SCRIPT = f"""
import sys, torch, transformers
hear = transformers.pipeline("automatic-speech-recognition", sys.argv[2])
clips = [samples.numpy() for samples in torch.load(sys.argv[1])]
hear(clips, generate_kwargs={GREEDY})
"""


def english(clips: Sequence[Clip]) -> None:
    """File to feedback, against a bare forward pass on decoded samples."""
    scorer = PronunciationScorer.from_pretrained()
    model = transformers.Wav2Vec2ForCTC.from_pretrained(BACKBONE)
    some = [(c.audio, c.text, _tensor(c.audio)) for c in clips[:SENTENCES]]

    @torch.inference_mode()
    def bare(given: tuple) -> None:
        model(given[2][None])

    def ours(given: tuple) -> None:
        assert scorer.score(*given[:2]).prompt == given[1]

    race(bare, ours, some[:2])
    show("English score, Python", _describe(some), *race(bare, ours, some))
    long = [_passage(clips[SENTENCES:])] * 2
    show("English score, Python", _describe(long), *race(bare, ours, long))

    with serving() as (client, _):
        post = partial(_post, client, "score")
        race(bare, post, some[:2])
        show("English score, HTTP", _describe(some), *race(bare, post, some))


def commands(clips: Sequence[Clip]) -> None:
    """New processes, with empty caches and full ones, against a bare script."""
    bare = executable, "-c", BARE_SCRIPT
    with _files(clips[:1]) as (_, arrays, _):
        ours = partial(run_quietly, *NOCASA, "score", clips[0].audio)
        ours(clips[0].text)

        def first_use(text: str) -> None:
            with tempfile.TemporaryDirectory() as empty:
                caches = {"HF_HUB_CACHE": HF_HUB_CACHE, "XDG_CACHE_HOME": empty}
                ours(text, **caches, NUMBA_CACHE_DIR=empty)

        for name, command in ("first use", first_use), ("cold", ours):
            times = race(
                lambda _: run_quietly(*bare, arrays),
                command,
                [clips[0].text] * COLD_STARTS,
            )
            show(f"`nocasa score`, {name}", "1 sentence", *times)
    with _files(clips) as (table, arrays, out):
        show(
            "`nocasa batch`, cold",
            f"{len(clips)} sentences",
            seconds(run_quietly, *bare, arrays),
            seconds(run_quietly, *NOCASA, "batch", table, "--out", out),
        )


def fluency(clips: Sequence[Clip], whisper: str) -> None:
    """All the measures, against the pipeline's transcripts alone.

    The pipeline is greedy, as we are, and gets its faster of two batch sizes.
    """
    scorer = FluencyScorer.from_whisper(whisper, "English")
    pipeline = transformers.pipeline("automatic-speech-recognition", whisper)
    some = [(c.audio, c.text, _tensor(c.audio)) for c in clips]

    def hear(rows: list, batch_size: int = 1) -> None:
        arrays = [row[2].numpy() for row in rows]
        pipeline(arrays, batch_size=batch_size, generate_kwargs=GREEDY)

    def ours(rows: list) -> None:
        scorer.score_batch([row[0] for row in rows], [row[1] for row in rows])

    race(hear, ours, [some[:1]])
    alone = [[row] for row in some[:8]]
    show("Fluency, Python", "1 sentence at a time", *race(hear, ours, alone))
    best = min(seconds(hear, some, size) for size in (1, 8))
    show("Fluency, Python", _describe(some), best, seconds(ours, some))

    with serving(f"--asr={whisper}") as (client, _):
        post = partial(_post, client, "fluency")
        post(some[0])
        times = race(hear, lambda rows: post(rows[0]), alone)
        show("Fluency, HTTP", "1 sentence at a time", *times)
    with _files(clips) as (table, arrays, out):
        batch = "batch", table, "--out", out, "--asr", whisper
        script = executable, "-c", PIPELINE_SCRIPT, arrays, whisper
        show(
            "Fluency, `nocasa batch`, cold",
            f"{len(clips)} sentences",
            seconds(run_quietly, *script),
            seconds(run_quietly, *NOCASA, *batch),
        )


def reading(clips: Sequence[Clip], language: str) -> None:
    """A reading's measures by the shipped model, against our whisper-small."""
    scorers = (
        FluencyScorer.from_whisper("openai/whisper-small", language),
        FluencyScorer.from_pretrained(language=language),
    )
    whisper, ours = (lambda row, s=s: s.score(*row[:2]) for s in scorers)
    some = [(c.audio, c.text, _tensor(c.audio)) for c in clips]
    race(whisper, ours, some[:1])
    times = race(whisper, ours, some)
    show(f"{language} fluency with no Whisper, Python", _describe(some), *times)


def _tensor(audio: str) -> torch.Tensor:
    return torch.from_numpy(load_audio(audio))


def _describe(rows: Sequence[tuple]) -> str:
    length = np.mean([len(row[2]) for row in rows]) / SAMPLE_RATE
    return f"{len(rows)} x {length:.1f} s"


def _passage(clips: Sequence[Clip]) -> tuple[bytes, str, torch.Tensor]:
    samples, prompt = passage(clips, PASSAGE_SECONDS)
    file = encode_audio(samples, "wav", "pcm_s16le")
    return file, prompt, torch.from_numpy(samples)


def _post(client: Any, route: str, given: tuple) -> None:
    audio = {"audio": Path(given[0]).read_bytes()}
    reply = client.post(route, files=audio, data={"prompt": given[1]})
    reply.raise_for_status()


@contextmanager
def _files(clips: Sequence[Clip]) -> Iterator[tuple[Path, Path, Path]]:
    """Give the clips as a table and as arrays, and a name for results."""
    with tempfile.TemporaryDirectory() as folder:
        table, arrays = Path(folder, "table.csv"), Path(folder, "arrays.pt")
        write_table(table, [{"audio": c.audio, "text": c.text} for c in clips])
        torch.save([_tensor(clip.audio) for clip in clips], arrays)
        yield table, arrays, Path(folder, "results.csv")
