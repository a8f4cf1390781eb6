"""A CTC model that is never wrong: each unit is spoken as a tone of its own."""

import string
from types import SimpleNamespace

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.audio import encode_audio
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.lobes.encoder import Encoded
from speechbrain_nocasa.lobes.network import CTCNetwork
from speechbrain_nocasa.models.calibration import Calibration
from speechbrain_nocasa.models.pronunciation import PronunciationModel
from speechbrain_nocasa.text.english.arpabet import ARPABET
from speechbrain_nocasa.text.english.reader import EnglishReader
from speechbrain_nocasa.text.vocabulary import Vocabulary

LETTERS = Vocabulary(
    {c: i for i, c in enumerate(string.ascii_lowercase + "å", 2)}, 0, 1
)
FRAME = 320
UNIT_SECONDS = 0.1


class ToneEncoder(torch.nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.backbone = SimpleNamespace(
            vocabulary=vocabulary, frames=lambda samples: samples // FRAME
        )
        self.size = max(vocabulary.alternatives) + 1
        self.longest = 0

    def frozen_part(self, clips):
        self.longest = max(self.longest, *map(len, clips))
        return [clip.unfold(0, FRAME, FRAME) for clip in clips]

    def forward(self, frozen):
        frames = pad_sequence(frozen, batch_first=True)
        levels = torch.fft.rfft(frames).abs()[..., : 3 * self.size : 3]
        levels[..., 0] = 20  # The blank wins in silence.
        logits = 14 * torch.eye(self.size)[levels.argmax(2)]
        lengths = torch.tensor([len(clip) for clip in frozen])
        return Encoded(logits.log_softmax(2), logits, lengths)


def tone_scorer(english=False, **calibration):
    encoder = ToneEncoder(ARPABET if english else LETTERS)
    intake = Intake(
        encoder.backbone, True, 0, reader=EnglishReader() if english else None
    )
    return PronunciationScorer(
        PronunciationModel(
            CTCNetwork(encoder), intake, None, Calibration(**calibration)
        )
    )


def say(text, vocabulary=LETTERS, before=0.5, after=0.5):
    """Return a recording in which a full stop is a pause."""
    parts = [np.zeros(round(before * 16000))]
    for sentence in filter(str.strip, text.split(".")):
        for token in vocabulary.encode(sentence):
            tone = np.sin(2 * np.pi * 3 * token * np.arange(3 * FRAME) / FRAME)
            parts += [0.5 * tone, np.zeros(2 * FRAME)]
        parts.append(np.zeros(30 * FRAME))
    parts[-1] = np.zeros(round(after * 16000))
    return np.concatenate(parts), 16000


def wav(text):
    return encode_audio(say(text)[0].astype(np.float32), "wav", "pcm_s16le")
