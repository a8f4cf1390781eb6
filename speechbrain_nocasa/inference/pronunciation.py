"""Scores the pronunciation of recordings."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import torch

from ..audio import Recording, load_audio
from ..audio.decoding import LiveAudio
from ..errors import InputError
from ..feedback.verdicts import VerdictRules
from ..limits import CLIP_SECONDS, RECORDING_SECONDS
from ..lobes.network import CTCNetwork
from ..models.pronunciation import PronunciationModel, open_model
from ..results import DEFAULT_STRICTNESS, ChoiceResult, PronunciationResult
from ..text.english.reader import EnglishReader
from ..text.language_check import check_english, check_not_english
from ..text.phonemic.reader import EpitranReader
from ..text.prompts import Pronunciations, Word
from . import choice
from .assessment import assess
from .batches import score_in_batches
from .devices import usable_device
from .free_answers import Answer, FreeAnswers
from .listening import BATCH_SAMPLES, Take, listen, prepare_take
from .stream import Stream


class PronunciationScorer:
    """Rates how well a recording says its prompt, and says what went wrong.

    Arguments
    ---------
    model : PronunciationModel
        Use `from_pretrained` to load one.
    device : str
        Where the network runs.
    asr : str or None
        The Whisper that transcribes free answers, by default whisper-small.

    Example
    -------
    >>> scorer = PronunciationScorer.from_pretrained()  # doctest: +SKIP
    >>> scorer.score("take.webm", "bear").words[0].verdict  # doctest: +SKIP
    'correct'
    """

    def __init__(
        self,
        model: PronunciationModel,
        device: str = "cpu",
        asr: str | None = None,
    ) -> None:
        self.device = device = usable_device(device)
        self.scale = model.scale
        self.gives_ratings = model.scorer.gives_ratings
        self.gives_feedback = model.scorer.gives_feedback
        self._longest = (
            RECORDING_SECONDS if self.gives_feedback else CLIP_SECONDS
        )
        self.language = model.intake.language
        self.model, self._language_is_assumed = model, False
        self._network = model.scorer.to(device).eval()
        self._free_answers = FreeAnswers(model, asr, device)
        self.rates_free_answers = self._free_answers.are_rated

    @classmethod
    def from_pretrained(
        cls,
        source: str | os.PathLike | None = None,
        device: str = "cpu",
        exact: bool = False,
        language: str | None = None,
        network: type[CTCNetwork] | None = None,
        asr: str | None = None,
    ) -> Self:
        """Load a model folder or a plain CTC model, by path or else by hub id.

        With no source, load the English model. On a CPU its backbone is
        approximated, for twice the speed, unless you ask for the `exact` one.
        A multilingual CTC model, such as MMS, needs the `language`. A folder
        runs no code, so one with a `network` of your own needs that class.
        """
        device = usable_device(device)
        exact = exact or device != "cpu"
        model = open_model(source, exact, language, network, device)
        scorer = cls(model, device, asr)
        scorer._language_is_assumed = not language
        return scorer

    def score(
        self,
        recording: Recording,
        prompt: str | None = None,
        pronunciations: Pronunciations | None = None,
        strictness: float = DEFAULT_STRICTNESS,
        timed: bool = False,
    ) -> PronunciationResult:
        """Score one recording, or raise an `InputError` if that is impossible.

        Arguments
        ---------
        recording : path, bytes, or (samples, rate)
            Up to 10 minutes.
        prompt : str, optional
            What the learner was asked to say. With None it is a free answer.
        pronunciations : sequence, optional
            For each word, its phones, or None for the usual ones.
        strictness : float
            From 0 to 1, how readily a verdict is a mistake. It moves no score.
        timed : bool
            Whether the reader was stopped, so that the unread end is no skip.
        """
        [result] = self.score_batch(
            [recording], [prompt], [pronunciations], strictness, timed
        )
        if result.status == "error":
            raise InputError(result.message)
        return result

    def score_batch(
        self,
        recordings: Sequence[Recording],
        prompts: Sequence[str | None] | None = None,
        pronunciations: Sequence[Pronunciations | None] | None = None,
        strictness: float = DEFAULT_STRICTNESS,
        timed: bool = False,
    ) -> list[PronunciationResult]:
        """Score each recording as `score` would. A bad one fails alone."""
        none = [None] * len(recordings)
        return score_in_batches(
            partial(self._admit, timed),
            self._rater(strictness),
            BATCH_SAMPLES,
            recordings,
            none if prompts is None else prompts,
            none if pronunciations is None else pronunciations,
        )

    def stream(
        self,
        prompt: str,
        pronunciations: Pronunciations | None = None,
        strictness: float = DEFAULT_STRICTNESS,
        timed: bool = False,
    ) -> Stream:
        """Start to score a reading as it comes. The arguments are `score`'s.

        Example
        -------
        >>> reading = scorer.stream("We call it bear.")  # doctest: +SKIP
        >>> for samples in microphone:  # doctest: +SKIP
        ...     settled = reading.feed(samples, 48000)
        >>> reading.finish().scores["total"]  # doctest: +SKIP
        8.3
        """
        if prompt is None:
            raise InputError("a stream needs the text that will be read")
        words = self.check_prompt(prompt, pronunciations)
        rate, audio = self._rater(strictness), LiveAudio(self._longest)
        return Stream(self.model, rate, audio, prompt, words, timed)

    @torch.inference_mode()
    def choose(
        self, recording: Recording, texts: Sequence[str]
    ) -> ChoiceResult:
        """Say which of some texts a recording says, or that it says none.

        Raises an `InputError` if the recording or a text cannot be read.

        Example
        -------
        >>> scorer.choose("a.wav", ["ship", "sheep"]).choice  # doctest: +SKIP
        'sheep'
        """
        model, intake = self.model, self.model.intake
        if not self._network.gives_feedback:
            raise InputError(
                "this model only rates, and cannot tell texts apart"
            )
        choice.check_count(texts)
        options = {text: self.check_prompt(text) for text in texts}
        choice.check_distinct(texts, options)
        samples = load_audio(recording, CLIP_SECONDS)
        shortest = min(texts, key=lambda t: len(intake.tokens(options[t])))
        take = prepare_take(model, samples, shortest, options[shortest])
        if isinstance(take, PronunciationResult):
            return ChoiceResult(take.status, message=take.message)
        [frames] = listen(model, [take])
        chances = choice.weigh_options(frames, options, intake.vocabulary)
        best = max(chances, key=chances.__getitem__)
        rules = VerdictRules(intake.reader, model.calibration)
        take = take._replace(prompt=best, words=options[best])
        result = assess(model, rules, take, frames)
        if result.status in ("no_speech", "too_short"):
            return ChoiceResult(result.status, message=result.message)
        if not choice.was_said(result, options):
            return ChoiceResult(
                "ok", None, chances, "none of the texts was heard"
            )
        return ChoiceResult("ok", best, chances)

    def check_prompt(
        self, prompt: str, pronunciations: Pronunciations | None = None
    ) -> list[Word]:
        """Return a prompt's words, or raise the `InputError` of `score`."""
        reader = self.model.intake.reader
        if pronunciations is None and isinstance(reader, EnglishReader):
            check_english(prompt, self._language_is_assumed)
        elif pronunciations is None and isinstance(reader, EpitranReader):
            check_not_english(prompt, reader.orthography.name)
        words = reader.read(prompt, pronunciations)
        self._network.check_prompt(prompt)
        return words

    def _admit(
        self,
        timed: bool,
        recording: Recording,
        prompt: str | None,
        pronunciations: Pronunciations | None,
    ) -> Take | Answer | PronunciationResult:
        try:
            if prompt is None and pronunciations is not None:
                raise InputError("pronunciations need the prompt's words")
            if prompt is None:
                return self._free_answers.admit(recording)
            words = self.check_prompt(prompt, pronunciations)
            samples = load_audio(recording, self._longest)
        except InputError as error:
            return PronunciationResult("error", prompt, message=str(error))
        return prepare_take(self.model, samples, prompt, words, timed)

    def _rater(self, strictness: float) -> Callable[[Sequence], list]:
        reader, calibration = self.model.intake.reader, self.model.calibration
        return partial(
            self._rate, VerdictRules(reader, calibration, strictness)
        )

    @torch.inference_mode()
    def _rate(
        self, rules: VerdictRules, clips: Sequence[Take | Answer]
    ) -> list[PronunciationResult]:
        takes = [clip for clip in clips if isinstance(clip, Take)]
        answers = [clip for clip in clips if isinstance(clip, Answer)]
        heard = listen(self.model, takes) if takes else []
        read = map(partial(assess, self.model, rules), takes, heard)
        free = iter(self._free_answers.rate(rules, answers) if answers else [])
        return [next(read if isinstance(c, Take) else free) for c in clips]
