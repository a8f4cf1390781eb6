"""Fits the arbiter, on real ratings and on mistakes with synthetic labels."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..corpus.rated_sentences import RatedSentence
from ..feedback.frames import Frames
from ..lobes.scorers.arbiter import Arbiter, WordCases
from ..lobes.scorers.two_head import TwoHeadNetwork
from ..scale import BEST, BEST_PHONE
from ..text.english.arpabet import ARPABET, Phones
from ..text.english.reader import word_of_phones
from .planting import near_misses, with_prompt
from .targets import Target, make_target

_PLANTED_IN_FLUENT = 0.2
_BATCH_WORDS, _RATE, _WEIGHT_DECAY, _WARMUP = 384, 4e-3, 0.1, 30
_PHONES_IN_A_WORD = 3


class LabelledWord(NamedTuple):
    """A word's part of `WordCases`, its labels, and its group in the mix."""

    case: WordCases
    marks: Tensor
    score: float
    group: str


def labelled_words(
    network: TwoHeadNetwork,
    clip: RatedSentence,
    frames: Frames,
    others: Sequence[Phones],
    draw: random.Random,
) -> Iterator[LabelledWord]:
    """Give a clip's words, against its own prompt and against changed ones."""
    origin = getattr(clip, "origin", "copy").replace("copy", "sentence")
    target = make_target(clip, expert_share=1.0)
    if origin != "fluent":
        target = _as_heard(target, frames)
    prompts = [*_prompts(target, origin, others, draw)]
    targets = [with_prompt(target, changes) for changes, _ in prompts]
    cases = network.arbiter_inputs(
        frames.encoded, [t.prompt for t in targets], [0] * len(targets)
    )
    rows = zip(*(part.cpu() for part in cases), strict=True)
    for (changes, group), changed in zip(prompts, targets, strict=True):
        for index, word in enumerate(changed.words):
            *by_phone, context = next(rows)
            # A synthesiser does not always say what it is told to.
            is_sure = (
                word.phones in word.accepted
                if origin == "fluent"
                else not changes
            )
            if index in changes or is_sure:
                tokens, cues, edits = (
                    p[: len(word.phones)].clone() for p in by_phone
                )
                yield LabelledWord(
                    WordCases(tokens, cues, edits, context.clone()),
                    torch.tensor(word.marks, dtype=torch.float),
                    float(word.scores[0]),
                    group if index in changes else origin,
                )


def fit_arbiter(
    arbiter: Arbiter,
    words: Sequence[LabelledWord],
    mix: Mapping[str, float],
    steps: int,
) -> None:
    """Train on batches in which each group of words has its share of `mix`."""
    groups = [word.group for word in words]
    sizes = {group: groups.count(group) for group in {*groups}}
    chances = torch.tensor([mix[group] / sizes[group] for group in groups])
    device = next(arbiter.parameters()).device
    optimizer = torch.optim.AdamW(
        arbiter.train().requires_grad_().parameters(),
        weight_decay=_WEIGHT_DECAY,
    )
    for step in range(steps):
        rate = _RATE * min((step + 1) / _WARMUP, 1 - step / steps)
        optimizer.param_groups[0]["lr"] = rate
        drawn = torch.multinomial(chances, _BATCH_WORDS, replacement=True)
        cases, marks, scores, _ = zip(
            *(words[n] for n in drawn.tolist()), strict=True
        )
        batch = WordCases(
            *(
                pad_sequence([*part], True).to(device)
                for part in zip(*cases, strict=True)
            )
        )
        phone_odds, word_odds = arbiter(batch)
        phone_loss, word_loss = (
            F.binary_cross_entropy_with_logits(
                odds, shares.to(device), reduction="sum"
            )
            for odds, shares in (
                (phone_odds[batch.tokens > 0], torch.cat(marks) / BEST_PHONE),
                (word_odds, torch.tensor(scores) / BEST),
            )
        )
        optimizer.zero_grad()
        (phone_loss / _PHONES_IN_A_WORD + word_loss).backward()
        optimizer.step()
    arbiter.eval().requires_grad_(False)


def _as_heard(target: Target, frames: Frames) -> Target:
    """Give each word the dictionary's form that scoring would choose."""
    forms = [w.accepted or [w.phones] for w in target.words]
    reading = frames.follow(
        [word_of_phones("", 0, own) for own in forms], ARPABET
    )
    heard = {a.word: (*ARPABET.decode(a.tokens),) for a in reading.said}
    words = [
        word.respelt(heard.get(index, word.nearest_accepted))
        for index, word in enumerate(target.words)
    ]
    return replace(target, words=words)


def _prompts(
    target: Target, origin: str, others: Sequence[Phones], draw: random.Random
) -> Iterator[tuple[dict[int, Phones], str]]:
    """Give changes to a prompt, each with the group of the words it changes."""
    yield {}, origin
    rate = _PLANTED_IN_FLUENT if origin == "fluent" else 0.0
    if changes := near_misses(target, rate, others, draw):
        yield changes, f"planted_{origin}"
    first, *rest = target.words
    if not rest and (other := draw.choice(others)) not in first.accepted:
        yield {0: other}, "other_word"
    for index, word in enumerate(target.words if origin == "fluent" else ()):
        if (
            word.accepted
            and word.phones not in word.accepted
            and not word.is_weak
        ):
            yield {index: word.nearest_accepted}, "spoken_mistake"
