"""From one recording's frames to its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..audio.quality import Quality
from ..feedback.frames import Frames, Segment
from ..feedback.reading import Reading, follow
from ..feedback.verdicts import Marks, VerdictRules, WordAlignment
from ..intake import REASONS
from ..limits import CLIP_SECONDS
from ..lobes.scorers.gop import GOPClassifier
from ..lobes.scorers.multi_aspect import MultiAspectNetwork
from ..models.calibration import shortfall
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult, Status, WordFeedback
from ..scale import SENTENCE_SCORES, WORD_SCORES
from ..text.prompts import Word, join_words
from ..text.vocabulary import frames_needed
from .review import review_reasons

# A longer recording is a passage, which is judged sentence by sentence.
LONGEST_SENTENCE = 20
_GOOD_TOTAL = 7


def assess(
    model: PronunciationModel,
    marker: VerdictRules,
    prompt: str,
    words: Sequence[Word],
    frames: Frames,
    quality: Quality,
) -> PronunciationResult:
    """Return a recording's result, unless noise may be what made it poor."""
    result = _assess(model, marker, prompt, words, frames, quality)
    # A scorer over levels has learnt from its own recordings, however noisy.
    if quality.is_drowned and model.scale is None and not _is_good(result):
        message = "the speech cannot be heard over the noise"
        return PronunciationResult("no_speech", prompt, message=message)
    return result


def _is_good(result: PronunciationResult) -> bool:
    total = float((result.scores or {}).get("total", _GOOD_TOTAL))
    verdicts = {word.verdict for word in result.words or ()}
    return verdicts == {"correct"} and total >= _GOOD_TOTAL


def _assess(
    model: PronunciationModel,
    marker: VerdictRules,
    prompt: str,
    words: Sequence[Word],
    frames: Frames,
    quality: Quality,
) -> PronunciationResult:
    """Follow the reader through the prompt, mark each word, and rate it all."""
    vocabulary, calibration = marker.vocabulary, marker.calibration
    is_passage = frames.seconds > LONGEST_SENTENCE
    reading = follow(frames.log_probs.cpu().numpy(), words, vocabulary)
    recorded = range(len(words))
    if calibration.least_match:  # Otherwise it cannot tell what is missing.
        recorded = reading.recorded(len(words), quality.cut_ends)
    if reading.is_off_prompt(calibration.least_match):
        return refusal("off_prompt", prompt)
    if len(recorded) < len(words) and not is_passage:
        return refusal("too_short", prompt)

    whole = [Segment(reading.said, 0, len(frames))]
    last_attempts = frames.without(reading.repeats, vocabulary.blank)
    marked: dict[int, WordFeedback] = {}
    ratings, sizes = [], []
    for said, start, stop in (
        frames.segments(reading.said) if is_passage else whole
    ):
        tokens = [attempt.tokens for attempt in said]
        joined = join_words(tokens, vocabulary)
        part = last_attempts.part(start, stop, frames_needed(joined))
        marks, rating = _rate(model, part, tokens)
        hearing = WordAlignment(part.log_probs, tokens, vocabulary)
        indices = [attempt.word for attempt in said]
        own = marker.mark(
            [words[i] for i in indices], hearing, part.times, marks
        )
        marked.update(zip(indices, own, strict=True))
        ratings.append(rating)
        sizes.append(len(joined))

    # The network has already counted a skip against the words that it saw.
    covered = sum(index in recorded for index in marked) / len(recorded)
    every_word = _every_word(words, marked, reading, recorded, marker)
    skipped = sum(word.verdict == "skipped" for word in every_word)
    rating = np.average(ratings, 0, sizes)
    result = PronunciationResult(
        "ok",
        prompt,
        words=every_word,
        completeness=round(1 - skipped / len(recorded), 3),
        **_scores(model, rating, covered, words, frames),
    )
    reasons = (*quality.faults, *review_reasons(result, reading, calibration))
    return replace(result, needs_review=bool(reasons), review_reasons=reasons)


def refusal(status: Status, prompt: str) -> PronunciationResult:
    """Return the result of a recording whose score would mean nothing."""
    return PronunciationResult(status, prompt, message=REASONS[status])


def level_fields(
    model: PronunciationModel, probabilities: np.ndarray
) -> dict[str, Any]:
    """Return the fields of a result that a scorer over levels gives."""
    assert model.scale is not None
    levels = model.scale.levels
    fields: dict[str, Any] = {
        "scores": {"total": levels[probabilities.argmax()]},
        "probabilities": dict(
            zip(map(str, levels), probabilities.tolist(), strict=True)
        ),
    }
    if agreement := model.calibration.rating:
        doubt = shortfall(probabilities.max(), 1)
        fields["confidence"] = round(float(agreement(doubt)), 3)
    return fields


def _rate(
    model: PronunciationModel, frames: Frames, words: Sequence[Sequence[int]]
) -> tuple[Marks | None, np.ndarray]:
    """Return a segment's marks, and its scores or its levels' probabilities."""
    network, device = model.scorer, frames.states.device
    if isinstance(network, MultiAspectNetwork):
        rated = network.rate(frames.encoded, [words])
        by_word = [
            dict(zip(WORD_SCORES, w, strict=True))
            for w in rated.words[0].tolist()
        ]
        marks = Marks(rated.phones[0].cpu().numpy(), by_word)
        return marks, rated.sentence[0].cpu().numpy()
    if isinstance(network, GOPClassifier):
        tokens = torch.tensor(
            join_words(words, network.vocabulary), device=device
        )
        logits = network.rate(frames.encoded, [tokens]).logits
        return None, logits[0].softmax(0).cpu().numpy()
    return None, np.zeros(1)


def _scores(
    model: PronunciationModel,
    rating: np.ndarray,
    covered: float,
    words: Sequence[Word],
    frames: Frames,
) -> dict[str, Any]:
    if isinstance(model.scorer, MultiAspectNetwork):
        scores = dict(zip(SENTENCE_SCORES, rating.tolist(), strict=True))
        agreement = model.calibration.rating
        confidence = agreement and round(float(agreement(scores["total"])), 3)
        scores["total"] *= covered
        scores = {name: round(score, 3) for name, score in scores.items()}
        return {"scores": scores, "confidence": confidence}
    if not isinstance(model.scorer, GOPClassifier):
        return {}
    if frames.seconds <= CLIP_SECONDS:
        # It has learnt from whole recordings, skips and repeats included.
        _, rating = _rate(model, frames, [word.variants[0] for word in words])
    else:
        rating = rating * covered
        rating[0] += 1 - covered
    return level_fields(model, rating)


def _every_word(
    words: Sequence[Word],
    marked: dict[int, WordFeedback],
    reading: Reading,
    recorded: range,
    marker: VerdictRules,
) -> tuple[WordFeedback, ...]:
    repeats = reading.repeat_counts()
    unheard = {attempt.word for attempt in reading.said if attempt.unheard}
    feedback = []
    for index, word in enumerate(words):
        own = marked.get(index)
        if index not in recorded:
            feedback.append(WordFeedback(word.text, word.offset, "unrecorded"))
        elif own is None or (index in unheard and _is_absent(own)):
            feedback.append(marker.skipped(word))
        else:
            feedback.append(replace(own, repeats=repeats[index]))
    return tuple(feedback)


def _is_absent(word: WordFeedback) -> bool:
    omitted = sum(unit.verdict == "omitted" for unit in word.units)
    return word.verdict != "correct" and 2 * omitted >= len(word.units)
