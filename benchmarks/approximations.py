"""Measure what each approximation costs, on a run's test speakers.

python benchmarks/approximations.py english RUN [--model M] [--split dev]
python benchmarks/approximations.py whisper RUN --model openai/whisper-base

RUN is the output folder of the speechocean762 recipe, or of Whisper's train.py.
"""

import argparse
from pathlib import Path
from unittest import mock

from speechbrain_nocasa import PronunciationScorer
from speechbrain_nocasa.apps.rated_corpus import corpus_items, score_sentences
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.corpus import read_manifest
from speechbrain_nocasa.corpus.rated_sentences import SCORE_KEYS, RatedSentence
from speechbrain_nocasa.evaluation.agreement import measure_agreement
from speechbrain_nocasa.evaluation.predictions import prediction_table
from speechbrain_nocasa.fluency.transcription import transcribe
from speechbrain_nocasa.fluency.utterances import Utterance, subsets
from speechbrain_nocasa.lobes.whisper import WINDOW_SECONDS, Whisper
from speechbrain_nocasa.metrics import (
    describe_metrics,
    error_rates_with_intervals,
)
from speechbrain_nocasa.models.fluency import saved_language
from speechbrain_nocasa.models.whisper_source import WhisperSource
from speechbrain_nocasa.text.spelling import split_letters


def english(run: Path, split: str, model: str | None) -> None:
    """Pearson with the experts, as `nocasa evaluate` measures it."""
    sentences = read_manifest(run / "save", False, RatedSentence)[split]
    for exact in True, False:
        scorer = PronunciationScorer.from_pretrained(model, exact=exact)
        results = score_sentences(sentences, scorer, with_phones=True)
        items = corpus_items(sentences, results, scorer, with_phones=True)
        report = measure_agreement(prediction_table(items))
        print("exact:" if exact else "compiled:")
        for key in SCORE_KEYS:
            print(f"  {key} {report[f'{key}_Pearson']['value']:.4f}")


def whisper(run: Path, split: str, model: str | None) -> None:
    """A stock Whisper's WER with all its padding, and with that thinned."""
    utterances = read_manifest(run / "save", False, Utterance)[split]
    source = WhisperSource(str(model), saved_language(run / "model"))
    stock = Whisper(source).eval()
    recordings = [load_audio(u.audio) for u in utterances]
    texts = {"thinned": transcribe(stock, recordings)}
    with mock.patch.object(stock, "_window", return_value=WINDOW_SECONDS):
        texts["padded"] = transcribe(stock, recordings)
    for name, members in subsets(utterances):
        places = [*map(utterances.index, members)]
        report = error_rates_with_intervals(
            [split_letters(u.transcript) for u in members],
            {
                f"{way}_WER": [split_letters(own[i] or "") for i in places]
                for way, own in texts.items()
            },
            [u.speaker for u in members],
        )
        print(f"{name}: {describe_metrics(report)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["english", "whisper"])
    parser.add_argument("run", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    measure = english if args.what == "english" else whisper
    measure(args.run, args.split, args.model)
