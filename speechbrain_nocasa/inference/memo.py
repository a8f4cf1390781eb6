"""What was worked out for a recording, for when more of it has come."""

import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ..lobes.encoder import Encoded

T = TypeVar("T")


@dataclass
class Memo:
    """Results by what they were made from, so that none can be stale.

    Attributes
    ----------
    encoded : dict
        Each part's frames, by `content_key`. Only these are large.
    others : dict
        What `recall` was given.
    """

    encoded: dict[Hashable, Encoded] = field(default_factory=dict)
    others: dict = field(default_factory=dict)


def recall(memo: Memo | None, key: Hashable, work: Callable[[], T]) -> T:
    """Return what `work` gives, unless the memo has it."""
    if memo is None:
        return work()
    if key not in memo.others:
        memo.others[key] = work()
    return memo.others[key]


def content_key(values: np.ndarray) -> tuple[int, int]:
    """Tell an array from the few thousand others of one recording."""
    return len(values), zlib.crc32(np.ascontiguousarray(values).data)
