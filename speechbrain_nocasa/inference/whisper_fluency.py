"""Fluency from Whisper's transcript, with any trained raters' level."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..audio import SAMPLE_RATE, Recording
from ..errors import InputError
from ..fluency import raters
from ..fluency.intake import FluencyIntake
from ..fluency.measures import measure
from ..fluency.miscues import Miscues, transcript_miscues
from ..fluency.raters import Rating, Sample
from ..fluency.raters.chat import Chat
from ..fluency.reasons import doubts, explain
from ..fluency.timing import MIN_PAUSE, measure_timing
from ..fluency.transcription import hear_voice, transcribe
from ..fluency.utterances import LEVELS, PICTURE, READING
from ..intake import REASONS
from ..lobes.whisper import Whisper
from ..models.fluency import load_whisper, read_rater
from ..models.folder import reading
from ..models.whisper_source import WhisperSource
from ..results import FluencyResult
from ..text.language_check import check_english, check_not_english
from ..text.languages import CMUDICT, Language, is_shipped
from .batches import score_in_batches
from .devices import usable_device

# How much audio is held, and transcribed, at one time.
_BATCH_SAMPLES = 180 * SAMPLE_RATE


_LOCAL = {
    c.name: c
    for c in (
        raters.OrdinalRater,
        raters.VoiceRater,
        raters.ForestRater,
        raters.XGBoostRater,
    )
}
_REMOTE = {c.name: c for c in (raters.MeasuresLLMRater, raters.AudioLLMRater)}


class FluencyModel(NamedTuple):
    """All that it takes to measure a recording, and with raters to rate it.

    `norms` has, by task, what `explain` compares with.
    """

    whisper: Whisper
    intake: FluencyIntake = FluencyIntake()
    min_pause: float = MIN_PAUSE
    rater_set: raters.RaterSet | None = None
    norms: Mapping[str, Mapping[str, float]] = {}


class _Admitted(NamedTuple):
    prompt: str | None
    samples: np.ndarray


class WhisperFluency:
    """Does the work of a `FluencyScorer` that has a Whisper.

    `language_is_assumed` if nobody has said that the speech is English.
    """

    rates_free_answers = True

    def __init__(
        self,
        model: FluencyModel,
        device: str,
        language_is_assumed: bool = False,
    ) -> None:
        self.language = model.whisper.source.language
        self.gives_ratings = model.rater_set is not None
        self._model, self._language_is_assumed = model, language_is_assumed
        model.whisper.to(usable_device(device)).eval()

    def check_prompt(self, prompt: str) -> None:
        """Raise an `InputError` if a prompt cannot be read."""
        if self.language.ipa_code == CMUDICT:
            check_english(prompt, self._language_is_assumed)
        elif is_shipped(self.language.name):
            check_not_english(prompt, self.language.name)
        self._model.intake.check_prompt(prompt)

    def score_batch(
        self, recordings: Sequence[Recording], prompts: Sequence[str | None]
    ) -> list[FluencyResult]:
        """Rate each recording. A bad one fails alone."""
        return score_in_batches(
            self._admit, self._rate, _BATCH_SAMPLES, recordings, prompts
        )

    def dry_run(self, recording: Recording, prompt: str | None) -> list[dict]:
        """Return the requests that `score` would send to an LLM."""
        if self._model.rater_set is None:
            raise InputError("Whisper alone sends nothing")
        clip = self._admit(recording, prompt)
        if isinstance(clip, FluencyResult):
            raise InputError(f"nothing would be sent: {clip.message}")
        [(*_, sample)] = self._measure([clip])
        return list(self._model.rater_set.dry_run([sample]))

    def _admit(
        self, recording: Recording, prompt: str | None
    ) -> _Admitted | FluencyResult:
        intake, text = self._model.intake, (prompt or "").strip()
        try:
            self.check_prompt(text)
            samples = intake.load(recording)
        except InputError as error:
            return FluencyResult("error", prompt, message=str(error))
        status = intake.screen(samples, text)
        if status != "ok":
            return FluencyResult(status, prompt, message=REASONS[status])
        return _Admitted(prompt if text else None, samples)

    def _measure(
        self, clips: Sequence[_Admitted]
    ) -> Iterator[tuple[str | None, Miscues | None, Sample]]:
        whisper, rater_set = self._model.whisper, self._model.rater_set
        listens = rater_set is not None and rater_set.listens
        texts = transcribe(whisper, [c.samples for c in clips])
        for (prompt, samples), text in zip(clips, texts, strict=True):
            timing = measure_timing(samples, self._model.min_pause)
            code, miscues = self.language.ipa_code, None
            if text and prompt:
                miscues = transcript_miscues(prompt, text, code)
            measures = measure(timing, text, prompt, code, miscues)
            task = READING if prompt else PICTURE
            sound = samples, SAMPLE_RATE
            voice = hear_voice(whisper, samples) if listens else None
            yield text, miscues, Sample(task, measures, sound, prompt, voice)

    def _rate(self, clips: Sequence[_Admitted]) -> list[FluencyResult]:
        texts, found, samples = zip(*self._measure(clips), strict=True)
        rater_set, norms = self._model.rater_set, self._model.norms
        ratings = (
            rater_set.rate(samples)
            if rater_set
            else [Rating(None)] * len(clips)
        )
        results = []
        for text, miscues, sample, (level, chances, error) in zip(
            texts, found, samples, ratings, strict=True
        ):
            if error:
                results.append(
                    FluencyResult("error", sample.reference, message=error)
                )
                continue
            review = doubts(sample.measures, chances)
            results.append(
                FluencyResult(
                    "ok",
                    sample.reference,
                    self.language.name,
                    None if level is None else LEVELS[level],
                    None
                    if chances is None
                    else dict(zip(LEVELS, chances.tolist(), strict=True)),
                    text,
                    text is None,
                    sample.measures,
                    tuple(explain(sample.measures, norms.get(sample.task, {}))),
                    words=miscues.words if miscues else None,
                    needs_review=bool(review),
                    review_reasons=tuple(review),
                )
            )
        return results


def stock_model(source: str, language: Language) -> FluencyModel:
    """Load any Whisper, with no raters."""
    whisper = Whisper(WhisperSource(source, language))
    return FluencyModel(whisper, FluencyIntake(ipa_code=language.ipa_code))


def trained_model(
    folder: Path, rater: str | None, chat: Chat | None, llm_model: str | None
) -> FluencyModel:
    """Load a folder. An LLM rater is used only if the caller names it."""
    name, states = read_rater(folder, rater)
    with reading(folder, "fluency") as config:
        language = config["language"]["name"]
        new_rater = (
            partial(_REMOTE[rater], language, chat or Chat(), llm_model)
            if rater in _REMOTE
            else _LOCAL[name]
        )
        return FluencyModel(
            load_whisper(folder),
            FluencyIntake(
                config["speech_threshold"], config["language"]["ipa_code"]
            ),
            config["min_pause"],
            raters.RaterSet.restored(new_rater, states),
            config["norms"],
        )
