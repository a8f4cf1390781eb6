"""Speak sentences with one word's stress moved, for hearing.py --moved-stress.

python benchmarks/make_moved_stress.py OUT TRANSCRIPT...

The voices are Piper's, which no model here is trained on.
"""

import argparse
import random
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from speechbrain_nocasa.audio import encode_audio, resample
from speechbrain_nocasa.corpus.tables import write_table
from speechbrain_nocasa.storage.files import read_json
from speechbrain_nocasa.text.english.accents import WEAK_WORDS
from speechbrain_nocasa.text.english.arpabet import IPA, Phones
from speechbrain_nocasa.text.english.confusions import move_stress
from speechbrain_nocasa.text.english.lexicon import look_up

sys.path.append(str(Path(__file__).parents[1] / "recipes/Fluent/phones"))
from make_synthetic import draw_words, read_lines  # noqa: E402

VOICES, CLIPS_EACH = ("ljspeech", "john"), 80
# As eSpeak writes American English.
SYMBOLS = IPA | {"AA": "ɑː", "AO": "ɔː", "IY1": "iː", "UW": "uː"}
SYMBOLS |= {"ER": "ɜː", "ER0": "ɚ", "AH0": "ə"}
MARKS = {"1": "ˈ", "2": "ˌ"}


class Piper:
    def __init__(self, voice: str) -> None:
        name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
        model, settings = (
            hf_hub_download("rhasspy/piper-voices", name + end)
            for end in ("", ".json")
        )
        self.session = onnxruntime.InferenceSession(model)
        self.settings = read_json(Path(settings))

    def __call__(self, symbols: str) -> np.ndarray:
        table = self.settings["phoneme_id_map"]
        ids = [table[s][0] for s in "_".join(f"^{symbols}.$")]
        scales = self.settings["inference"]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(
                [scales[k] for k in ("noise_scale", "length_scale", "noise_w")],
                np.float32,
            ),
        }
        samples = self.session.run(None, inputs)[0].ravel()
        return resample(samples, self.settings["audio"]["sample_rate"])


def symbols_of(word: str, phones: Phones) -> str:
    marks = {} if word in WEAK_WORDS else MARKS
    return "".join(
        marks.get(p[2:], "") + (SYMBOLS.get(p) or SYMBOLS[p[:2]])
        for p in phones
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    args = parser.parse_args()
    lines, draw = read_lines(args.transcripts), random.Random(0)
    args.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for voice in VOICES:
        speak = Piper(voice)
        for number in range(CLIPS_EACH):
            words = draw_words(lines, draw)
            said = [look_up(word)[0] for word in words]
            moved = {
                n: m for n, p in enumerate(said) if (m := move_stress(p, draw))
            }
            if moved:
                index = draw.choice([*moved])
                said[index] = moved[index]
            name = f"{voice}_{number}.flac"
            samples = speak(" ".join(map(symbols_of, words, said)))
            (args.out / name).write_bytes(encode_audio(samples, "flac", "flac"))
            phones = " | ".join(map(" ".join, said))
            rows.append(
                {"audio": name, "text": " ".join(words), "phones": phones}
            )
    write_table(args.out / "table.csv", rows)


if __name__ == "__main__":
    main()
