"""Fits the probabilities of a trained model's feedback.

Where no corpus labels a thing, the labels are synthetic: a recording is kept,
and its prompt is changed.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..corpus import Clip
from ..corpus.extras import ExtraClip
from ..feedback.alignment import WordAlignment
from ..feedback.frames import Frames
from ..feedback.gaps import GapCues, find_gaps
from ..models.calibration import Calibration, Logistic, least_match, shortfall
from ..scale import BEST, BEST_PHONE, PASS_MARK, WRONG_PHONE
from ..text.english.arpabet import ARPABET, is_vowel
from ..text.english.lexicon import look_up
from ..text.english.reader import word_of_phones
from ..text.prompts import Tokens, Word, join_words
from ..text.vocabulary import Vocabulary
from .ctc import CTCBrain

# The predictions of a score, and its ratings.
Pairs = tuple[np.ndarray, np.ndarray]

_MOST_CLIPS = 320
# About the share of learners' sounds that experts mark as wrong.
_PLANTED_SHARE = 0.06
_GOOD_RANKS = 0.7
# Turning a weak reader away is this many times worse than scoring another text.
_WEAK_WEIGHT = 8.0
# How common wrong stress is taken to be, beside right stress.
_STRESS_PRIOR = 0.07
# The share of readings that may be given an insertion. Some really have one.
_FALSE_INSERTIONS = 0.04
# Fewer gaps cannot be fitted to. Nor is the bar lowered by more nats than this.
_FEWEST_GAPS, _SUREST_GAP = 30, 1.0
# A changed sound counts for less than a changed word, which must be found.
_ONE_SOUND_WEIGHT = 0.15


def calibrate_on_prompts(brain: CTCBrain, clips: Sequence[Clip]) -> Calibration:
    """Measure how clips match their prompts, and how mistakes show.

    The mistakes are units changed in the prompts of the clips that were rated
    best. A head that has drifted from spelling does not find them, so it ends
    up marking nothing as wrong, and nothing as off its prompt.
    """
    draw, vocabulary = random.Random(brain.seed), brain.network.vocabulary
    usable = [clip for clip in clips if clip.status == "ok"]
    usable = draw.sample(usable, min(len(usable), _MOST_CLIPS))
    good = _GOOD_RANKS * max(clip.rank or 0 for clip in usable)
    matches, planted = [], []
    for clip, frames in brain.listen(usable):
        prompt = brain.intake.words(clip.text)
        matches.append(frames.follow(prompt, vocabulary).likeness.match)
        if (clip.rank or 0) >= good:
            planted += planted_units(prompt, frames, vocabulary, draw)
    words = [tuple(map(max, zip(*own, strict=True))) for own in planted]
    return Calibration(
        fit_units(planted),
        Logistic.fit(*zip(*words, strict=True)),
        least_match=least_match(matches),
    )


def planted_units(
    prompt: Sequence[Word],
    frames: Frames,
    vocabulary: Vocabulary,
    draw: random.Random,
) -> list[list[tuple[float, bool]]]:
    """Change a few units, and return by word their odds and which changed."""
    said = [word.variants[0] for word in prompt]
    changed = [_plant(tokens, [*vocabulary.names], draw) for tokens in said]
    alignment, true = (
        WordAlignment(frames, changed, vocabulary),
        join_words(said, vocabulary),
    )
    return [
        [(alignment.wrong[i], alignment.tokens[i] != true[i]) for i in places]
        for places in alignment.places
    ]


def fit_units(planted: Sequence[Sequence[tuple[float, bool]]]) -> Logistic:
    """Return the chance that a unit is wrong, given `planted_units`."""
    return Logistic.fit(
        *zip(*(unit for word in planted for unit in word), strict=True)
    )


def calibrate_on_ratings(
    calibration: Calibration, phones: Pairs, words: Pairs, totals: Pairs
) -> Calibration:
    """Fit the chances of a mistake, and of agreement, to experts' ratings."""
    return replace(
        calibration,
        unit=Logistic.fit(
            shortfall(phones[0], BEST_PHONE), phones[1] < WRONG_PHONE
        ),
        word=Logistic.fit(shortfall(words[0], BEST), words[1] < PASS_MARK),
        rating=Logistic.fit(totals[0], abs(totals[0] - totals[1]) <= 1),
    )


def calibrate_stress(
    heard: Iterable[tuple[ExtraClip, Frames]],
) -> Logistic | None:
    """Fit the chance of wrong stress, to speech in which some is moved."""
    odds, is_moved = [], []
    for clip, frames in heard:
        said = [tuple(word.split()) for word in clip.said.split("|")]
        words = [word_of_phones("", 0, [phones]) for phones in said]
        alignment = WordAlignment(
            frames, [w.variants[0] for w in words], ARPABET
        )
        for n, (text, phones) in enumerate(
            zip(clip.text.lower().split(), said, strict=True)
        ):
            shape, [tokens] = [*map(is_vowel, phones)], words[n].variants
            forms = [p for p in look_up(text) if [*map(is_vowel, p)] == shape]
            accepted = frozenset().union(
                *word_of_phones("", 0, forms).stresses.values()
            )
            stress = alignment.stress(
                n, replace(words[n], stresses={tokens: accepted})
            )
            if stress and (places := words[n].stresses[tokens]):
                odds.append(stress.odds)
                is_moved.append(not places & accepted)
    if not any(is_moved):
        return None
    weights = np.where(is_moved, _STRESS_PRIOR * len(odds) / sum(is_moved), 1)
    return Logistic.fit(odds, is_moved, weights)


