"""The scores of a whole reading, from the ratings of its parts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..feedback.frames import Frames
from ..feedback.punctuation import Break
from ..feedback.segments import Segment
from ..lobes.network import Rating
from ..models.calibration import shortfall
from ..models.pronunciation import PronunciationModel

# No rater hears a pause between two parts, so it is charged here. Past some
# seconds, one in a sentence costs about what it would if it were heard. Any
# other costs a very little, as the pace already tells of it.
_PAUSE_COST, _FREE_PAUSE_COST = 1.0, 0.08
_FREE_SECONDS = {Break.NONE: 0.25, Break.PHRASE: 1.0, Break.SENTENCE: np.inf}


def pause_cost(
    frames: Frames, segments: Sequence[Segment], breaks: Sequence[Break]
) -> float:
    """Return what the pauses between a reading's parts take off its fluency."""
    is_punctuated, cost = any(breaks[:-1]), 0.0
    for (before, *_), (after, *_) in pairwise(segments):
        last, first = before[-1], after[0]
        kind = max(breaks[last.word : first.word])
        free = _FREE_SECONDS[kind if is_punctuated else Break.SENTENCE]
        seconds = frames.times[first.start] - frames.times[last.stop]
        cost += _FREE_PAUSE_COST * np.log1p(np.clip(seconds, 0, free))
        cost += _PAUSE_COST * np.log1p(max(seconds - free, 0))
    return float(cost / len(segments))


def mean_rating(
    ratings: Sequence[Rating], sizes: Sequence[int], pauses: float
) -> Rating:
    """Return the rating of a whole reading, given its `pause_cost`."""
    levels = [r.levels for r in ratings if r.levels is not None]
    sentences = [r.sentence for r in ratings if r.sentence]
    scores = {
        name: float(np.average([s[name] for s in sentences], 0, sizes))
        for name in (sentences[0] if sentences else ())
    }
    if scores:
        scores["fluency"] = max(scores["fluency"] - pauses, 0.0)
    return Rating(np.average(levels, 0, sizes) if levels else None, scores)


def score_fields(
    model: PronunciationModel, rating: Rating, covered: float = 1.0
) -> dict[str, Any]:
    """Return a result's scores, where only a share of the prompt was rated."""
    fields: dict[str, Any] = {}
    if model.scale and rating.levels is not None:
        chances, levels = rating.levels * covered, model.scale.levels
        chances[0] += 1 - covered
        fields["scores"] = {"total": levels[chances.argmax()]}
        fields["probabilities"] = dict(
            zip(map(str, levels), chances.tolist(), strict=True)
        )
        evidence = float(shortfall(chances.max(), 1))
    elif rating.sentence:
        evidence = rating.sentence["total"]
        scores = rating.sentence | {"total": evidence * covered}
        fields["scores"] = {name: round(s, 3) for name, s in scores.items()}
    if fields and (agreement := model.calibration.rating):
        fields["confidence"] = round(float(agreement(evidence)), 3)
    return fields
