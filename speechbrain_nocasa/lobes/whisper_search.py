"""Whisper's greedy search, over clips of any lengths at once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .cancelling import stop_if_cancelled
from .sources import PretrainedWhisper

# No child repeats a phrase so often, and Whisper then never stops.
_LOOP_REPEATS, _LOOP_TOKENS, _LONGEST_PHRASE = 8, 32, 16


def greedy_search(
    model: Any,
    source: PretrainedWhisper,
    heard: Sequence[tuple[Tensor, Tensor | None]],
    caps: Sequence[int],
) -> Iterator[tuple[int, list[int]]]:
    """Give the index and the tokens of each transcript that ends.

    One that loops or reaches its cap is left out.
    `heard` has each clip's encoder states, and any weights of `thin_padding`.
    """
    states = pad_sequence([own for own, _ in heard], True)
    rows = [s.new_zeros(len(s)) if w is None else w.flatten() for s, w in heard]
    weights = pad_sequence(rows, True, -torch.inf)[:, None, None]
    end, unspoken = source.end, source.unspoken.to(states.device)[:, None]
    texts: dict[int, list[int]] = {row: [] for row in range(len(states))}
    inputs = torch.tensor([source.start] * len(texts), device=states.device)
    cache = None
    while texts:
        stop_if_cancelled()
        decoded = model.model.decoder(
            inputs,
            encoder_hidden_states=states,
            cache=cache,
            use_cache=True,
            frame_weights=weights,
        )
        logits = _logits(model, decoded.last_hidden_state[:, -1])[: end + 1]
        best = logits.masked_fill(unspoken, -torch.inf).max(0).indices
        going = []
        for place, (row, token) in enumerate(
            zip(list(texts), best.tolist(), strict=True)
        ):
            if token == end:
                yield row, texts.pop(row)
            elif len(texts[row]) == caps[row] or is_looping(texts[row]):
                del texts[row]
            else:
                texts[row].append(token)
                going.append(place)
        inputs, cache = best[going, None], decoded.cache
        if 0 < len(going) < len(states):
            states, weights = states[going], weights[going]
            cache.batch_select_indices(torch.tensor(going))


def is_looping(tokens: list[int]) -> bool:
    """Whether a transcript ends in one phrase, over and over.

    Example
    -------
    >>> is_looping([9, *[1, 2, 3, 4] * 8]), is_looping([9, *[1, 2, 3, 4] * 7])
    (True, False)
    """
    for phrase in range(1, _LONGEST_PHRASE + 1):
        span = max(_LOOP_REPEATS * phrase, _LOOP_TOKENS)
        if (
            len(tokens) >= span
            and tokens[-span:-phrase] == tokens[phrase - span :]
        ):
            return True
    return False


def _logits(model: Any, states: Tensor) -> Tensor:
    """Return [tokens, rows]. A CPU is faster this way, and with two or more."""
    columns = states.expand(max(len(states), 2), -1).contiguous().T
    return (model.proj_out.weight @ columns)[:, : len(states)]
