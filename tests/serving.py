"""Runs the server in this process, on a free loopback port."""

import socket
import threading
from contextlib import contextmanager

import httpx2
import uvicorn

from speechbrain_nocasa.apps.server.app import create_app
from speechbrain_nocasa.inference.scorer_set import ScorerSet


@contextmanager
def running_server(
    pronunciation, fluency=None, queue=4, upload=10**6, origins=()
):
    sets = [
        own if isinstance(own, ScorerSet | None) else ScorerSet(own)
        for own in (pronunciation, fluency)
    ]
    app = create_app(*sets, queue, upload, origins)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx2.Client(
                base_url=url, timeout=60, trust_env=False
            ) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
