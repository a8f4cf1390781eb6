"""GOP features and emissions of recordings, for other models to use."""

from typing import NamedTuple

import numpy as np
import torch

from ..audio import Recording, load_audio
from ..errors import InputError
from ..intake import REASONS
from ..lobes.gop import GOPFeatures
from ..results import PronunciationResult
from ..text.prompts import Pronunciations
from .listening import listen, prepare_take
from .pronunciation import PronunciationScorer

_BOUNDARY, _BLANK = "|", "<blank>"


class Features(NamedTuple):
    """What a CTC model makes of one recording and its prompt.

    Attributes
    ----------
    units : list of str
        The prompt's S sounds or letters, in their usual pronunciation.
    words : list of int
        The word of each, from 0.
    gop : numpy.ndarray
        [S, features] in nats, under the extractor's `columns`.
    emissions : numpy.ndarray
        [T, outputs] log probabilities, under the extractor's `outputs`.
    times : numpy.ndarray
        [T] the second at which each frame starts.
    """

    units: list[str]
    words: list[int]
    gop: np.ndarray
    emissions: np.ndarray
    times: np.ndarray


class FeatureExtractor:
    """Gives each sound of a prompt its alignment-free GOP features.

    Arguments
    ---------
    scorer : PronunciationScorer
        Whose CTC head to read.
    strict : bool
        Whether to use the English model's head that has heard only fluent
        speakers, and not the one that has learnt from learners.

    Attributes
    ----------
    columns : list of str
        "LPP", the LPR of a change to each unit, and the LPR of "deletion".
    outputs : list of str
        "<blank>", and each unit. "|" is the space between words.

    Example
    -------
    >>> extractor = FeatureExtractor(scorer)  # doctest: +SKIP
    >>> extractor.extract("take.wav", "bear").gop.shape  # doctest: +SKIP
    (3, 41)
    """

    def __init__(
        self, scorer: PronunciationScorer, strict: bool = False
    ) -> None:
        model = scorer.model
        if not model.scorer.gives_feedback:
            raise InputError("this model only rates, and has no GOP features")
        self._model, self._strict = model, strict
        vocabulary = model.intake.vocabulary
        tokens = vocabulary.alternatives
        names = [vocabulary.names.get(token, _BOUNDARY) for token in tokens]
        self.columns = ["LPP", *names, "deletion"]
        self.outputs = [_BLANK, *names]
        self._outputs = [vocabulary.blank, *tokens]
        self._gop = GOPFeatures(vocabulary.blank, tokens, squash=False)

    @torch.inference_mode()
    def extract(
        self,
        recording: Recording,
        prompt: str,
        pronunciations: Pronunciations | None = None,
    ) -> Features:
        """Return the features, given the arguments of `score`.

        Raises an `InputError` if the recording or the prompt cannot be read, or
        if the recording has no speech or is too short.
        """
        intake = self._model.intake
        words = intake.words(prompt, pronunciations)
        take = prepare_take(self._model, load_audio(recording), prompt, words)
        if isinstance(take, PronunciationResult):
            raise InputError(REASONS[take.status])
        [frames] = listen(self._model, [take])
        encoded, names = frames.encoded, intake.vocabulary.names
        log_probs = encoded.strictest if self._strict else encoded.log_probs
        tokens = intake.tokens(words)
        gop = self._gop(
            log_probs,
            encoded.lengths.new_tensor([tokens]),
            encoded.lengths,
            encoded.lengths.new_tensor([len(tokens)]),
        )
        sounds = [
            (names[token], number)
            for number, word in enumerate(words)
            for token in word.variants[0]
            if token in names
        ]
        return Features(
            [unit for unit, _ in sounds],
            [number for _, number in sounds],
            gop[0, [token in names for token in tokens]].cpu().numpy(),
            log_probs[0][:, self._outputs].cpu().numpy(),
            frames.times[:-1],
        )
