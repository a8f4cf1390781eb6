"""Scores a reading while it is being recorded.

Each pass scores the recording so far, and keeps what it has worked out. So the
last one, which is `score` itself, finds little left to do.
"""

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from math import inf
from typing import Any

import numpy as np
import torch

from ..audio import SAMPLE_RATE
from ..audio.decoding import LiveAudio
from ..errors import InputError
from ..feedback.search import WORDS_AHEAD
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult, WordFeedback
from ..text.prompts import Word
from .listening import Take, encode_parts, prepare_take
from .memo import Memo, content_key
from .settling import Settling

# In seconds of audio: between passes, the least and the most that one judges,
# and how much of that comes before a part that is new.
_STEP, _WINDOW, _CONTEXT = 0.25, (15, 60), 8
# Parts that were drawn otherwise may well be drawn so again.
_SPARE_PARTS = 24
# On a slow machine, passes take at most this share of the time.
_BUSIEST = 0.75


class Stream:
    """A reading that is under way. `PronunciationScorer.stream` starts one."""

    def __init__(
        self,
        model: PronunciationModel,
        rate: Callable[[Sequence[Take]], list[PronunciationResult]],
        audio: LiveAudio,
        prompt: str,
        words: list[Word],
        timed: bool,
    ) -> None:
        self._model, self._rate, self._audio = model, rate, audio
        self._prompt, self._words, self._timed = prompt, words, timed
        self._memo, self._settling = Memo(), Settling()
        self._last_pass, self._next_pass = 0.0, _STEP
        self._growing: Hashable = None
        self._result: PronunciationResult | None = None

    @property
    def samples(self) -> np.ndarray:
        """The recording so far, at 16 kHz."""
        return self._audio.so_far()

    def feed(self, samples: Any, rate: int) -> tuple[WordFeedback, ...]:
        """Take the next samples, and return the words that are settled so far.

        Those are the prompt's first words, and later calls only add to them.
        Samples that raise an `InputError` are left out, and the rest stand.

        Arguments
        ---------
        samples : array
            Of any length, as `score` takes them.
        rate : int
            In Hz, and the same in every call.
        """
        if self._result:
            raise InputError("this reading is finished: start a new stream")
        self._audio.add(samples, rate)
        now = self._audio.seconds
        if now >= self._next_pass and self._model.scorer.gives_feedback:
            started = time.perf_counter()
            following = self._judge_so_far()
            took = time.perf_counter() - started
            self._last_pass = now
            self._next_pass = now + max(_STEP, took / _BUSIEST)
            self._settling.update(following, now, self._next_pass + took)
        return tuple(self._settling.words)

    def finish(
        self, samples: Any = (), rate: int = SAMPLE_RATE
    ) -> PronunciationResult:
        """Take any last samples, and return what `score` gives for them all.

        It has heard the whole reading, so it may revise a settled word.
        """
        if self._result is None:
            self._audio.add(samples, rate)
            take = self._take(self._audio.end(), self._timed)
            [self._result] = (
                self._rate([take]) if isinstance(take, Take) else [take]
            )
            self._memo = Memo()
        return self._result

    def _take(
        self, samples: np.ndarray, timed: bool
    ) -> Take | PronunciationResult:
        return prepare_take(
            self._model, samples, self._prompt, self._words, timed, self._memo
        )

    def _judge_so_far(self) -> Sequence[WordFeedback]:
        """Return the verdicts after the settled words."""
        take = self._take(self.samples, timed=True)
        if not isinstance(take, Take):
            return ()
        first, recent = self._recent(take, self._encode(take))
        [result] = self._rate([recent])
        return (result.words or ())[len(self._settling.words) - first :]

    @torch.inference_mode()
    def _encode(self, take: Take) -> float:
        """Encode the parts that are new, and return when the first one starts.

        Later speech can move where the pauses of earlier speech are drawn.
        """
        keys = [content_key(take.samples[part]) for part in take.parts]
        kept = self._memo.encoded
        new = [
            p for p, k in zip(take.parts, keys, strict=True) if k not in kept
        ]
        if self._growing not in keys:
            kept.pop(self._growing, None)
        for key in [key for key in kept if key not in keys][:-_SPARE_PARTS]:
            del kept[key]
        self._growing = keys[-1]
        deque(encode_parts(self._model, [take._replace(parts=new)]), 0)
        return (take.first_sample + new[0].start) / SAMPLE_RATE if new else inf

    def _recent(self, take: Take, changed: float) -> tuple[int, Take]:
        """Return the end of a take, and the index of the first word in it."""
        back = np.clip(self._last_pass - changed + _CONTEXT, *_WINDOW)
        since = (self._last_pass - back) * SAMPLE_RATE - take.first_sample
        parts = [p for p in take.parts if p.stop > since] or take.parts[-1:]
        first, quality = 0, take.quality
        if parts != take.parts:
            start = (take.first_sample + parts[0].start) / SAMPLE_RATE
            earlier = (
                n + 1
                for n, word in enumerate(self._settling.words)
                if word.start is not None and word.start < start
            )
            first = min(max(earlier, default=0), len(take.words) - 1)
            quality = quality._replace(cut_ends=(False, quality.cut_ends[1]))
        words = take.words[first : len(self._settling.words) + WORDS_AHEAD]
        return first, take._replace(
            words=words, parts=parts, quality=quality, goes_on=True
        )
