"""Right-padded batches."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


def valid_mask(lengths: Tensor, size: int) -> Tensor:
    """Return [batch, size], True where a position is not padding.

    Example
    -------
    >>> valid_mask(torch.tensor([1, 2]), 2).tolist()
    [[True, False], [True, True]]
    """
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def lengths_of(sequences: Sequence[Tensor]) -> Tensor:
    """Return the length of each sequence, on their device."""
    return torch.tensor([len(s) for s in sequences], device=sequences[0].device)


def similar_lengths(lengths: Sequence[int], waste: float) -> list[list[int]]:
    """Group indices so that padding adds at most `waste` to each group.

    Example
    -------
    >>> similar_lengths([10, 50, 11, 48], waste=0.2)
    [[1, 3], [2, 0]]
    """
    groups: list[list[int]] = []
    filled = longest = 0
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        filled += lengths[index]
        if groups and longest * (len(groups[-1]) + 1) <= filled * (1 + waste):
            groups[-1].append(index)
        else:
            groups.append([index])
            filled = longest = lengths[index]
    return groups


def map_padded(
    function: Callable[..., Tensor],
    sequences: Sequence[Tensor],
    waste: float,
    extras: Sequence[Tensor] = (),
) -> list[Tensor]:
    """Apply function(padded, valid, *extras), wasting little on padding.

    Each of `extras` has a row for each sequence.
    """
    results = {}
    for group in similar_lengths([len(s) for s in sequences], waste):
        members = [sequences[i] for i in group]
        padded = pad_sequence(members, batch_first=True)
        valid = valid_mask(lengths_of(members), padded.shape[1])
        rows = function(padded, valid, *(extra[group] for extra in extras))
        for index, row in zip(group, rows, strict=True):
            results[index] = row[: len(sequences[index])]
    return [results[index] for index in range(len(sequences))]


def in_a_row(clips: Sequence[Tensor]) -> Tensor:
    """Join clips along time. One alone is not copied."""
    return clips[0] if len(clips) == 1 else torch.cat([*clips])
