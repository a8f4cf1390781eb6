"""How long the server's clients wait for each other."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx2
import numpy as np
from timing import passage, race, seconds, serving, show

from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.corpus import Clip

CLIENTS, LEAVERS, ROUNDS = 8, 6, 3


def sharing(clips: Sequence[Clip]) -> None:
    sentences = [(Path(c.audio).read_bytes(), c.text) for c in clips]
    samples, prompt = passage(clips, 599)
    long = encode_audio(samples, "wav", "pcm_s16le"), prompt
    with serving() as (client, _), ThreadPoolExecutor(CLIENTS) as pool:

        def post(given: tuple, timeout: float = 300) -> None:
            form: dict = {
                "files": {"audio": given[0]},
                "data": {"prompt": given[1]},
            }
            client.post("score", **form, timeout=timeout).raise_for_status()

        def leave(_: int) -> None:
            with suppress(httpx2.TimeoutException):
                post(long, 1)

        [*pool.map(post, sentences)]
        one, many = (
            lambda rows, spread=spread: [*spread(post, rows)]
            for spread in (map, pool.map)
        )
        times = race(one, many, [sentences] * ROUNDS)
        show(
            f"{CLIENTS} clients, against one", f"{len(clips)} sentences", *times
        )

        alone = np.array([*map(partial(seconds, post), sentences)])
        behind, running = [], pool.submit(post, long)
        for n, sentence in cycle(enumerate(sentences)):
            time.sleep(0.2)
            if running.done():
                break
            behind.append((alone[n], seconds(post, sentence)))
        running.result()
        name = "A sentence behind a 10-minute passage, against alone"
        show(name, f"{len(behind)} sentences", *np.mean(behind, 0))
        show(name, "the worst", *min(behind, key=lambda t: t[0] / t[1]))

        [*pool.map(leave, range(LEAVERS))]
        name = f"A sentence after {LEAVERS} clients left, against alone"
        show(name, "1 sentence", alone[0], seconds(post, sentences[0]))
