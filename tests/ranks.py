"""Runs every recipe in one launch, and notes what each process did.

torchrun --nproc_per_node 2 ranks.py FOLDER TABLE
"""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import speechbrain as sb
import torch
from running import RECIPES, run_row
from tiny import ROOT

NOTHING_RANDOM = {
    "speeds": [100],
    "mismatch_prob": 0,
    "dictionary_prob": 0,
    "planted_prob": 0,
    "degraded_copies": 0,
    "babble_copies": 0,
    "childlike_copies": 0,
}


def run(recipe, output, table, batch_size, is_random=True):
    """Return the clips that were trained on, and the weights' change."""
    yaml = (ROOT / RECIPES[recipe]["Hparam_file"]).read_text()
    options = {"batch_size": batch_size, "grad_accumulation_factor": 1}
    options |= {"number_of_epochs": 1, "frozen_layers": 1}
    options |= {"table": table} if recipe == "Custom/gop_ctc" else {}
    options |= {} if is_random or "whisper" in recipe else NOTHING_RANDOM
    options |= (
        {"childlike_copies": 0, "degraded_copies": 0}
        if "Fluent" in recipe
        else {}
    )
    options = {k: v for k, v in options.items() if f"\n{k}:" in yaml}
    notes, fit, train = {}, sb.Brain.fit, torch.nn.Module.train

    def flat(brain):
        return torch.nn.utils.parameters_to_vector(brain.network.parameters())

    def noting_fit(brain, epochs, loader, dev):
        before, step, seen = flat(brain), brain.fit_batch, []

        def noting_step(batch):
            seen.extend(batch.id)
            return step(batch)

        brain.fit_batch = noting_step
        fit(brain, epochs, loader, dev)
        after = flat(brain).detach()
        notes.update(seen=seen, size=len(loader.dataset), weights=after)
        notes["change"] = after - before.detach()

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(sb.Brain, "fit", noting_fit))
        if not is_random:
            patches.enter_context(
                mock.patch.object(
                    torch.nn.Module, "train", lambda m, _=True: train(m, False)
                )
            )
        run_row(recipe, output, **options)
    return notes


def main(folder, table):
    published = []

    def note_rename(event, paths):
        if event == "os.rename" and str(paths[1]).startswith(folder):
            published.append(str(paths[1]))

    sys.addaudithook(note_rename)
    torch.distributed.init_process_group("gloo")
    notes = {}
    with mock.patch.multiple(
        torch.distributed,
        init_process_group=mock.DEFAULT,
        destroy_process_group=mock.DEFAULT,
    ):
        for recipe in RECIPES:
            for is_random in True, False:
                output = Path(folder, str(is_random), recipe)
                own = run(recipe, output, table, 1, is_random)
                notes[recipe, is_random] = own | {"published": published.copy()}
                published.clear()
    torch.save(notes, Path(folder, f"rank_{os.environ['RANK']}.pt"))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
