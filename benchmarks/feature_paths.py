"""The other features, at a usual size and at ten times that.

Each is timed beside a bare pass of the backbone over the same audio: in this
process for Python and HTTP, and as a script for a command. A free answer's
baseline also transcribes, by the transformers pipeline with the same Whisper.
"""

import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from scoring_paths import BACKBONE, BARE_SCRIPT, GREEDY
from timing import NOCASA, passage, run_quietly, seconds, serving, show
from training_paths import RECIPES

from speechbrain_nocasa import FeatureExtractor, PronunciationScorer, evaluate
from speechbrain_nocasa.audio import SAMPLE_RATE, encode_audio, load_audio
from speechbrain_nocasa.corpus import Clip
from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.inference.free_answers import DEFAULT_ASR

CUSTOM = RECIPES / "Custom/scoring"
SENTENCE_SECONDS, ROWS = 6, 16


class Baseline:
    def __init__(self, folder: Path) -> None:
        self._model = transformers.Wav2Vec2ForCTC.from_pretrained(BACKBONE)
        self._file = folder / "arrays.pt"
        self._model(torch.zeros(1, SAMPLE_RATE))
        torch.save([], self._file)
        script = sys.executable, "-c", BARE_SCRIPT, self._file
        self.start = _least(partial(run_quietly, *script))

    @torch.inference_mode()
    def __call__(self, takes: Sequence[np.ndarray]) -> float:
        return sum(seconds(self._model, torch.tensor(t)[None]) for t in takes)


def recordings(
    clips: Sequence[Clip], other: tuple[list[Clip], str] | None
) -> None:
    """A drill, a free answer, and a reading in the `other` language."""
    english = PronunciationScorer.from_pretrained()
    hear = partial(
        transformers.pipeline("automatic-speech-recognition", DEFAULT_ASR),
        return_timestamps=True,  # Without which it refuses over 30 s.
        generate_kwargs=GREEDY,
    )
    with tempfile.TemporaryDirectory() as folder, serving() as (client, _):
        bare, file = Baseline(Path(folder)), Path(folder, "take.wav")

        def compare(
            name: str,
            size: str,
            samples: np.ndarray,
            call: Callable,
            route: str,
            fields: dict,
            arguments: Sequence[str],
            besides: float = 0.0,
        ) -> None:
            file.write_bytes(encode_audio(samples, "wav", "pcm_s16le"))
            form: dict = {"files": {"audio": file.read_bytes()}, "data": fields}
            own = besides + min(bare([samples]) for _ in range(2))
            for interface, baseline, work in (
                ("Python", own, partial(call, file)),
                (
                    "HTTP",
                    own,
                    lambda: client.post(route, **form).raise_for_status(),
                ),
                (
                    "command",
                    bare.start + own,
                    partial(run_quietly, *NOCASA, route, file, *arguments),
                ),
            ):
                show(f"{name}, {interface}", size, baseline, _least(work))

        for times in 1, 10:
            texts = [*dict.fromkeys(c.text for c in clips)][: 2 * times]
            compare(
                "`choose`",
                f"{len(texts)} texts",
                load_audio(clips[0].audio),
                partial(english.choose, texts=texts),
                "choose",
                {"texts": texts},
                texts,
            )
            samples, _ = passage(clips, times * SENTENCE_SECONDS)
            compare(
                "A free answer",
                _length(samples),
                samples,
                english.score,
                "score",
                {},
                [],
                _least(partial(hear, samples)),
            )
            if other:
                samples, prompt = passage(other[0], times * SENTENCE_SECONDS)
                scorer = PronunciationScorer.from_pretrained(language=other[1])
                compare(
                    other[1],
                    _length(samples),
                    samples,
                    partial(scorer.score, prompt=prompt),
                    "score",
                    {"prompt": prompt, "language": other[1]},
                    [prompt, f"--language={other[1]}"],
                )


def tables(clips: Sequence[Clip]) -> None:
    """What works on a table. Its ratings are made up, as only time counts."""
    scorer = PronunciationScorer.from_pretrained()
    scorer.score(clips[0].audio, clips[0].text)
    extract = FeatureExtractor(scorer).extract
    with tempfile.TemporaryDirectory() as name:
        bare, table = Baseline(Path(name)), Path(name, "table.csv")
        out = Path(name, "out")
        for count in ROWS, 10 * ROWS:
            some = clips[:count]
            rows = [
                {
                    "audio": c.audio,
                    "text": c.text,
                    "score": n % 5 + 1,
                    "speaker": f"s{n % 8}",
                }
                for n, c in enumerate(some)
            ]
            write_table(table, rows)
            own, size = (
                bare([load_audio(c.audio) for c in some]),
                f"{len(some)} sentences",
            )
            show(
                "`evaluate`, Python",
                size,
                own,
                seconds(evaluate, table, scorer),
            )
            took = sum(seconds(extract, c.audio, c.text) for c in some)
            show("Features, Python", size, own, took)
            adapt = (
                sys.executable,
                CUSTOM / "adapt.py",
                CUSTOM / "hparams/adapt.yaml",
            )
            for title, command in {
                "`nocasa evaluate`": (*NOCASA, "evaluate", table),
                "`nocasa features`": (
                    *NOCASA,
                    "features",
                    table,
                    f"--out={out}/a.npz",
                ),
                "`nocasa batch --report`": (
                    *(*NOCASA, "batch", table, f"--out={out}/a.csv"),
                    f"--report={out}/a.html",
                ),
                "`adapt.py`": (
                    *adapt,
                    f"--table={table}",
                    f"--output_folder={out}",
                ),
            }.items():
                out.mkdir()
                show(
                    title,
                    size,
                    bare.start + own,
                    seconds(run_quietly, *command),
                )
                shutil.rmtree(out)


def demo(release: Path) -> None:
    """`make demo`, against that of a copy of the first release."""
    times = []
    for source in release, RECIPES.parent:
        with tempfile.TemporaryDirectory() as name:
            copy = Path(name, "copy")
            left_out = shutil.ignore_patterns(".*", "results", "tests")
            shutil.copytree(source, copy, ignore=left_out)
            # The one environment serves both, so that nothing is installed.
            (tools := copy / ".venv/bin").mkdir(parents=True)
            setup = (copy / "setup.cfg").read_text()
            [(module, main)] = re.findall(r"nocasa = (\S+):(\S+)", setup)
            nocasa = [sys.executable, "-c", f"import {module} as m; m.{main}()"]
            for tool, command in ("python", nocasa[:1]), ("nocasa", nocasa):
                (tools / tool).write_text(
                    f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
                )
                (tools / tool).chmod(0o755)
            (copy / ".venv/installed").touch()
            make = partial(
                run_quietly, "make", "-C", copy, "demo", PYTHONPATH=str(copy)
            )
            times.append(seconds(make))
    show("`make demo`", "the bundled sample", *times)


def _least(work: Callable) -> float:
    """The first call may have to load a model."""
    return min(seconds(work), seconds(work))


def _length(samples: np.ndarray) -> str:
    return f"{len(samples) / SAMPLE_RATE:.0f} s"
