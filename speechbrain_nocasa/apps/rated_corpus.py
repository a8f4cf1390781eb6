"""Scores speechocean762, and pairs the results with its ratings."""

from collections.abc import Sequence

from ..corpus.rated_sentences import PHONE, RatedSentence
from ..corpus.speechocean762 import with_stress
from ..errors import InputError
from ..evaluation.predictions import (
    Item,
    sentence_items,
    word_scores,
)
from ..inference.fluency import FluencyScorer
from ..inference.loading import AnyScorer
from ..results import DEFAULT_STRICTNESS
from ..scale import BEST
from ..text.english.arpabet import ARPABET
from .ratings import Ratings


def score_sentences(
    sentences: Sequence[RatedSentence],
    scorer: AnyScorer,
    with_phones: bool,
    strictness: float = DEFAULT_STRICTNESS,
) -> list[dict]:
    """Return each result's `to_dict`, against the corpus's phones or not."""
    takes, texts = [s.audio for s in sentences], [s.text for s in sentences]
    if isinstance(scorer, FluencyScorer):
        return [result.to_dict() for result in scorer.score_batch(takes, texts)]
    phones = [*map(with_stress, sentences)] if with_phones else None
    results = scorer.score_batch(takes, texts, phones, strictness)
    return [result.to_dict() for result in results]


def corpus_items(
    sentences: Sequence[RatedSentence],
    results: Sequence[dict],
    scorer: AnyScorer,
    with_phones: bool = False,
) -> list[Item]:
    """Pair speechocean762's ratings with results, as `to_dict` gives them."""
    ratings, scores, statuses = Ratings(scorer, by_words=True), {}, {}
    for sentence, result in zip(sentences, results, strict=True):
        own = word_scores(result)
        own |= {
            name: [score]
            for name, score in result.get("scores", {}).items()
            if not ratings.scale
        }
        # A scale of levels is stretched over the corpus's 0 to 10.
        if (value := ratings.of_result(result)) is not None:
            aspect = "fluency" if ratings.is_fluency else "total"
            own[aspect] = [BEST * ratings.share(value)]
        if "words" in result and len(result["words"]) != len(sentence.phones):
            raise InputError(
                f"{sentence.place}: the model reads another number of words"
            )
        if with_phones and own:
            own[PHONE] = _every_phone(sentence, result)
        scores[sentence.id], statuses[sentence.id] = own, result["status"]
    return [*sentence_items(sentences, scores, statuses)]


def _every_phone(sentence: RatedSentence, result: dict) -> list[float]:
    """A word that the recording cuts off has no units, and gets 0."""
    return [
        score
        for phones, word in zip(sentence.phones, result["words"], strict=True)
        for score in [u["score"] for u in word["units"]] or [0] * len(phones)
    ]


def reads_arpabet(scorer: AnyScorer) -> bool:
    """Whether a model can score the corpus's own phones."""
    if isinstance(scorer, FluencyScorer):
        return False
    network, intake, *_ = scorer.model
    units = intake.vocabulary.units
    return network.gives_feedback and units.keys() >= ARPABET.units.keys()
