"""Measure the memory of `nocasa batch` and `nocasa serve` under load.

python benchmarks/load.py batch TABLE [--model M] [--sizes 100 10000]
python benchmarks/load.py serve TABLE [--model M] [--sizes 500]

TABLE's rows, with the columns audio and text, are used over and over.
"""

import argparse
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import psutil
from timing import NOCASA, serving

from speechbrain_nocasa.corpus import Clip, read_clips
from speechbrain_nocasa.corpus.tables import write_table

CLIENTS = 8


def batch(clips: list[Clip], flags: list[str]) -> None:
    """Score the clips, each with a prompt of its own so that none is reused."""
    marks = str.maketrans("0123456789", ".,;:!?()[]")
    rows = [
        {"audio": clip.audio, "text": f"{clip.text} {str(n).translate(marks)}"}
        for n, clip in enumerate(clips)
    ]
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "class.csv"), Path(folder, "out.csv")
        write_table(table, rows)
        command = [*NOCASA, "batch", str(table), f"--out={out}", *flags]
        start, peak = time.perf_counter(), 0.0
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, megabytes(process.pid))
                time.sleep(0.05)
    print(f"  {time.perf_counter() - start:.0f} s, at most {peak:.0f} MB")


def serve(clips: list[Clip], flags: list[str]) -> None:
    """Post the clips from several clients, and ask for health meanwhile."""
    with serving(*flags) as (client, server):

        def is_answered(clip: Clip) -> bool:
            audio = {"audio": Path(clip.audio).read_bytes()}
            reply = client.post(
                "score", files=audio, data={"prompt": clip.text}
            )
            return reply.is_success and reply.json()["prompt"] == clip.text

        start, slowest, answered, memory = time.perf_counter(), 0.0, 0, []
        with ThreadPoolExecutor(CLIENTS) as pool:
            for count, done in enumerate(pool.map(is_answered, clips), 1):
                answered += done
                health = client.get("health").raise_for_status()
                slowest = max(slowest, health.elapsed.total_seconds())
                if count % max(len(clips) // 5, 1) == 0:
                    memory.append(round(megabytes(server)))
    took = time.perf_counter() - start
    print(
        f"{answered} of {len(clips)} answered in {took:.0f}"
        f" s; MB after each fifth: {memory}; slowest health {slowest:.3f} s"
    )


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shell", choices=["batch", "serve"])
    parser.add_argument("table", type=Path)
    parser.add_argument("--model", help="by default the English model")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500])
    args = parser.parse_args()
    for size in args.sizes:
        (batch if args.shell == "batch" else serve)(
            [*islice(cycle(read_clips(args.table, rated=False)), size)],
            [f"--model={args.model}"] if args.model else [],
        )
