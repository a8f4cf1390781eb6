"""The Brain that trains a phone head on fluent speech."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import speechbrain as sb
from speechbrain.dataio.batch import PaddedBatch
from speechbrain.utils.run_opts import RunOptions
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..corpus.fluent_speech import FluentClip
from ..feedback.reading import follow
from ..lobes.encoder import Encoded
from ..lobes.padding import lengths_of
from ..lobes.phone_recognizer import PhoneRecognizer
from ..lobes.recognizer import best_paths
from ..metrics import error_rate
from ..models.calibration import Calibration, Logistic
from ..models.pronunciation import PronunciationModel
from ..text.english.accents import WEAK_WORDS
from ..text.english.arpabet import is_vowel
from ..text.prompts import PromptReader, Tokens, Word, split_pronunciations
from .calibration import (
    calibrate_insertions,
    calibrate_other_text,
    fit_units,
    misread_rows,
    planted_units,
)
from .ctc import CTCBrain

_MEASURED_CLIPS = 200


class PhoneBrain(CTCBrain):
    """Trains by CTC, and keeps the epoch with the least dev phone error rate.

    A transcript does not say which of a word's pronunciations was used. Once
    the head has begun to hear, it chooses.

    Arguments
    ---------
    model : PronunciationModel
        With a `PhoneRecognizer`.
    readers : mapping
        A `PromptReader` for each language, by name.
    hparams, run_opts
        As for `CTCBrain`. It also reads `compute_cost` (a CTC loss),
        `first_variant_steps` (updates before the head chooses) and
        `false_alarms` (the share of dev's words that may be marked).
    """

    dev_error = "PER"
    network: PhoneRecognizer

    def __init__(
        self,
        model: PronunciationModel,
        readers: Mapping[str, PromptReader],
        hparams: dict,
        run_opts: RunOptions | dict | None = None,
    ) -> None:
        super().__init__(model.scorer, model.intake, hparams, run_opts)
        self.readers = readers

    def start_network(self, clips: Iterator[Tensor]) -> None:
        """Measure the scale of the states."""
        some = islice(clips, _MEASURED_CLIPS)
        self.network.measure_states([self.frozen_part([c])[0] for c in some])

    def on_stage_start(self, stage: sb.Stage, epoch: int | None = None) -> None:
        """Forget the last stage's transcripts."""
        # Each clip, with the phones that were said and those that were heard.
        self.transcripts: list[tuple[FluentClip, list[int], list[int]]] = []
        self._said: dict[str, str] = {}

    def compute_forward(
        self, batch: PaddedBatch, stage: sb.Stage
    ) -> tuple[Encoded, list[FluentClip]]:
        """Return the emissions, and the clip of each."""
        frozen, rows = self.frozen_states(batch, stage)
        return self.modules.network(frozen), [batch.clip[row] for row in rows]

    def compute_objectives(
        self, outputs: tuple, batch: PaddedBatch, stage: sb.Stage
    ) -> Tensor:
        """Return the loss, and outside training keep what was heard."""
        encoded, clips = outputs
        may_choose = (
            stage != sb.Stage.TRAIN
            or self.optimizer_step >= self.hparams.first_variant_steps
        )
        tokens, stressed = [], []
        for row, clip in enumerate(clips):
            words = self.words(clip)
            said = [word.variants[0] for word in words]
            if may_choose and any(word.variants[1:] for word in words):
                own = (
                    encoded.log_probs[row, : encoded.lengths[row]]
                    .detach()
                    .cpu()
                )
                for attempt in follow(
                    own.numpy(), words, self.network.vocabulary
                ).said:
                    said[attempt.word] = attempt.tokens
            marks = [
                self._stressed(*pair) for pair in zip(words, said, strict=True)
            ]
            tokens.append(
                encoded.lengths.new_tensor([t for w in said for t in w])
            )
            stressed.append(encoded.lengths.new_tensor(sum(marks, [])).bool())
            if stage != sb.Stage.TRAIN:
                self._said[clip.id] = " | ".join(map(self._spell, said, marks))
        if stage != sb.Stage.TRAIN:
            self.refuse_divergence(encoded.log_probs)
            paths = best_paths(encoded, self.network.vocabulary.blank)
            self.transcripts += zip(
                clips, (t.tolist() for t in tokens), paths, strict=True
            )
        log_probs, targets = self.network.with_stress(encoded, tokens, stressed)
        sizes = lengths_of(targets)
        return self.hparams.compute_cost(
            log_probs,
            pad_sequence(targets, batch_first=True),
            encoded.lengths / log_probs.shape[1],
            sizes / sizes.max(),
        )

    def dev_stats(self) -> dict[str, float]:
        """Return the phone error rate."""
        _, said, heard = zip(*self.transcripts, strict=True)
        return {"PER": error_rate(said, heard)}

    def words(self, clip: FluentClip) -> list[Word]:
        """Return a clip's words, as its language reads them."""
        phones = split_pronunciations(clip.phones)
        return self.readers[clip.language].read(clip.text, phones)

    def with_phones(self, clips: Sequence[FluentClip]) -> list[FluentClip]:
        """After `evaluate`, return its clips with the pronunciations chosen."""
        return [
            replace(clip, phones=clip.phones or self._said[clip.id])
            for clip in clips
            if clip.id in self._said
        ]

    def calibrate(self, dev: Sequence[FluentClip]) -> Calibration:
        """Fit the feedback to speakers, or languages, that it has not heard."""
        draw, by_language = random.Random(self.seed), defaultdict(list)
        for clip in dev:
            by_language[clip.language].append(clip)
        rows, planted, readings = [], [], []
        for language, clips in by_language.items():
            network = self.network.in_language(self.readers[language].heard_as)
            others = [word for clip in clips for word in self.words(clip)]
            for clip, frames in self.listen(clips, network):
                heard = self.words(clip), frames, network.vocabulary
                rows += misread_rows(*heard, others, draw)
                planted += planted_units(*heard, draw)
                readings.append(heard)
        misread = Logistic.fit(*zip(*rows, strict=True))
        right = misread(
            [cues for cues, is_misread, _ in rows if not is_misread]
        )
        return Calibration(
            fit_units(planted),
            misread=misread,
            threshold=float(np.quantile(right, 1 - self.hparams.false_alarms)),
            other_text=calibrate_other_text(
                ((words, frames, False) for words, frames, _ in readings),
                self.network.vocabulary,
                draw,
            ),
            insertion=calibrate_insertions(readings, draw, with_misread=True),
        )

    def _stressed(self, word: Word, tokens: Tokens) -> list[bool]:
        places = word.stresses.get(tokens)
        if word.text.lower() in WEAK_WORDS:
            places = frozenset()
        elif places is None:  # A guess, and most words start with their stress.
            names = self.network.vocabulary.names
            vowels = (
                n for n, token in enumerate(tokens) if is_vowel(names[token])
            )
            places = frozenset(islice(vowels, 1))
        return [place in places for place in range(len(tokens))]

    def _spell(self, tokens: Tokens, stressed: Sequence[bool]) -> str:
        phones = self.network.vocabulary.decode(tokens)
        return " ".join(
            p + "1" * s for p, s in zip(phones, stressed, strict=True)
        )
