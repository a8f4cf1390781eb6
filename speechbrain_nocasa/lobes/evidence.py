"""What GOP says was spoken at each token of a prompt, and between them."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..text.vocabulary import Vocabulary
from .gop import ctc_edit_scores

_BOUND = 200.0
# How much less likely an edit is than the prompt, before listening.
_DELETION_PRIOR = math.log(0.25)


class Evidence(NamedTuple):
    """Log-likelihoods relative to the prompt's, all finite.

    Attributes
    ----------
    prompt : torch.Tensor
        [B] the prompt's own.
    edits : torch.Tensor
        [B, S, V] the token replaced by each unit, or in the blank's column
        left out. Its own column is 0.
    additions : torch.Tensor
        [B, S + 1, V] each unit added after s tokens, with its prior.
    wrong : torch.Tensor
        [B, S] the log odds that the token was replaced or left out.
    added : torch.Tensor
        [B, S + 1] the log odds that a unit was added.
    instead : torch.Tensor
        [B, S, V] if the token was not said, the chance of each unit in its
        place, or in the blank's column of none.
    """

    prompt: Tensor
    edits: Tensor
    additions: Tensor
    wrong: Tensor
    added: Tensor
    instead: Tensor


def weigh_edits(
    log_probs: Tensor,
    tokens: Tensor,
    frame_counts: Tensor,
    token_counts: Tensor,
    vocabulary: Vocabulary,
) -> Evidence:
    """Let the edits at and beside each token compete to explain the speech.

    A mistake then does not make its neighbour look replaced too. The first
    four arguments are those of `ctc_edit_scores`.

    Example
    -------
    >>> said = (torch.eye(3)[[2, 0, 2]] + 0.01).log()[None]
    >>> tokens, counts = torch.tensor([[1, 2]]), torch.tensor([[3], [2]])
    >>> ab = Vocabulary({"a": 1, "b": 2}, blank=0, word_boundary=None)
    >>> (weigh_edits(said, tokens, *counts, ab).wrong > 0).tolist()
    [[True, False]]
    """
    blank, size = vocabulary.blank, log_probs.shape[2]
    scores = ctc_edit_scores(
        log_probs, tokens, frame_counts, token_counts, blank, insertions=True
    )
    assert scores.insertion is not None
    lowest = torch.finfo(scores.canonical.dtype).min
    prompt = scores.canonical.clamp(min=lowest)[:, None, None]
    is_blank = torch.arange(size, device=log_probs.device) == blank
    edits = torch.where(
        is_blank, scores.deletion[..., None], scores.substitution
    )
    edits, additions = (
        (edited - prompt).clamp(-_BOUND, _BOUND)
        for edited in (edits, scores.insertion)
    )

    prior = log_probs.new_full((size,), -math.inf)
    prior[[*vocabulary.units.values()]] = -math.log(len(vocabulary.units))
    others = edits + prior.masked_fill(is_blank, _DELETION_PRIOR)
    others = others.masked_fill(F.one_hot(tokens, size).bool(), -math.inf)
    changed = others.logsumexp(2)
    inserted = (additions + prior).logsumexp(2)
    beside = F.pad(changed, (1, 1), value=-_BOUND)
    # An edit next to a token excuses it only as far as it is itself heard.
    rivals = inserted[:, :-1], inserted[:, 1:], beside[:, :-2], beside[:, 2:]
    excuse = F.softplus(torch.stack(rivals).logsumexp(0))
    excuse = excuse.minimum(F.relu(-edits[..., blank]))
    return Evidence(
        prompt[:, 0, 0],
        edits,
        (additions + prior).clamp(min=-_BOUND),
        changed - excuse,
        inserted - F.softplus(beside[:, :-1].logaddexp(beside[:, 1:])),
        others.softmax(2),
    )
