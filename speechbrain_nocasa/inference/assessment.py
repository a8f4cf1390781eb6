"""From one recording's frames to its result."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

import torch

from ..audio import SAMPLE_RATE
from ..audio.activity import speech_spans
from ..feedback.alignment import WordAlignment
from ..feedback.frames import Frames
from ..feedback.gaps import Gap
from ..feedback.insertions import describe, inserted
from ..feedback.punctuation import Break, find_breaks, place_pauses
from ..feedback.reading import Reading
from ..feedback.segments import Segment, split_reading
from ..feedback.skips import is_skipped, self_corrections
from ..feedback.verdicts import VerdictRules
from ..fluency.measures import reading_measures
from ..fluency.miscues import feedback_miscues
from ..fluency.timing import Timing, timing_of
from ..limits import CLIP_SECONDS
from ..lobes.cancelling import stop_if_cancelled
from ..lobes.network import CTCNetwork, Rating, Words
from ..models.pronunciation import PronunciationModel
from ..results import Insertion, Measures, PronunciationResult, WordFeedback
from ..text.prompts import Word, join_words
from ..text.vocabulary import frames_needed
from .following import Followed, follow_take, recorded_part
from .forms import rate_best_forms
from .listening import SHORTEST_TIMED, Take, refusal
from .memo import content_key, recall
from .overall import mean_rating, pause_cost, score_fields
from .review import is_off_prompt, review_reasons

_GOOD_TOTAL, _NEAR_WORDS = 7, 2


def assess(
    model: PronunciationModel, rules: VerdictRules, take: Take, frames: Frames
) -> PronunciationResult:
    """Return a recording's result, or why it cannot have one."""
    network = model.scorer
    if not network.gives_feedback:
        rating = network.rate(frames.encoded, _usual(take.words))
        fields = score_fields(model, rating)
        return PronunciationResult("ok", take.prompt, **fields)
    followed = follow_take(model, take, frames)
    recorded, reading = range(len(take.words)), followed.reading
    if not reading.said:  # A stream's reader has yet to begin.
        return refusal("too_short", take.prompt)
    # Otherwise the model cannot tell what is missing.
    if model.calibration.least_match or model.calibration.other_text:
        recorded, reading = recorded_part(followed)
    is_brief = followed.frames.seconds < SHORTEST_TIMED and not take.timed
    if is_off_prompt(reading, model.calibration):
        result = refusal("off_prompt", take.prompt)
    elif len(recorded) < len(take.words) and is_brief:
        result = refusal("too_short", take.prompt)
    else:
        followed = followed._replace(reading=reading)
        result = judge(model, rules, followed, recorded)
    return unless_drowned(result, followed.take, network)


def unless_drowned(
    result: PronunciationResult, take: Take, network: CTCNetwork
) -> PronunciationResult:
    """Refuse a recording if noise may be what made its result poor."""
    # A level of a scale says nothing of how good it is.
    scores = {} if result.probabilities else result.scores or {}
    verdicts = {word.verdict for word in result.words or ()} - {"unrecorded"}
    total = float(scores.get("total", _GOOD_TOTAL))
    is_good = verdicts == {"correct"} and total >= _GOOD_TOTAL
    if is_good or network.rates_whole_clips or not take.quality.is_drowned:
        return result
    message = "the speech cannot be heard over the noise"
    return PronunciationResult("no_speech", take.prompt, message=message)


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Rating is many tiny steps, for which waking threads costs the most."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_on_one_thread()
def judge(
    model: PronunciationModel,
    rules: VerdictRules,
    followed: Followed,
    recorded: range,
    is_free: bool = False,
) -> PronunciationResult:
    """Mark each word of a reading, and rate it all.

    If it `is_free`, the prompt is a transcript, so a skip is no fault.
    """
    take, frames, reading, gaps, other_speech = followed
    network, calibration = model.scorer, model.calibration
    gaps = [
        gap
        for gap in inserted(gaps, reading, calibration.insertion)
        if _is_within(gap.after, recorded, take)
    ]
    breaks = find_breaks(take.prompt, take.words)
    segments = split_reading(frames, reading.said, breaks)
    # The voice detector has a core to itself while the words are rated.
    timing = _other_threads(os.getpid()).submit(_time_speech, take)
    while True:
        marked, ratings = _mark_all(network, rules, followed, segments, gaps)
        words = _every_word(
            take.words, marked, frames, reading, recorded, rules
        )
        if len(apart := _apart_from_skips(gaps, words)) == len(gaps):
            break
        gaps = apart

    # The network has already counted a skip against the words that it saw.
    covered = 1 if is_free else len(marked) / len(recorded)
    if network.rates_whole_clips and frames.seconds <= CLIP_SECONDS:
        rating, covered = network.rate(frames.encoded, _usual(take.words)), 1
    else:
        sizes = [sum(len(a.tokens) for a in own.said) for own in segments]
        pauses = pause_cost(frames, segments, breaks)
        rating = mean_rating(ratings, sizes, pauses)
    skipped = sum(word.verdict == "skipped" for word in words)
    insertions = tuple(describe(gap, frames, rules.reader) for gap in gaps)
    result = PronunciationResult(
        "ok",
        take.prompt,
        words=words,
        completeness=round(1 - skipped / len(recorded), 3),
        insertions=insertions,
        other_speech=other_speech,
        measures=_measure(timing.result(), words, insertions, breaks),
        **score_fields(model, rating, covered),
    )
    reasons = (
        *take.quality.faults,
        *review_reasons(result, reading, calibration, take.timed),
    )
    return replace(result, needs_review=bool(reasons), review_reasons=reasons)


