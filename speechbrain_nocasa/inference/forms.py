"""Rates a reading against the accepted pronunciations that suit it best."""

from collections.abc import Sequence

from ..feedback.frames import Frames
from ..feedback.reading import follow
from ..lobes.network import CTCNetwork, Rating
from ..text.prompts import Tokens, Word, join_words
from ..text.vocabulary import frames_needed

_DOUBTED_ACCURACY = 8.0


def rate_best_forms(
    network: CTCNetwork,
    frames: Frames,
    words: Sequence[Word],
    forms: list[Tokens],
) -> tuple[list[Tokens], Rating]:
    """Rate the words in these forms, or in others that a strict head hears.

    The learners' head chose `forms`, and hardly tells one from another.
    """
    rating = network.rate(frames.encoded, forms)
    strict, vocabulary = frames.encoded.strict_log_probs, network.vocabulary
    doubted = {
        n
        for n, accuracy in enumerate(_accuracies(rating))
        if accuracy < _DOUBTED_ACCURACY and len(words[n].variants) > 1
    }
    if strict is None or not doubted:
        return forms, rating
    others = [*forms]
    for attempt in follow(strict[0].cpu().numpy(), words, vocabulary).said:
        if attempt.word in doubted and not attempt.unheard:
            others[attempt.word] = attempt.tokens
    fits = frames_needed(join_words(others, vocabulary)) <= len(frames)
    if others == forms or not fits:
        return forms, rating
    trials = (forms, rating), (others, network.rate(frames.encoded, others))
    return max(trials, key=lambda trial: sum(_accuracies(trial[1])))


def _accuracies(rating: Rating) -> list[float]:
    return [scores["accuracy"] for scores in rating.words or ()]
