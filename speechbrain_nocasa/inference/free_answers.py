"""Rates unscripted English, against Whisper's transcript of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..audio import Recording, load_audio
from ..audio.activity import has_speech
from ..errors import InputError
from ..feedback.reading import sounds_in
from ..feedback.verdicts import VerdictRules
from ..lobes.scorers.two_head import TwoHeadNetwork
from ..models.pronunciation import PronunciationModel
from ..results import PronunciationResult
from ..text.english.arpabet import ARPABET
from ..text.languages import Language
from .assessment import judge, unless_drowned
from .following import follow_whole
from .listening import Take, listen, prepare_take, refusal
from .overall import mean_rating, score_fields

DEFAULT_ASR = "openai/whisper-small"
_NO_WORDS = "the words could not be made out"
_SENTENCE_FRAMES, _WORD_PHONES = 400, 3


class Answer(NamedTuple):
    """A recording with speech in it, and no prompt."""

    samples: np.ndarray


class FreeAnswers:
    """Does the work of a `PronunciationScorer` that is given no prompt.

    Whisper is loaded by the first answer.
    """

    def __init__(
        self, model: PronunciationModel, asr: str | None, device: str
    ) -> None:
        network = model.scorer
        self.are_rated = False
        if isinstance(network, TwoHeadNetwork) and network.rates_free_answers:
            # Whatever was said is its own prompt, and never another text.
            # Nor have the chances of a rater's agreement been fitted to these.
            known = replace(
                model.calibration, other_text=None, least_match=0, rating=None
            )
            model = model._replace(
                scorer=network.for_free_answers(), calibration=known
            )
            self.are_rated = True
        self._model, self._asr, self._device = model, asr or DEFAULT_ASR, device

    def admit(self, recording: Recording) -> Answer | PronunciationResult:
        """Return an answer or its refusal, or raise an `InputError`."""
        if not self.are_rated:
            raise InputError(
                "give the text that was read: only the English model rates "
                "free answers"
            )
        samples = load_audio(recording)
        if not has_speech(samples, self._model.intake.speech_threshold):
            return refusal("no_speech", None)
        return Answer(samples)

    def rate(
        self, rules: VerdictRules, answers: Sequence[Answer]
    ) -> list[PronunciationResult]:
        """Return each answer's result."""
        from ..fluency.transcription import sayable, transcribe

        texts = transcribe(self._whisper, [a.samples for a in answers])
        results = []
        for answer, text in zip(answers, map(sayable, texts), strict=True):
            result = self._rate(rules, answer, text)
            # Nobody skips a word of their own, so Whisper has made it up.
            if (heard := _less_skipped(result)) != result.transcript:
                result = self._rate(rules, answer, heard)
            results.append(replace(result, prompt=None))
        return results

    def _take(self, answer: Answer, transcript: str) -> Take | None:
        try:
            words = self._model.intake.words(transcript)
        except InputError:
            return None
        take = prepare_take(self._model, answer.samples, transcript, words)
        return take if isinstance(take, Take) else None

    def _rate(
        self, rules: VerdictRules, answer: Answer, transcript: str | None
    ) -> PronunciationResult:
        model = self._model
        if not (take := self._take(answer, transcript) if transcript else None):
            return self._by_sound(answer)
        followed = follow_whole(model, take, *listen(model, [take]))
        every = range(len(take.words))
        result = judge(model, rules, followed, every, is_free=True)
        result = replace(result, transcript=take.prompt, completeness=None)
        return unless_drowned(result, take, model.scorer)

    def _by_sound(self, answer: Answer) -> PronunciationResult:
        """Rate against the head's own phones, where Whisper has failed."""
        model, ratings, sizes = self._model, [], []
        take = self._take(answer, "a")  # Listening does not use the prompt.
        for frames in listen(model, [take]) if take else ():
            for start in range(0, len(frames), _SENTENCE_FRAMES):
                part = frames.encoded.clip(
                    0, slice(start, start + _SENTENCE_FRAMES)
                )
                sounds = sounds_in(part.log_probs[0].cpu().numpy(), ARPABET)
                heard = sounds[sounds >= 0].tolist()
                if len(heard) > _WORD_PHONES:
                    words = [
                        heard[first : first + _WORD_PHONES]
                        for first in range(0, len(heard), _WORD_PHONES)
                    ]
                    ratings.append(model.scorer.rate(part, words))
                    sizes.append(len(heard))
        if not (take and ratings):
            return PronunciationResult("no_speech", None, message=_NO_WORDS)
        result = PronunciationResult(
            "ok",
            None,
            needs_review=True,
            review_reasons=(*take.quality.faults, _NO_WORDS),
            **score_fields(model, mean_rating(ratings, sizes, 0.0)),
        )
        return unless_drowned(result, take, model.scorer)

    @cached_property
    def _whisper(self) -> Any:
        from ..lobes.whisper import Whisper
        from ..models.whisper_source import WhisperSource

        source = WhisperSource(self._asr, Language.named("English"))
        return Whisper(source).to(self._device).eval()


def _less_skipped(result: PronunciationResult) -> str | None:
    text = result.transcript or ""
    for word in reversed(result.words or ()):
        if word.verdict == "skipped":
            end = word.offset + len(word.text)
            text = text[: word.offset].rstrip() + text[end:]
    return text.strip() or None
