"""A finished network, unchanged, with a rating on a scale of the user's own."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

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
    prompt : torch.Tensor
        A hash of the prompt's phones, as one integer.
    """

    scores: Tensor
    cues: Tensor
    states: Tensor
    phone_pairs: Tensor
    prompt: Tensor

    @property
    def features(self) -> Tensor:
        """All but the prompt, joined."""
        return torch.cat(self[:-1])


class LevelHead(nn.Module):
    """Projects a `Summary` onto a line, on which each level has a centre.

    Its weights are solved for, and not trained by gradients. A prompt that it
    has heard several times also has weights of its own on the states.

    Arguments
    ---------
    inputs, classes : int
        The size of `Summary.features`, and the number of levels.
    prompts, width : int
        How many prompts have weights, and the size of the states.
    """

    weight: Tensor
    bias: Tensor
    prompts: Tensor
    prompt_weights: Tensor
    prompt_biases: Tensor
    centres: Tensor
    variance: Tensor
    log_priors: Tensor

    def __init__(
        self, inputs: int, classes: int, prompts: int = 0, width: int = 0
    ) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(inputs))
        self.register_buffer("bias", torch.zeros(()))
        self.register_buffer("prompts", torch.zeros(prompts, dtype=torch.long))
        self.register_buffer("prompt_weights", torch.zeros(prompts, width))
        self.register_buffer("prompt_biases", torch.zeros(prompts))
        self.register_buffer("centres", torch.zeros(classes))
        self.register_buffer("variance", torch.ones(()))
        self.register_buffer("log_priors", torch.zeros(classes))

    @classmethod
    def holding(cls, weights: Mapping[str, Tensor]) -> Self:
        """Return the head whose `state_dict` that is."""
        sizes = len(weights["weight"]), len(weights["centres"])
        head = cls(*sizes, *weights["prompt_weights"].shape)
        head.load_state_dict(weights)
        return head

    def forward(self, summary: Summary) -> Tensor:
        """Return each level's probability."""
        own = self.prompts == summary.prompt
        shift = (
            self.prompt_weights[own] @ summary.states + self.prompt_biases[own]
        )
        place = summary.features @ self.weight + self.bias + shift.sum()
        return self.probabilities(place)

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
        Reads what `summarise` gives.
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
        levels = self.head(self.summarise(encoded, words, rating))
        return rating._replace(levels=levels.cpu().numpy())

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
        first, last = cues.is_spoken[0].nonzero()[[0, -1], 0].tolist()
        spelt = tokens.new_tensor([t for w in words for t in (blank, *w)])
        size = log_probs.shape[2]
        pairs = (spelt * size + spelt.roll(-1)).bincount(minlength=size**2)
        return Summary(
            _scores(rating).to(phones),
            torch.cat([phones.mean(0), phones.amax(0), cues.sentence[0]]),
            encoded.states[0, first : last + 1].float().mean(0),
            F.normalize(pairs.float(), dim=0),
            spelt.new_tensor(zlib.crc32(str(spelt.tolist()).encode())),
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
