"""Trains raters on a corpus, and compares them on held-out speakers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tqdm import tqdm

from ..audio import load_audio
from ..errors import InputError
from ..lobes.whisper import Whisper
from ..metrics import confusion_matrices, level_metrics, with_intervals
from ..results import NO_REFERENCE, REFERENCE
from .measures import PAPER_MEASURES, measure
from .raters import Rater, RaterSet, Rating, Sample
from .reasons import norms_of
from .timing import measure_timing
from .transcription import hear_voice
from .utterances import LEVELS, TASKS, Utterance, subsets


class Trial(NamedTuple):
    """A held-out utterance, measured under one condition."""

    split: str
    condition: str
    utterance: Utterance
    sample: Sample


class Study:
    """Measures each utterance with its reference, without, and by audio alone.

    A reading's reference is its prompt. A picture answer's is its transcript,
    which a deployed scorer does not have.

    Arguments
    ---------
    splits : mapping
        The train, dev and test utterances.
    texts : mapping
        What Whisper heard, by id, only where it was not tuned on the speaker.
        With none for train, the raters learn from dev.
    ipa_code, min_pause
        As for `measure` and `measure_timing`.
    whisper : Whisper or None
        Gives samples their voice, if a rater listens.
    """

    def __init__(
        self,
        splits: Mapping[str, Sequence[Utterance]],
        texts: Mapping[str, str | None],
        ipa_code: str | None,
        min_pause: float,
        whisper: Whisper | None = None,
    ) -> None:
        if all(u.level is None for own in splits.values() for u in own):
            raise InputError("the raters need a table that has ratings")
        heard = [(s, u) for s in splits for u in splits[s] if u.id in texts]
        has_train = any(split == "train" for split, _ in heard)
        self.learns_from = "train" if has_train else "dev"
        self.samples: list[Sample] = []
        self.levels: list[int] = []
        self.trials: list[Trial] = []
        for split, u in tqdm(heard, "Measuring"):
            sound = load_audio(u.audio)
            timing = measure_timing(sound, min_pause)
            voice = hear_voice(whisper, sound) if whisper else None
            text, reference = texts[u.id], u.text or u.transcript or None
            full, bare, audio_only = (
                Sample(
                    u.task,
                    measure(timing, *known, ipa_code),
                    u.audio,
                    known[1],
                    voice,
                    u.speaker,
                )
                for known in ((text, reference), (text, None), (None, None))
            )
            if split != self.learns_from:
                self.trials += [Trial(split, REFERENCE, u, full)] * bool(
                    reference
                )
                self.trials.append(Trial(split, NO_REFERENCE, u, bare))
            elif u.level is not None:
                distinct = {
                    s.measures.condition: s for s in (full, bare, audio_only)
                }
                self.samples += distinct.values()
                self.levels += [u.level] * len(distinct)
        if not self.samples:
            raise InputError(
                "Whisper was tuned on every speaker that the raters could "
                "learn from: rerun train.py with folds of 2 or more"
            )

    def train(
        self, new_rater: Callable[[], Rater], without: str | None = None
    ) -> RaterSet:
        """Train a rater for each condition, `without` one of the measures."""
        return RaterSet.trained(new_rater, self.samples, self.levels, without)

    def ablations(self, new_rater: Callable[[], Rater]) -> dict[str, RaterSet]:
        """Train without each of the paper's measures, and with them all."""
        left_out = "nothing", *PAPER_MEASURES
        return {name: self.train(new_rater, name) for name in left_out}

    def norms(self) -> dict[str, dict[str, float]]:
        """Return, by task, what is typical of the highest level."""
        fluent = [
            sample
            for sample, level in zip(self.samples, self.levels, strict=True)
            if level == len(LEVELS) - 1
        ]
        return {
            task: norms_of([s.measures for s in fluent if s.task == task])
            for task in TASKS
        }


def rate_trials(
    rater_set: RaterSet, trials: Sequence[Trial]
) -> dict[Trial, Rating]:
    """Return each trial's rating."""
    ratings = rater_set.rate([trial.sample for trial in trials])
    return dict(zip(trials, ratings, strict=True))


def reports(ratings: Mapping[Trial, Rating]) -> Iterator[tuple[str, dict]]:
    """Give the name and metrics of each split, condition, task and group.

    Trials that a rater failed on are left out, and counted.
    """
    parts: dict[tuple[str, str], dict[Utterance, Rating]] = {}
    for (split, condition, utterance, _), rating in ratings.items():
        if utterance.level is not None:
            parts.setdefault((split, condition), {})[utterance] = rating
    for (split, condition), by_utterance in parts.items():
        for name, members in subsets(list(by_utterance)):
            rated = [u for u in members if by_utterance[u].level is not None]
            report: dict = {"clips": 0, "resampled": ""}
            if rated:
                counts = confusion_matrices(
                    [u.level for u in rated],  # type: ignore[arg-type]
                    [by_utterance[u].level for u in rated],  # type: ignore[arg-type]
                    len(LEVELS),
                    range(len(rated)),
                )
                speakers = [u.speaker for u in rated]
                report = with_intervals(level_metrics, counts, speakers)
            report["failed"] = len(members) - len(rated)
            yield f"{split}, {name}, {condition}", report
