"""Every recipe under torchrun, on two CPU ranks."""

import os
import subprocess
import sys

import pytest
import ranks
import torch
from running import RECIPES, ROWS, SOLVED, read_json, write_rows

TRAINED = [recipe for recipe in RECIPES if recipe not in SOLVED]


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    table = write_rows(
        folder / "table.csv", [r for n, r in enumerate(ROWS) if n % 10 < 2]
    )
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2"]
        + ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0"]
        + ["--local_addr=127.0.0.1", ranks.__file__, folder, table],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        check=True,
        timeout=400,
    )
    return folder, table, [torch.load(folder / f"rank_{n}.pt") for n in (0, 1)]


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_second_rank_writes_only_its_own_cache_entries(launch, recipe):
    first, second = (notes[recipe, True]["published"] for notes in launch[2])
    assert first.count(str(launch[0] / "True" / recipe / "model")) == 1
    assert all("/cache/" in path and path not in first for path in second)


@pytest.mark.parametrize("recipe", TRAINED)
def test_the_ranks_share_out_the_clips_and_end_equal(launch, recipe):
    first, second = (notes[recipe, True] for notes in launch[2])
    assert first["change"].any()
    assert torch.equal(first["weights"], second["weights"])
    seen = first["seen"] + second["seen"]
    assert len(seen) == len(set(seen)) == first["size"]


@pytest.mark.parametrize("recipe", TRAINED)
def test_two_ranks_train_as_one_with_twice_the_batch(launch, recipe, tmp_path):
    folder, table, (notes, _) = launch
    one = ranks.run(recipe, tmp_path, table, 2, is_random=False)["change"]
    # These average over a batch's phones or tokens, and not over its clips.
    is_rough = recipe.startswith(("speechocean762", "MalayTamil"))
    apart = (notes[recipe, False]["change"] - one).norm() / one.norm()
    assert apart < (0.35 if is_rough else 0.05)
    alone, together = (
        {name: part["clips"] for name, part in read_json(path).items()}
        for path in (
            tmp_path / "metrics.json",
            folder / "False" / recipe / "metrics.json",
        )
    )
    assert together == alone
