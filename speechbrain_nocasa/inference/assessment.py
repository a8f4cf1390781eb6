"""From one recording's frames to its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..audio.quality import Quality
from ..feedback.alignment import WordAlignment
from ..feedback.frames import Frames, Segment
from ..feedback.reading import Reading
from ..feedback.verdicts import VerdictRules
from ..intake import REASONS
from ..limits import CLIP_SECONDS
from ..lobes.network import Rating, Words
from ..models.calibration import shortfall
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult, Status, WordFeedback
from ..text.prompts import Word, join_words
from ..text.vocabulary import frames_needed
from .forms import rate_best_forms
from .review import is_off_prompt, review_reasons

# A longer recording is a passage, which is judged sentence by sentence.
LONGEST_SENTENCE = 20
_GOOD_TOTAL = 7


def assess(
    model: PronunciationModel,
    rules: VerdictRules,
    prompt: str,
    words: Sequence[Word],
    frames: Frames,
    quality: Quality,
) -> PronunciationResult:
    """Return a recording's result, unless noise may be what made it poor."""
    network = model.scorer
    if not network.gives_feedback:
        rating = network.rate(frames.encoded, _usual(words))
        return PronunciationResult("ok", prompt, **_score_fields(model, rating))
    result = _assess(model, rules, prompt, words, frames, quality)
    if quality.is_drowned and not (
        network.rates_whole_clips or _is_good(result)
    ):
        message = "the speech cannot be heard over the noise"
        return PronunciationResult("no_speech", prompt, message=message)
    return result


def _is_good(result: PronunciationResult) -> bool:
    total = float((result.scores or {}).get("total", _GOOD_TOTAL))
    verdicts = {word.verdict for word in result.words or ()}
    return verdicts == {"correct"} and total >= _GOOD_TOTAL


def _assess(
    model: PronunciationModel,
    rules: VerdictRules,
    prompt: str,
    words: Sequence[Word],
    frames: Frames,
    quality: Quality,
) -> PronunciationResult:
    """Follow the reader through the prompt, mark each word, and rate it all."""
    vocabulary, calibration = rules.reader.vocabulary, rules.calibration
    is_passage = frames.seconds > LONGEST_SENTENCE
    reading = frames.follow(words, vocabulary)
    recorded = range(len(words))
    if calibration.least_match:  # Otherwise it cannot tell what is missing.
        recorded = reading.recorded(len(words), quality.cut_ends)
    if is_off_prompt(reading, calibration):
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
        forms = [attempt.tokens for attempt in said]
        joined = join_words(forms, vocabulary)
        part = last_attempts.part(start, stop, frames_needed(joined))
        indices = [attempt.word for attempt in said]
        asked = [words[index] for index in indices]
        tokens, rating = rate_best_forms(model.scorer, part, asked, forms)
        alignment = WordAlignment(part, tokens, vocabulary, rating.evidence)
        own = rules.mark(asked, alignment, rating)
        marked.update(zip(indices, own, strict=True))
        ratings.append(rating)
        sizes.append(len(joined))

    # The network has already counted a skip against the words that it saw.
    covered = sum(index in recorded for index in marked) / len(recorded)
    every_word = _every_word(words, marked, reading, recorded, rules)
    skipped = sum(word.verdict == "skipped" for word in every_word)
    if model.scorer.rates_whole_clips and frames.seconds <= CLIP_SECONDS:
        rating, covered = model.scorer.rate(frames.encoded, _usual(words)), 1
    else:
        rating = _mean(ratings, sizes)
    result = PronunciationResult(
        "ok",
        prompt,
        words=every_word,
        completeness=round(1 - skipped / len(recorded), 3),
        **_score_fields(model, rating, covered),
    )
    reasons = (*quality.faults, *review_reasons(result, reading, calibration))
    return replace(result, needs_review=bool(reasons), review_reasons=reasons)


def refusal(status: Status, prompt: str) -> PronunciationResult:
    """Return the result of a recording whose score would mean nothing."""
    return PronunciationResult(status, prompt, message=REASONS[status])


def _usual(words: Sequence[Word]) -> Words:
    return [word.variants[0] for word in words]


def _mean(ratings: Sequence[Rating], sizes: Sequence[int]) -> Rating:
    """Return the rating of a whole reading, given those of its parts."""
    levels = [r.levels for r in ratings if r.levels is not None]
    sentences = [r.sentence for r in ratings if r.sentence]
    return Rating(
        np.average(levels, 0, sizes) if levels else None,
        {
            name: float(np.average([s[name] for s in sentences], 0, sizes))
            for name in (sentences[0] if sentences else ())
        },
    )


def _score_fields(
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


def _every_word(
    words: Sequence[Word],
    marked: dict[int, WordFeedback],
    reading: Reading,
    recorded: range,
    rules: VerdictRules,
) -> tuple[WordFeedback, ...]:
    repeats = reading.repeat_counts()
    unheard = {attempt.word for attempt in reading.said if attempt.unheard}
    feedback = []
    for index, word in enumerate(words):
        own = marked.get(index)
        if index not in recorded:
            feedback.append(WordFeedback(word.text, word.offset, "unrecorded"))
        elif own is None or (index in unheard and _is_absent(own)):
            feedback.append(rules.skipped(word))
        else:
            feedback.append(replace(own, repeats=repeats[index]))
    return tuple(feedback)


def _is_absent(word: WordFeedback) -> bool:
    omitted = sum(unit.verdict == "omitted" for unit in word.units)
    return word.verdict != "correct" and 2 * omitted >= len(word.units)
