"""Learning rates. Each part of a network has a scheduler of its own."""

import copy
import inspect
from types import SimpleNamespace
from typing import Any

from speechbrain.nnet.schedulers import LinearWarmupScheduler
from torch.optim import Optimizer

from .settings import trying

# SpeechBrain's schedulers share no base class, and differ in what they take.
_BY_UPDATE = ("opt",), ("opt", "num_updates"), ("opt", "num_updates", "updates")
_BY_EPOCH = ("current_epoch",)
_BY_ERROR = ("metric_value",)
_BY_PLATEAU = "optim_list", "current_epoch", "current_loss"


class WarmupThenDecay:
    """Rises linearly to a peak, then falls linearly towards zero.

    It is SpeechBrain's `LinearWarmupScheduler`, told the number of updates by
    the Brain, since a YAML cannot know it.

    Example
    -------
    >>> optimizer = SimpleNamespace(param_groups=[{}])
    >>> WarmupThenDecay(peak=4.0, warmup_steps=2)(optimizer, 3, updates=3)
    >>> optimizer.param_groups
    [{'lr': 2.0}]
    """

    def __init__(self, peak: float, warmup_steps: int) -> None:
        self.peak, self.warmup_steps = peak, warmup_steps

    def __call__(self, opt: Any, num_updates: int, updates: int) -> None:
        """Set the rate of an update, counted from 1. It is never zero."""
        line = LinearWarmupScheduler(1.0, self.warmup_steps, updates + 1)
        opt.param_groups[0]["lr"] = self.peak * line.calculate_lr(num_updates)


class Schedule:
    """Drives one optimizer with any of SpeechBrain's schedulers.

    A scheduler that counts updates or epochs is asked again from the start on
    resuming, as several of them save only part of their state.

    Arguments
    ---------
    key : str
        Its name in the YAML, for messages.
    scheduler : callable or None
        Copied, so parts and folds can share one. None keeps the rate.
    optimizer : torch.optim.Optimizer
        With one group of parameters.
    epochs, updates : int
        How long training lasts.
    """

    def __init__(
        self,
        key: str,
        scheduler: Any,
        optimizer: Optimizer,
        epochs: int,
        updates: int,
    ) -> None:
        self.scheduler = copy.deepcopy(scheduler)
        self.optimizer, self._updates = optimizer, updates
        self._group = optimizer.param_groups[0].copy()
        self._counted = 0
        self._takes: tuple[str, ...] = ()
        if scheduler is None:
            return
        wanted = "a scheduler from speechbrain.nnet.schedulers, made by !new:"
        with trying(key, wanted):
            # CyclicLRScheduler's own call only reports.
            self._call = getattr(self.scheduler, "on_batch_end", self.scheduler)
            self._takes = tuple(inspect.signature(self._call).parameters)
            known = *_BY_UPDATE, _BY_EPOCH, _BY_ERROR, _BY_PLATEAU
            if self._takes not in known:
                raise TypeError(f"it takes {', '.join(self._takes)}")
        if self._takes == _BY_EPOCH:
            with trying(key, f"long enough for {epochs} epochs"):
                self._call(epochs)

    @property
    def follows_dev(self) -> bool:
        """Whether the dev error sets the rate, which must then be saved."""
        return self._takes in (_BY_ERROR, _BY_PLATEAU)

    def start_update(self, update: int, epoch: int) -> None:
        """Set the rate of an update. Both are counted from 1."""
        if self._takes == _BY_ERROR:
            self._set(self.scheduler.hyperparam_value)
        elif self._takes == _BY_EPOCH:
            self._set(self._call(epoch)[0])
        elif self._takes in _BY_UPDATE:
            stand_in = SimpleNamespace(param_groups=[self._group])
            while self._counted < update:
                self._counted += 1
                arguments = stand_in, self._counted, self._updates
                self._call(*arguments[: len(self._takes)])
            self._set(self._group["lr"])

    def end_epoch(self, epoch: int, dev_error: float) -> None:
        """Take note of a dev measure of which less is better."""
        if self._takes == _BY_ERROR:
            self._call(dev_error)
        elif self._takes == _BY_PLATEAU:
            self._set(self._call([self.optimizer], epoch, dev_error)[1])

    def _set(self, rate: float) -> None:
        self.optimizer.param_groups[0]["lr"] = rate
