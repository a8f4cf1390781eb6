"""The GOP lobe against one `ctc_loss` call per edited sequence."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import ROOT

from speechbrain_nocasa.lobes.gop import (
    GOPFeatures,
    ctc_edit_scores,
    torch_backend,
)

INTERPRETED = "triton", "cpu"
interpreted = pytest.mark.skipif(
    torch.cuda.is_available() or not find_spec("triton"),
    reason="Triton is missing, or runs on the GPU",
)
PATHS = [
    pytest.param(("numba", "cpu"), id="numba"),
    pytest.param(("torch", "cpu"), id="torch"),
    pytest.param(INTERPRETED, id="interpreted", marks=interpreted),
    pytest.param(("torch", "cuda"), id="torch-cuda", marks=pytest.mark.cuda),
    pytest.param(("triton", "cuda"), id="triton-cuda", marks=pytest.mark.cuda),
]
every_path = pytest.mark.parametrize("path", PATHS)


def likelihoods(log_probs, sequences, blank):
    """Log-likelihoods by `ctc_loss`, with no gradient through -inf."""
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    arguments = (
        log_probs[:, None].expand(-1, len(sequences), -1),
        torch.tensor(sum(sequences, []), dtype=torch.long),
        torch.full_like(lengths, len(log_probs)),
        lengths,
        blank,
        "none",
    )
    possible = F.ctc_loss(*arguments).isfinite()
    return (-F.ctc_loss(*arguments, True)).where(possible, -math.inf)


def brute_force(log_probs, prompts, frames, blank):
    size, _, vocabulary = log_probs.shape
    longest = max(map(len, prompts))
    results = [
        log_probs.new_full((size, *shape), -math.inf)
        for shape in [
            (),
            (longest, vocabulary),
            (longest,),
            (longest + 1, vocabulary),
        ]
    ]
    letters = [v for v in range(vocabulary) if v != blank]
    for b, prompt in enumerate(prompts):
        edits = [(0, (b,), prompt)]
        for s in range(len(prompt) + 1):
            head, tail = prompt[:s], prompt[s:]
            edits += [(3, (b, s, v), [*head, v, *tail]) for v in letters]
            if tail:
                edits += [
                    (1, (b, s, v), [*head, v, *tail[1:]]) for v in letters
                ]
                edits += [(2, (b, s), head + tail[1:])]
        values = likelihoods(
            log_probs[b, : frames[b]], [e[2] for e in edits], blank
        )
        for (kind, index, _), value in zip(edits, values, strict=True):
            results[kind][index] = value
    return results


def pack(prompts, frames):
    longest = max(map(len, prompts))
    padded = [prompt + [-7] * (longest - len(prompt)) for prompt in prompts]
    lengths = torch.tensor([len(prompt) for prompt in prompts])
    return torch.tensor(padded, dtype=torch.long), torch.tensor(frames), lengths


def edit_scores(path, log_probs, prompts, frames, blank):
    backend, device = path
    scores = ctc_edit_scores(
        log_probs.to(device), *pack(prompts, frames), blank, True, backend
    )
    return [score.cpu() for score in scores]


def random_logits(*shape, scale=1.0, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(*shape, generator=generator, dtype=torch.double) * scale


def gradient(scores, logits):
    """Of a sum with weights of both signs, so that no error can hide."""
    total = sum(
        (
            score.where(score.isfinite(), 0)
            * random_logits(*score.shape, seed=i)
        ).sum()
        for i, score in enumerate(scores)
    )
    return torch.autograd.grad(total, logits)[0]


def assert_exact(path, logits, prompts, frames, blank):
    logits.requires_grad_()
    ours = edit_scores(path, logits.log_softmax(-1), prompts, frames, blank)
    theirs = brute_force(logits.log_softmax(-1), prompts, frames, blank)
    torch.testing.assert_close(ours, theirs, atol=1e-6, rtol=0)
    torch.testing.assert_close(
        gradient(ours, logits), gradient(theirs, logits), atol=1e-6, rtol=0
    )


@st.composite
def batches(draw):
    vocabulary = draw(st.integers(2, 11))
    blank = draw(st.integers(0, vocabulary - 1))
    letters = st.sampled_from([v for v in range(vocabulary) if v != blank])
    prompts = draw(
        st.lists(st.lists(letters, max_size=5), min_size=1, max_size=3)
    )
    frames = [draw(st.integers(1, 12)) for _ in prompts]
    logits = random_logits(
        len(prompts),
        max(frames) + draw(st.integers(0, 2)),
        vocabulary,
        scale=draw(st.sampled_from([0.1, 3, 500])),
        seed=draw(st.integers(0, 1000)),
    )
    return logits, prompts, frames, blank


@every_path
def test_random_batches_equal_brute_force(path):
    @settings(max_examples=20 if path == INTERPRETED else 100)
    @given(batches())
    def check(batch):
        assert_exact(path, *batch)

    check()


@every_path
@pytest.mark.parametrize("blank", [0, 31])
def test_takk_aba_and_a_single_letter(path, blank):
    prompts = [[20, 1, 11, 11], [1, 2, 1], [29]]
    assert_exact(
        path, random_logits(3, 15, 34, scale=3), prompts, [15, 9, 4], blank
    )


@pytest.mark.parametrize("path", [p for p in PATHS if p.id != "interpreted"])
def test_long_prompt_against_other_peaked_speech(path):
    generator = torch.Generator().manual_seed(1)
    said = torch.randint(6, (30,), generator=generator).repeat_interleave(8)
    peaks = torch.tensor([30, 1000]).repeat_interleave(120)[:, None]
    logits = random_logits(1, 240, 6) + peaks * F.one_hot(said, 6)
    prompt = torch.randint(1, 6, (60,), generator=generator).tolist()
    assert_exact(path, logits, [prompt], [240], 0)


@pytest.mark.cuda
@pytest.mark.parametrize(
    "frames, tokens, vocabulary",
    [(100, 6, 34), (250, 40, 32), (1500, 600, 41), (60, 12, 1000)],
)
def test_triton_in_float32_stays_near_float64(frames, tokens, vocabulary):
    log_probs = random_logits(3, frames, vocabulary, scale=5).log_softmax(-1)
    draw = torch.Generator().manual_seed(0)
    prompts = [
        torch.randint(1, vocabulary, (size,), generator=draw).tolist()
        for size in (tokens, tokens // 2, 1)
    ]
    arguments = prompts, [frames, frames - 7, 3], 0
    given = log_probs.float().requires_grad_()
    exact = edit_scores(("numba", "cpu"), given.double(), *arguments)
    ours = edit_scores(("triton", "cuda"), given, *arguments)
    torch.testing.assert_close(
        ours, [score.float() for score in exact], atol=1e-4, rtol=1e-6
    )
    expected = gradient(exact, given)
    error = (gradient(ours, given) - expected).abs().max()
    assert error < 1e-4 * expected.abs().max()


def test_chunks_do_not_change_the_torch_path(monkeypatch):
    monkeypatch.setattr(torch_backend, "CHUNK_ELEMENTS", 250)
    prompts = [[1, 2, 2, 3, 4], [4, 1]]
    assert_exact(("torch", "cpu"), random_logits(2, 12, 5), prompts, [12, 7], 0)


@every_path
@pytest.mark.parametrize("zero", [-math.inf, -1e9])
def test_emissions_of_probability_zero(path, zero):
    logits = random_logits(2, 14, 4, scale=20)
    masked = random_logits(2, 14, 4, seed=3) > 0.4
    prompts, frames = [[1, 2, 3], [2, 2]], [14, 6]
    log_probs = logits.log_softmax(-1).requires_grad_()
    ours = edit_scores(
        path, log_probs.masked_fill(masked, zero), prompts, frames, 0
    )
    theirs = brute_force(
        log_probs.masked_fill(masked, -math.inf), prompts, frames, 0
    )
    assert (
        theirs[3][0, :, 1:].isinf().any() or theirs[3][1, :3, 1:].isinf().any()
    )
    torch.testing.assert_close(ours, theirs, atol=1e-6, rtol=0)
    assert gradient(ours, log_probs).isfinite().all()


@every_path
def test_gradient_is_right_without_a_softmax(path):
    def finite_scores(log_probs):
        scores = edit_scores(path, log_probs, [[1, 1, 2]], [6], 0)
        return tuple(score[score.isfinite()] for score in scores)

    log_probs = random_logits(1, 6, 3).requires_grad_()
    assert torch.autograd.gradcheck(
        finite_scores, log_probs, nondet_tol=1e-12, fast_mode=True
    )


@every_path
def test_no_frames_spell_only_the_empty_sequence(path):
    canonical, _, deletion, _ = edit_scores(
        path, torch.zeros(1, 0, 3), [[1]], [0], 0
    )
    assert canonical.tolist() == [-math.inf]
    assert deletion.item() == pytest.approx(0)


@every_path
def test_nan_shows_in_its_own_clip_and_not_from_padding(path):
    clean = random_logits(2, 8, 4).log_softmax(-1)
    broken = clean.clone()
    broken[0, 6:] = broken[1, 2, 1] = math.nan
    arguments = [[1, 2], [3]], [6, 8], 0
    for got, expected in zip(
        edit_scores(path, broken, *arguments),
        edit_scores(path, clean, *arguments),
        strict=True,
    ):
        torch.testing.assert_close(got[0], expected[0])
        assert got[1].isnan().all()


@every_path
def test_autocast_keeps_full_precision(path):
    logits = random_logits(1, 24, 5, scale=8).log_softmax(-1).bfloat16()
    logits.requires_grad_()
    arguments = [[1, 2, 2, 4]], [24], 0
    with torch.autocast(path[1], torch.bfloat16):
        ours = edit_scores(path, logits, *arguments)
    exact = edit_scores(path, logits.double(), *arguments)
    torch.testing.assert_close(ours, [score.float() for score in exact])
    torch.testing.assert_close(gradient(ours, logits), gradient(exact, logits))


@pytest.mark.parametrize("path", PATHS[2:])
def test_where_raising_would_wait_a_bad_clip_is_nan(path):
    log_probs = random_logits(5, 6, 4).log_softmax(-1).requires_grad_()
    prompts = [[1, 2], [99], [0], [1], [1]]
    scores = edit_scores(path, log_probs, prompts, [6, 6, 6, 7, -1], 0)
    for score in scores:
        assert score[1:].isnan().all() and not score[0].isnan().any()
    grads = gradient(scores, log_probs)
    assert grads[0].any() and not grads[1:].any()


@interpreted
def test_the_triton_kernels_compile_for_sm_90(tmp_path):
    environment = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, ROOT / "tests/compile_triton.py"],
        env=os.environ | environment,
        check=True,
    )
    assert len(list(tmp_path.rglob("*.cubin"))) == 4


def test_the_checks_never_read_a_value_off_the_device():
    log_probs = torch.zeros(2, 9, 4, device="meta", requires_grad=True)
    counts = [t.to("meta") for t in pack([[1, 2], [3]], [9, 5])]
    GOPFeatures(0, [1, 3])(log_probs, *counts).sum().backward()
    assert log_probs.grad.shape == log_probs.shape


@pytest.mark.cuda
def test_the_gpu_is_never_waited_for():
    log_probs = torch.zeros(2, 9, 4, device="cuda", requires_grad=True)
    counts = [t.cuda() for t in pack([[1, 2], [3]], [9, 5])]
    torch.cuda.set_sync_debug_mode("error")
    try:
        scores = ctc_edit_scores(log_probs, *counts, 0, True, "triton")
        scores.canonical.sum().backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert log_probs.grad.any()


def test_concurrent_calls_agree_and_leave_the_thread_count():
    log_probs = random_logits(4, 50, 6).log_softmax(-1)
    threads = torch.get_num_threads()

    def score(_):
        return edit_scores(
            ("numba", "cpu"), log_probs, [[1, 2, 3]] * 4, [50] * 4, 0
        )

    torch.set_num_threads(1)
    try:
        expected = score(0)
        assert torch.get_num_threads() == 1
    finally:
        torch.set_num_threads(threads)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(score, range(16)):
            torch.testing.assert_close(result, expected)


@pytest.mark.parametrize(
    "targets, frames, tokens, blank, message",
    [
        ([[1, 4]], [5], [2], 0, "targets must be in"),
        ([[1, 0]], [5], [2], 0, "not blank"),
        ([[1, 2]], [6], [2], 0, "lengths"),
        ([[1, 2]], [5], [3], 0, "lengths"),
        ([[1, 2]], [1.0], [2], 0, "not relative"),
        ([[1, 2]], [5, 5], [2], 0, "one entry per utterance"),
        ([[1, 2]], [5], [2], 4, "blank must be"),
    ],
)
def test_bad_arguments_are_refused(targets, frames, tokens, blank, message):
    with pytest.raises(ValueError, match=message):
        ctc_edit_scores(torch.zeros(1, 5, 4), targets, frames, tokens, blank)


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_features_are_the_papers(backend):
    log_probs = random_logits(2, 12, 6).log_softmax(-1)
    prompts, frames = [[1, 3, 3], [4]], [12, 7]
    gop = GOPFeatures(5, alternatives=[1, 3, 4], squash=False, backend=backend)
    features = gop(log_probs, *pack(prompts, frames))
    lpp, substitution, deletion, _ = brute_force(log_probs, prompts, frames, 5)
    for b, s in (0, 0), (0, 1), (0, 2), (1, 0):
        ratios = lpp[b] - torch.cat(
            [substitution[b, s, [1, 3, 4]], deletion[b, [s]]]
        )
        torch.testing.assert_close(
            features[b, s], torch.cat([lpp[[b]], ratios])
        )
    assert not features[1, 1:].any()


@pytest.mark.parametrize("backend", ["numba", "torch"])
def test_with_two_frames_aa_ranks_last_and_gradients_are_finite(backend):
    logits = random_logits(2, 2, 4, scale=50).float().requires_grad_()
    features = GOPFeatures(0, backend=backend)(
        logits.log_softmax(-1), *pack([[1, 2], [1, 2, 3]], [2, 2])
    )
    b_replaced_by_a, *other_edits = features[0, 1, 1:].tolist()
    assert b_replaced_by_a > max(other_edits)
    assert features.isfinite().all()
    assert torch.autograd.grad(features.sum(), logits)[0].isfinite().all()
