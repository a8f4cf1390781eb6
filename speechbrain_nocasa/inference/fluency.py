"""Measures and rates fluency, with a model folder or with Whisper alone."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..audio import SAMPLE_RATE, Recording
from ..errors import InputError
from ..fluency import raters
from ..fluency.intake import FluencyIntake
from ..fluency.measures import measure
from ..fluency.raters import Rating, Sample
from ..fluency.raters.chat import Chat
from ..fluency.reasons import explain
from ..fluency.timing import MIN_PAUSE, measure_timing
from ..fluency.transcription import hear_voice, transcribe
from ..fluency.utterances import LEVELS, PICTURE, READING
from ..intake import REASONS
from ..lobes.whisper import Whisper
from ..models.fluency import load_whisper, read_rater, saved_language
from ..models.folder import find_folder, reading
from ..models.whisper_source import WhisperSource
from ..results import FluencyResult
from ..text.languages import Language
from ..text.phonemes import looks_english
from ..text.spelling import split_letters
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


class FluencyScorer:
    """Rates a reading, or a free answer, as low, medium or high.

    Arguments
    ---------
    model : FluencyModel
        Use `from_pretrained` or `from_whisper` to load one.
    device : str
        Where Whisper runs.

    Example
    -------
    >>> scorer = FluencyScorer.from_pretrained("model")  # doctest: +SKIP
    >>> scorer.score("take.webm", "Saya suka buku").level  # doctest: +SKIP
    'high'
    """

    def __init__(self, model: FluencyModel, device: str = "cpu") -> None:
        self.language = model.whisper.source.language
        self.gives_ratings = model.rater_set is not None
        self._model = model
        self._language_is_assumed = False
        model.whisper.to(usable_device(device)).eval()

    @classmethod
    def from_pretrained(
        cls,
        source: str | os.PathLike,
        device: str = "cpu",
        rater: str | None = None,
        llm_model: str | None = None,
        chat: Chat | None = None,
    ) -> Self:
        """Load a model folder, from a path or else by Hugging Face hub id.

        Arguments
        ---------
        rater : str or None
            One of the model's raters. The default is local; "llm_measures"
            and "llm_audio" send data to an endpoint.
        llm_model, chat
            For those two, the endpoint's model, and how it is asked.
        """
        device, folder = usable_device(device), find_folder(source)
        return cls(_load(folder, rater, chat or Chat(), llm_model), device)

    @classmethod
    def from_whisper(
        cls,
        source: str | os.PathLike,
        language: str | None = None,
        device: str = "cpu",
    ) -> Self:
        """Load any Whisper model, for measures with no level.

        The language defaults to a model folder's own, and otherwise to English.
        """
        device = usable_device(device)  # Before any download.
        is_ours = Path(source, "model.json").is_file()
        if language or not is_ours:
            spoken = Language.named(language or "English")
        else:
            spoken = saved_language(Path(source))
        whisper = Whisper(WhisperSource(os.fspath(source), spoken))
        scorer = cls(FluencyModel(whisper), device)
        scorer._language_is_assumed = not (language or is_ours)
        return scorer

    def score(
        self, recording: Recording, prompt: str | None = None
    ) -> FluencyResult:
        """Rate one recording: a path, a file's bytes, or (samples, rate).

        With no prompt it is a picture answer. Raises `InputError` if the
        recording or the prompt cannot be read, or if an LLM gives no rating.
        """
        [result] = self.score_batch([recording], [prompt])
        if result.status == "error":
            raise InputError(result.message)
        return result

    def score_batch(
        self,
        recordings: Sequence[Recording],
        prompts: Sequence[str | None] | None = None,
    ) -> list[FluencyResult]:
        """Rate each recording as `score` would. A bad one fails alone."""
        prompts = [None] * len(recordings) if prompts is None else prompts
        return score_in_batches(
            self._admit, self._rate, _BATCH_SAMPLES, recordings, prompts
        )

    def dry_run(
        self, recording: Recording, prompt: str | None = None
    ) -> list[dict]:
        """Return the requests that `score` would send to an LLM."""
        if self._model.rater_set is None:
            raise InputError("Whisper alone sends nothing")
        clip = self._admit(recording, prompt)
        if isinstance(clip, FluencyResult):
            raise InputError(f"nothing would be sent: {clip.message}")
        [(_, sample)] = self._measure([clip])
        return list(self._model.rater_set.dry_run([sample]))

    def _admit(
        self, recording: Recording, prompt: str | None
    ) -> _Admitted | FluencyResult:
        intake, text = self._model.intake, (prompt or "").strip()
        try:
            intake.check_prompt(text)
            if self._language_is_assumed and not looks_english(
                split_letters(text)
            ):
                raise InputError("the prompt is not English: give its language")
            samples = intake.load(recording)
        except InputError as error:
            return FluencyResult("error", prompt, message=str(error))
        status = intake.screen(samples, text)
        if status != "ok":
            return FluencyResult(status, prompt, message=REASONS[status])
        return _Admitted(prompt if text else None, samples)

    def _measure(
        self, clips: Sequence[_Admitted]
    ) -> Iterator[tuple[str | None, Sample]]:
        whisper, rater_set = self._model.whisper, self._model.rater_set
        listens = rater_set is not None and rater_set.listens
        texts = transcribe(whisper, [c.samples for c in clips])
        for (prompt, samples), text in zip(clips, texts, strict=True):
            timing = measure_timing(samples, self._model.min_pause)
            measures = measure(timing, text, prompt, self.language.ipa_code)
            task = READING if prompt else PICTURE
            sound = samples, SAMPLE_RATE
            voice = hear_voice(whisper, samples) if listens else None
            yield text, Sample(task, measures, sound, prompt, voice)

    def _rate(self, clips: Sequence[_Admitted]) -> list[FluencyResult]:
        texts, samples = zip(*self._measure(clips), strict=True)
        rater_set, norms = self._model.rater_set, self._model.norms
        ratings = (
            rater_set.rate(samples)
            if rater_set
            else [Rating(None)] * len(clips)
        )
        results = []
        for text, sample, (level, chances, error) in zip(
            texts, samples, ratings, strict=True
        ):
            if error:
                results.append(
                    FluencyResult("error", sample.reference, message=error)
                )
                continue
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
                )
            )
        return results


def _load(
    folder: Path, rater: str | None, chat: Chat, llm_model: str | None
) -> FluencyModel:
    """An LLM rater is used only if the caller names it: a folder cannot."""
    name, states = read_rater(folder, rater)
    with reading(folder, "fluency") as config:
        language = config["language"]["name"]
        new_rater = (
            partial(_REMOTE[rater], language, chat, llm_model)
            if rater in _REMOTE
            else _LOCAL[name]
        )
        return FluencyModel(
            load_whisper(folder),
            FluencyIntake(config["speech_threshold"]),
            config["min_pause"],
            raters.RaterSet.restored(new_rater, states),
            config["norms"],
        )
