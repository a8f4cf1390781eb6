"""Learning rates. Each part of a network has a schedule of its own."""

from typing import Protocol

from speechbrain.nnet.schedulers import LinearWarmupScheduler, NewBobScheduler


class Schedule(Protocol):
    """Gives the rate of each update."""

    def rate(self, update: int, updates: int) -> float:
        """Return the rate of an update, counted from 1, out of `updates`."""

    def end_epoch(self, dev_error: float) -> None:
        """Take note of a dev measure of which less is better."""


class WarmupThenDecay:
    """Rises linearly to a peak, then falls linearly towards zero.

    Example
    -------
    >>> schedule = WarmupThenDecay(peak=4.0, warmup_steps=2)
    >>> [schedule.rate(update, 3) for update in (1, 2, 3)]
    [2.0, 4.0, 2.0]
    """

    def __init__(self, peak: float, warmup_steps: int) -> None:
        self.peak, self.warmup_steps = peak, warmup_steps

    def rate(self, update: int, updates: int) -> float:
        """Return the rate of an update, which is never zero."""
        line = LinearWarmupScheduler(1.0, self.warmup_steps, updates + 1)
        return self.peak * line.calculate_lr(update)

    def end_epoch(self, dev_error: float) -> None:
        """Ignore dev."""


class NewBob(NewBobScheduler):
    """Shrinks the rate after each epoch that did not improve dev enough.

    Example
    -------
    >>> schedule = NewBob(initial_value=1.0, annealing_factor=0.8)
    >>> for dev_error in 0.7, 0.6, 0.6:
    ...     schedule.end_epoch(dev_error)
    >>> schedule.rate(1, 1)
    0.8
    """

    def rate(self, update: int, updates: int) -> float:
        """Return this epoch's rate."""
        return self.hyperparam_value

    def end_epoch(self, dev_error: float) -> None:
        """Set the next epoch's rate."""
        self(dev_error)
