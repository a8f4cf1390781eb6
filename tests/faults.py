"""Runs a recipe in a child process that is killed, or whose disk fills up."""

import multiprocessing
import os
import resource
import signal
import sys
from itertools import count

import torch
from running import run_row
from torch.optim.optimizer import register_optimizer_step_post_hook

# The server imports once, and has started no threads when it forks.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "speechbrain_nocasa.brains.folds",
        "speechbrain_nocasa.brains.multi_aspect",
        "speechbrain_nocasa.brains.recognition",
        "speechbrain_nocasa.speakers",
        "transformers.models.auto.modeling_auto",
        "transformers.models.wav2vec2.modeling_wav2vec2",
        "transformers.models.whisper.modeling_whisper",
    ]
)
FILE_EVENTS = "open", "os.mkdir", "os.remove", "os.rename", "shutil.rmtree"
PLACES = {"checkpoint": "CKPT+", "export": "/.nocasa-drafts/results"}


def run_in_child(recipe, output, fault=None, **overrides):
    """Return the exit code, or the message of an exit that has one."""
    messages = CONTEXT.SimpleQueue()
    arguments = messages, recipe, output, fault, overrides
    child = CONTEXT.Process(target=_run, args=arguments)
    child.start()
    child.join()
    return child.exitcode if messages.empty() else messages.get()


def _run(messages, recipe, output, fault, overrides):
    torch.set_num_threads(1)
    if fault:
        fault()
    try:
        run_row(recipe, output, **overrides)
    except SystemExit as error:
        messages.put(error.code)


def kill_at(place, moment):
    """Die at the nth update, or the nth change to a file in one of PLACES."""
    seen = count(1)

    def tick(*_):
        if next(seen) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_change(event, arguments):
        is_read = event == "open" and not arguments[2] & os.O_WRONLY
        is_change = event in FILE_EVENTS and not is_read
        if is_change and PLACES[place] in str(arguments[0]):
            tick()

    if place == "update":
        moment += 1  # The optimizer is tried out first.
        register_optimizer_step_post_hook(tick)
    else:
        sys.addaudithook(on_change)


def fill_disk_at(place):
    """From the first step into one of PLACES, let no file grow past 2 kB."""

    def on_change(event, arguments):
        if event == "os.mkdir" and PLACES[place] in str(arguments[0]):
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    sys.addaudithook(on_change)
