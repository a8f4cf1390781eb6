"""Compiles each kernel that a step launches for an H100, with no GPU."""

from unittest import mock

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction, mangle_type

from speechbrain_nocasa.lobes.gop import ctc_edit_scores


def compile_instead(kernel, *arguments, grid, warmup, num_warps):
    given = dict(zip(kernel.params, arguments, strict=True))
    constants = {p.name: value for p, value in given.items() if p.is_constexpr}
    types = {
        p.name: "constexpr" if p.is_constexpr else mangle_type(value)
        for p, value in given.items()
    }
    triton.compile(
        triton.compiler.ASTSource(kernel, types, constants),
        GPUTarget("cuda", 90, 32),
        {"num_warps": num_warps},
    )


if __name__ == "__main__":
    log_probs = torch.zeros(1, 250, 34, requires_grad=True)
    with mock.patch.object(JITFunction, "run", compile_instead):
        scores = ctc_edit_scores(
            log_probs, [[1] * 40], [250], [40], 0, backend="triton"
        )
        scores.canonical.backward()
