"""Decides when a stream's verdict on a word is firm enough to be given."""

from collections.abc import Sequence
from math import inf

from ..results import WordFeedback

# The seconds of audio that must follow a correct word, if that is sure or not.
_SURE_AFTER, _LIKELY_AFTER, _SURE = 0.3, 0.75, 0.8
# And a fault, by how many passes in a row have found one. A word that is cut
# off from what follows often seems wrong for a moment.
_FAULT_AFTER = inf, 2.0, 1.2
# No word waits for a pass that would end over this many seconds after it.
_LATEST = 2.4


class Settling:
    """Gathers the prompt's first words, in order and for good."""

    def __init__(self) -> None:
        self.words: list[WordFeedback] = []
        self._passes_at_fault: dict[int, int] = {}

    def update(
        self, following: Sequence[WordFeedback], now: float, next_end: float
    ) -> None:
        """Take a pass's verdicts on the words after the settled ones.

        `now` is the second that it heard up to, and the next pass is expected
        to have its verdicts at `next_end`.
        """
        self._passes_at_fault = {
            word.offset: self._passes_at_fault.get(word.offset, 0) + 1
            for word in following
            if word.verdict in ("mispronounced", "skipped")
        }
        waiting = []
        for word in following:
            waiting.append(word)
            # One that was not heard is settled with the next one that was.
            if word.end is None:
                continue
            needed = max(map(self._needed, waiting))
            if next_end - word.end > _LATEST:
                needed = min(needed, _LIKELY_AFTER)
            if now - word.end < needed:
                return
            self.words += waiting
            waiting = []

    def _needed(self, word: WordFeedback) -> float:
        if passes := self._passes_at_fault.get(word.offset):
            return _FAULT_AFTER[min(passes, len(_FAULT_AFTER)) - 1]
        is_sure = (word.confidence or 0) >= _SURE
        return _SURE_AFTER if is_sure else _LIKELY_AFTER
