"""What Whisper hears in rated sentences, to stand in for free answers."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import trange

from ..audio import load_audio
from ..corpus import Clip
from ..fluency.transcription import transcribe
from ..lobes.whisper import Whisper
from ..models.whisper_source import WhisperSource
from ..storage.files import read_json, write_json
from ..storage.fingerprints import fingerprint
from ..text.languages import Language

_CLIPS_AT_A_TIME = 32


def whisper_transcripts(
    clips: Sequence[Clip], asr: str, folder: Path, precision: str, device: str
) -> dict[str, str | None]:
    """Return each clip's by id, or None where Whisper failed.

    They are kept in `folder` as they come, as they take long to make.
    """
    path = folder / f"transcripts_{fingerprint(asr, precision)}.json"
    known = read_json(path) if path.exists() else {}
    clips = [clip for clip in clips if clip.status == "ok"]
    new = [clip for clip in clips if clip.digest not in known]
    new.sort(key=lambda clip: clip.seconds)
    if new:
        source = WhisperSource(asr, Language.named("English"))
        whisper = Whisper(source).to(device).eval()
    for first in trange(0, len(new), _CLIPS_AT_A_TIME, desc="Transcribing"):
        some = new[first : first + _CLIPS_AT_A_TIME]
        with torch.autocast(
            torch.device(device).type, torch.bfloat16, precision == "bf16"
        ):
            texts = transcribe(whisper, [load_audio(c.audio) for c in some])
        known.update(zip((clip.digest for clip in some), texts, strict=True))
        write_json(path, known)
    return {clip.id: known[clip.digest] for clip in clips}