def calibrate_other_text(
    readings: Iterable[tuple[list[Word], Frames, bool]],
    vocabulary: Vocabulary,
    draw: random.Random,
) -> Logistic | None:
    """Fit the chance of another text, given prompts, frames and weakness."""
    rows, earlier = [], []
    for words, frames, is_weak in readings:
        earlier.append(words)
        other = draw.choice(earlier)
        start = draw.randrange(len(other))
        # Stopping early, and saying more than the prompt, are not another text.
        trials = [
            (words, False, _WEAK_WEIGHT if is_weak else 1.0),
            (words + other, False, 0.3),
            (words[: len(words) // 2 + 1], False, 0.3),
        ]
        if other[0].text != words[0].text:
            trials += [
                (other, True, 1.0),
                (other[start : start + 3], True, 0.5),
            ]
        for prompt, is_other, weight in trials:
            reading = frames.follow(prompt, vocabulary)
            if reading.can_tell_text:
                rows.append((reading.likeness, is_other, weight))
    if not any(is_other for _, is_other, _ in rows):
        return None
    return Logistic.fit(*zip(*rows, strict=True))


def calibrate_insertions(
    readings: Iterable[tuple[list[Word], Frames, Vocabulary]],
    draw: random.Random,
    with_misread: bool = False,
) -> Logistic:
    """Fit the chance of an insertion, by taking words out of prompts.

    `with_misread` also shows it what is left over when a word is put for
    another. Where GOP alone judges words, taking that away would pass them.
    """
    clean, added, left_over = [], [], []
    earlier: list[Word] = []
    for words, frames, vocabulary in readings:
        gaps = partial(_gap_cues, frames, vocabulary)
        clean.append(gaps(words))
        if len(words) == 1:
            continue
        n = draw.randrange(len(words))
        added += gaps(words[:n] + words[n + 1 :], n - 1)
        if with_misread and earlier:
            other = draw.choice(earlier)
            left_over += gaps([*words[:n], other, *words[n + 1 :]], n - 1, n)
        earlier = words
    strays = [cues for own in clean for cues in own] + left_over
    if min(len(strays), len(added)) < _FEWEST_GAPS:
        return Calibration.insertion
    slope, intercept = Logistic.fit(
        strays + added, [False] * len(strays) + [True] * len(added)
    )
    worst = [np.dot(own, slope).max() if own else -1e3 for own in clean]
    bar = np.quantile(worst, 1 - _FALSE_INSERTIONS)
    return Logistic(slope, min(intercept + _SUREST_GAP, -float(bar)))


def misread_rows(
    words: Sequence[Word],
    frames: Frames,
    vocabulary: Vocabulary,
    others: Sequence[Word],
    draw: random.Random,
) -> list[tuple[np.ndarray, bool, float]]:
    """Return words' cues, whether they were misread, and their weights.

    A clip is read against its prompt, and against it with one word replaced by
    one of `others` of like length, and with one sound changed.
    """
    index = draw.randrange(len(words))
    own, rows = words[index], []
    tokens, place = own.variants[0], draw.randrange(len(own.variants[0]))
    alike = [w for w in others if abs(len(w.variants[0]) - len(tokens)) <= 1]
    sound = (
        *tokens[:place],
        draw.choice([*vocabulary.names]),
        *tokens[place + 1 :],
    )
    for new, weight in (
        (own, 1.0),
        (draw.choice(alike or [own]), 1.0),
        (replace(own, variants=(sound,)), _ONE_SOUND_WEIGHT),
    ):
        is_changed = new.variants[0] not in own.variants
        if new is not own and not is_changed:
            continue
        prompt = [*words[:index], new, *words[index + 1 :]]
        said = frames.follow(prompt, vocabulary).said
        alignment = WordAlignment(frames, [a.tokens for a in said], vocabulary)
        rows += [
            (alignment.cues(n), is_changed, weight)
            for n, attempt in enumerate(said)
            if attempt.word == index or not is_changed
        ]
    return rows


def _gap_cues(
    frames: Frames, vocabulary: Vocabulary, words: list[Word], *after: int
) -> list[GapCues]:
    """Return the cues of a reading's gaps, or of those after some words."""
    gaps = find_gaps(frames, frames.follow(words, vocabulary), vocabulary)
    return [gap.cues for gap in gaps if gap.after in after or not after]


def _plant(tokens: Tokens, units: list[int], draw: random.Random) -> Tokens:
    return tuple(
        draw.choice(units)
        if t in units and draw.random() < _PLANTED_SHARE
        else t
        for t in tokens
    )