def _apart_from_skips(
    gaps: Sequence[Gap], words: Sequence[WordFeedback]
) -> list[Gap]:
    """Extra sounds beside missing words are most likely those, misread."""
    skipped = [n for n, word in enumerate(words) if word.verdict == "skipped"]
    return [
        gap
        for gap in gaps
        if all(abs(n - gap.after - 0.5) > _NEAR_WORDS for n in skipped)
    ]


def _is_within(after: int, recorded: range, take: Take) -> bool:
    """Whether a gap is in the reading, and not a scrap of a word cut off."""
    return (after >= recorded.start or not recorded.start) and (
        after < recorded.stop - 1 or recorded.stop == len(take.words)
    )


def _usual(words: Sequence[Word]) -> Words:
    return [word.variants[0] for word in words]


def _mark_all(
    network: CTCNetwork,
    rules: VerdictRules,
    followed: Followed,
    segments: Sequence[Segment],
    gaps: Sequence[Gap],
) -> tuple[dict[int, WordFeedback], list[Rating]]:
    """Mark the last attempt at each word, and rate each segment."""
    take, frames, reading, *_ = followed
    spans = [slice(attempt.start, attempt.stop) for attempt in reading.repeats]
    last_attempts = frames.without(
        [(span, span) for span in spans] + [gap.spans for gap in gaps],
        network.vocabulary.blank,
    )
    blurred = {gap.after + side for gap in gaps for side in (0, 1)}
    marked, ratings = {}, []
    for segment in segments:
        stop_if_cancelled()
        own, rating = _mark(
            network, rules, take, last_attempts, segment, blurred
        )
        marked.update(own)
        ratings.append(rating)
    return marked, ratings


def _mark(
    network: CTCNetwork,
    rules: VerdictRules,
    take: Take,
    frames: Frames,
    segment: Segment,
    blurred: set[int],
) -> tuple[dict[int, WordFeedback], Rating]:
    """Return a segment's words, by index in the prompt, and its rating."""
    said, start, stop = segment
    forms, vocabulary = [attempt.tokens for attempt in said], network.vocabulary
    part = frames.part(
        start, stop, frames_needed(join_words(forms, vocabulary))
    )
    asked = [take.words[attempt.word] for attempt in said]
    heard = part.encoded.log_probs, part.encoded.strictest
    tokens, rating = recall(
        take.memo,
        (
            *(content_key(head[0].cpu().numpy()) for head in heard),
            *zip((word.offset for word in asked), forms, strict=True),
        ),
        partial(rate_best_forms, network, part, asked, forms),
    )
    alignment = WordAlignment(part, tokens, vocabulary, rating.evidence)
    marked = {}
    places = [n for n, attempt in enumerate(said) if attempt.word in blurred]
    for n, word in enumerate(rules.mark(asked, alignment, rating, places)):
        is_correct = word.verdict == "correct"
        if is_skipped(part, tokens, n, said[n], is_correct, vocabulary):
            word = rules.skipped(asked[n], word)
        marked[said[n].word] = word
    return marked, rating


def _every_word(
    words: Sequence[Word],
    marked: dict[int, WordFeedback],
    frames: Frames,
    reading: Reading,
    recorded: range,
    rules: VerdictRules,
) -> tuple[WordFeedback, ...]:
    repeats, corrected = (
        reading.repeat_counts(),
        self_corrections(frames, reading),
    )
    feedback = []
    for index, word in enumerate(words):
        if index not in recorded:
            own = WordFeedback(word.text, word.offset, "unrecorded")
        elif index not in marked:
            own = rules.skipped(word)
        else:
            own = marked[index]
            is_corrected = index in corrected and own.verdict == "correct"
            own = replace(
                own, repeats=repeats[index], self_corrected=is_corrected
            )
        feedback.append(own)
    return tuple(feedback)


@cache
def _other_threads(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked one has none of the threads."""
    return ThreadPoolExecutor()


def _time_speech(take: Take) -> Timing:
    spans = []
    for part in take.parts:
        samples = take.samples[part]
        start = float(take.first_sample + part.start) / SAMPLE_RATE
        own = recall(
            take.memo, content_key(samples), partial(speech_spans, samples)
        )
        spans += [(start + first, start + last) for first, last in own]
    return timing_of(spans, len(take.samples))


def _measure(
    timing: Timing,
    words: Sequence[WordFeedback],
    insertions: Sequence[Insertion],
    breaks: Sequence[Break],
) -> Measures:
    pauses = place_pauses(timing.pauses, words, breaks)
    return reading_measures(
        replace(timing, pauses=pauses), feedback_miscues(words, insertions)
    )
