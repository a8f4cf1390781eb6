"""Which of a few texts a recording says, as in a drill of minimal pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from ..errors import InputError
from ..feedback.frames import Frames
from ..limits import CHOICES
from ..results import PronunciationResult
from ..text.prompts import Word, join_words
from ..text.vocabulary import Vocabulary

Options = Mapping[str, Sequence[Word]]

# Under this score, the words that tell a text apart were not what was said.
_LEAST_SCORE = 4.0


def check_count(texts: Sequence[str]) -> None:
    """Refuse too few texts, or too many."""
    if isinstance(texts, str) or not 2 <= len(texts) <= CHOICES:
        raise InputError(f"give a list of 2 to {CHOICES} texts to choose from")


def check_distinct(texts: Sequence[str], options: Options) -> None:
    """Refuse texts that no listener could tell apart."""
    seen: dict[tuple, int] = {}
    for index, text in enumerate(texts):
        sounds = tuple(frozenset(word.variants) for word in options[text])
        if (first := seen.setdefault(sounds, index)) != index:
            raise InputError(f"{texts[first]!r} and {text!r} sound the same")


def weigh_options(
    frames: Frames, options: Options, vocabulary: Vocabulary
) -> dict[str, float]:
    """Return each text's probability, supposing that one of them was said."""
    likelihoods = []
    for words in options.values():
        said = [word.variants[0] for word in words]
        for attempt in frames.follow(words, vocabulary).said:
            said[attempt.word] = attempt.tokens
        tokens = join_words(said, vocabulary)
        likelihoods.append(frames.log_likelihood(tokens, vocabulary.blank))
    chances = torch.tensor(likelihoods, dtype=torch.double).softmax(0)
    return dict(zip(options, chances.tolist(), strict=True))


def was_said(result: PronunciationResult, options: Options) -> bool:
    """Whether the likeliest text, which has this result, was said at all."""
    if not result.words:
        return False
    shared = set.intersection(
        *({word.text.lower() for word in words} for words in options.values())
    )
    telling = [w for w in result.words if w.text.lower() not in shared]
    scores = [word.score or 0.0 for word in telling or result.words]
    return bool(np.mean(scores) >= _LEAST_SCORE)
