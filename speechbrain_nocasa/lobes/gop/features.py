"""The GOP-CTC-AF-SD features of each token of a prompt."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..padding import valid_mask
from .scores import Backend, ctc_edit_scores


class GOPFeatures(nn.Module):
    """Give each token [LPP, LPR of each substitution, LPR of deletion].

    LPP is the prompt's log-likelihood, and an LPR is LPP minus that of the
    edited prompt. The features are finite, and zero on padding.

    Arguments
    ---------
    blank : int
        Index of the CTC blank.
    alternatives : sequence of int, optional
        The tokens that may replace another. By default, all but the blank.
    bound : float
        The largest magnitude of a feature. Impossible edits get it.
    squash : bool
        Whether to apply asinh, which tames the growth with prompt length.
    backend : str or None
        As for `ctc_edit_scores`.

    Example
    -------
    >>> log_probs = torch.randn(1, 20, 5).log_softmax(-1)
    >>> targets = torch.tensor([[1, 2, 2]])
    >>> gop = GOPFeatures(blank=0)
    >>> gop(log_probs, targets, torch.tensor([20]), torch.tensor([3])).shape
    torch.Size([1, 3, 6])
    """

    alternatives: Tensor | None

    def __init__(
        self,
        blank: int,
        alternatives: Sequence[int] | None = None,
        bound: float = 1e4,
        squash: bool = True,
        backend: Backend | None = None,
    ) -> None:
        super().__init__()
        self.blank = blank
        # A buffer, as indexing by a list would wait for the GPU.
        listed = None if alternatives is None else torch.tensor(alternatives)
        self.register_buffer("alternatives", listed, persistent=False)
        self.bound = bound
        self.squash = squash
        self.backend = backend

    def forward(
        self,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Tensor,
        target_lengths: Tensor,
    ) -> Tensor:
        """Return [B, S, alternatives + 2]. See `ctc_edit_scores`."""
        scores = ctc_edit_scores(
            log_probs,
            targets,
            input_lengths,
            target_lengths,
            self.blank,
            backend=self.backend,
        )
        replaced, blank = scores.substitution, self.blank
        columns = [replaced[..., :blank], replaced[..., blank + 1 :]]
        if self.alternatives is not None:
            columns = [replaced[..., self.alternatives.to(replaced.device)]]
        edited = torch.cat([*columns, scores.deletion[..., None]], 2)
        # A finite LPP keeps -inf minus -inf from making a NaN.
        lowest = torch.finfo(edited.dtype).min
        lpp = scores.canonical.clamp(min=lowest)[:, None, None]
        features = torch.cat(
            [lpp.expand(-1, edited.shape[1], 1), lpp - edited], 2
        )
        features = features.clamp(-self.bound, self.bound)
        if self.squash:
            features = features.asinh()
        is_token = valid_mask(
            target_lengths.to(features.device), features.shape[1]
        )
        return features.masked_fill(~is_token[..., None], 0.0)
