"""A finished network, unchanged, with a rating on a scale of the user's own."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...scale import BEST, BEST_PHONE
from ...text.vocabulary import Vocabulary
from ..encoder import Encoded
from ..network import CTCNetwork, Rating, Words
from .cues import find_cues


class Summary(NamedTuple):
    """What is known of a recording, as vectors.

    Attributes
    ----------
    scores : torch.Tensor
        The base network's own ratings. Empty if it gives none.
    cues : torch.Tensor
        GOP and timing, from its strictest emissions.
    states : torch.Tensor
        The mean hidden state of the speech.
    phone_pairs : torch.Tensor
        Which phones follow which in the prompt, since some words are harder.
    """

    scores: Tensor
    cues: Tensor
    states: Tensor
    phone_pairs: Tensor


class LevelHead(nn.Module):
    """Projects a `Summary` onto a line, on which each level has a centre.

    Its weights are solved for, and not trained by gradients.

    Example
    -------
    >>> head = LevelHead(inputs=1, classes=3)
    >>> head.weight[0], head.centres[:] = 1.0, torch.arange(3.0)
    >>> int(head(torch.tensor([1.2])).argmax())
    1
    """

    weight: Tensor
    bias: Tensor
    centres: Tensor
    variance: Tensor
    log_priors: Tensor

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(inputs))
        self.register_buffer("bias", torch.zeros(()))
        self.register_buffer("centres", torch.zeros(classes))
        self.register_buffer("variance", torch.ones(()))
        self.register_buffer("log_priors", torch.zeros(classes))

    def forward(self, features: Tensor) -> Tensor:
        """Return each level's probability, given [..., inputs]."""
        return self.probabilities(features @ self.weight + self.bias)

    def probabilities(self, places: Tensor) -> Tensor:
        """Return each level's probability, given places on the line."""
        distance = (places[..., None] - self.centres).square()
        return (self.log_priors - distance / (2 * self.variance)).softmax(-1)


class AdaptedNetwork(CTCNetwork):
    """Gives the feedback of its base, and a level in place of its ratings.

    Arguments
    ---------
    base : CTCNetwork
        A phone head over a frozen backbone, with or without raters.
    head : LevelHead
        Reads what `summarise` gives, joined.
    """

    kind, gives_ratings = "adapted", True

    def __init__(self, base: CTCNetwork, head: LevelHead) -> None:
        super().__init__(base.encoder)
        self.base, self.head = base, head

    @property
    def vocabulary(self) -> Vocabulary:
        """The base's phones."""
        return self.base.vocabulary

    def encode(
        self, frozen: Sequence[Tensor], prompts: Sequence[Tensor] = ()
    ) -> Encoded:
        """Return the base's emissions, with the states that it may not keep."""
        encoded = self.base.encode(frozen)
        if encoded.states.shape[2]:
            return encoded
        return encoded._replace(states=pad_sequence([*frozen], True))

    def rate(self, encoded: Encoded, words: Words) -> Rating:
        """Add each level's probability to what the base says."""
        rating = self.base.rate(encoded, words)
        features = torch.cat(self.summarise(encoded, words, rating))
        return rating._replace(levels=self.head(features).cpu().numpy())

    def summarise(
        self, encoded: Encoded, words: Words, rating: Rating
    ) -> Summary:
        """Describe a batch of one clip, given the base's rating of it."""
        log_probs, blank = encoded.strictest, self.vocabulary.blank
        places = [(token, n) for n, word in enumerate(words) for token in word]
        tokens, numbers = encoded.lengths.new_tensor([places]).unbind(2)
        cues = find_cues(
            log_probs, encoded.lengths, tokens, numbers, self.vocabulary
        )
        phones = torch.cat(
            [cues.phones[0], cues.evidence.wrong[0, :, None].asinh()], 1
        )
        start, stop = cues.spoken[0].tolist()
        spelt = tokens.new_tensor([t for w in words for t in (blank, *w)])
        size = log_probs.shape[2]
        pairs = (spelt * size + spelt.roll(-1)).bincount(minlength=size**2)
        return Summary(
            _scores(rating).to(phones),
            torch.cat([phones.mean(0), phones.amax(0), cues.sentence[0]]),
            encoded.states[0, start : max(stop, start + 1)].float().mean(0),
            F.normalize(pairs.float(), dim=0),
        )


def _scores(rating: Rating) -> Tensor:
    """Most scores are near the top, where their log odds tell them apart."""
    if not rating.sentence or rating.words is None or rating.units is None:
        return torch.zeros(0)
    words = torch.tensor([word["accuracy"] for word in rating.words]) / BEST
    units = torch.tensor(rating.units) / BEST_PHONE
    shares = words, words.logit(0.01), units, units.logit(0.01)
    pooled = [
        float(pool(s)) for s in shares for pool in (torch.mean, torch.min)
    ]
    return torch.tensor([*rating.sentence.values(), *pooled])
