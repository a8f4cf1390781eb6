"""The README.md of a model folder."""

from collections.abc import Mapping, Sequence
from textwrap import fill

from ..corpus import Clip
from ..lobes.network import CTCNetwork
from ..lobes.tapped import TappedEncoder
from ..metrics import describe_metrics
from ..scale import Scale
from .pretrained import public_name
from .whisper_source import WhisperSource

_CARD = """\
---
library_name: speechbrain-nocasa
pipeline_tag: {task}
---

{introduction}
{facts}

## Results

{results}

## Limits

{limits}
"""
_SCORER = """\
# Pronunciation scorer

Rates a recording against its prompt.

    nocasa score take.wav "the prompt" --model path/to/this/folder

- Scale, worst first: {levels}"""
_SCORER_LIMITS = """\
The model has learnt its training data's speakers, prompts and raters, and may
be wrong on others. Have a teacher listen before a score decides anything."""
_ADAPTED = """\
- Language: {language}

Its feedback on words is that of the model which it was adapted from, whose
[card]({base}) has its data and credits. Only the level is new."""
_MULTILEVEL = """\
# English pronunciation scorer

Scores each phone (0-2), each word and the sentence (0-10) of read English.

    nocasa score take.wav "We call it bear" --model path/to/this/folder

## Method

{method}

## Data

{credit}
"""
_BACKBONE = """\
It reads layers {taps} of {backbone}, whose weights are frozen and keep their
own licence.{adapters}"""
_ADAPTERS = " Its top {lora_layers} kept layers have LoRA of rank {lora_rank}."
_METHODS = {
    "multi_level": """\
A phone CTC head learns from the learners, and small networks rate its
alignment-free GOP features, its timing and the pooled states.""",
    "two_head": """\
One phone CTC head learns from the learners, and small networks rate its
alignment-free GOP features, its timing and the pooled states. A second, strict
head has learnt from fluent speakers, and also hears stress. An arbiter weighs
the two on each word. It learns from the experts' marks and from mistakes with
synthetic labels: some planted in prompts, and some spoken by a synthesiser. In
a clear reading, a sound that the strict head is sure is wrong fails its
word.""",
}
_PHONES = """\
# Phone head

Follows a reader through a prompt, and judges each word. It gives no ratings.

    nocasa score take.wav "the prompt" --model path/to/this/folder{language}

## Method

{method}

## Data

{credit}
"""
_PHONES_METHOD = """\
A small CTC head learns the phones of fluent speech. Its verdicts are fitted on
speakers that it has not heard, against prompts with planted mistakes, whose
labels are synthetic."""
_PHONES_LIMITS = """\
It has heard only adults who read well. Have a teacher listen before a verdict
decides anything."""
_RECOGNIZER = """\
# Recogniser

A joint CTC-attention recogniser. Give this folder to a scoring recipe as
`--backbone`. `backbone/` is also a plain transformers CTC model.
"""
_RECOGNIZER_LIMITS = """\
It has no language model, and gives no ratings. LER is the percentage of units
in error, word boundaries included."""
_WHISPER = """\
# Whisper for fluency measures

    nocasa fluency take.wav --prompt "the prompt" --asr path/to/this/folder
"""
_FLUENCY = """\
# Fluency scorer

Rates a reading, or a free answer, as low, medium or high.

    nocasa fluency take.wav --prompt "the prompt" --model path/to/this/folder
"""
_WHISPER_LIMITS = """\
Whisper mishears, and tends to mend what was misread. Once tuned it can recall
its training transcripts, so share it as carefully as you would share them."""


def scorer_card(
    scorer: CTCNetwork, scale: Scale, metrics: Mapping[str, dict]
) -> str:
    """Return a pronunciation scorer's card."""
    return _CARD.format(
        task="audio-classification",
        introduction=_SCORER.format(levels=", ".join(map(str, scale.levels))),
        facts=_ctc_facts(scorer),
        results=_results(metrics),
        limits=_SCORER_LIMITS,
    )


def adapted_card(
    scale: Scale, language: str, base_card: str, metrics: Mapping[str, dict]
) -> str:
    """Return an `AdaptedNetwork`'s card."""
    return _CARD.format(
        task="audio-classification",
        introduction=_SCORER.format(levels=", ".join(map(str, scale.levels))),
        facts=_ADAPTED.format(language=language, base=base_card),
        results=_results(metrics),
        limits=_SCORER_LIMITS,
    )


def multi_aspect_card(
    scorer: CTCNetwork,
    splits: Mapping[str, Sequence[Clip]],
    credit: str,
    results: str,
    limits: str,
) -> str:
    """Return a `MultiAspectNetwork`'s card, given its corpus's own words."""
    speakers = [
        f"- {split.capitalize()}: {len(clips)} sentences by speakers "
        + ", ".join(sorted({clip.speaker for clip in clips}))
        for split, clips in splits.items()
        if clips
    ]
    method = f"{_METHODS[scorer.kind]} {_backbone(scorer)}"
    return _CARD.format(
        task="audio-classification",
        introduction=_MULTILEVEL.format(
            method=fill(method, 80), credit=_wrapped(credit)
        ),
        facts="\n".join(
            fill(line, 80, subsequent_indent="  ") for line in speakers
        ),
        results=results or _results({}),
        limits=f"{limits}\n\n{_SCORER_LIMITS}",
    )


def phones_card(
    network: CTCNetwork,
    languages: Sequence[str],
    credit: str,
    metrics: Mapping[str, dict],
) -> str:
    """Return a `PhoneRecognizer`'s card."""
    return _CARD.format(
        task="automatic-speech-recognition",
        introduction=_PHONES.format(
            language=f" --language {languages[0]}" if languages else "",
            method=fill(f"{_PHONES_METHOD} {_backbone(network)}", 80),
            credit=_wrapped(credit),
        ),
        facts=f"- Languages: {', '.join(languages) or 'English'}",
        results=_results(metrics),
        limits=_PHONES_LIMITS,
    )


def recognizer_card(recognizer: CTCNetwork, metrics: Mapping[str, dict]) -> str:
    """Return a recogniser's card."""
    return _CARD.format(
        task="automatic-speech-recognition",
        introduction=_RECOGNIZER,
        facts=_ctc_facts(recognizer),
        results=_results(metrics),
        limits=_RECOGNIZER_LIMITS,
    )


def whisper_card(source: WhisperSource, metrics: Mapping[str, dict]) -> str:
    """Return a tuned Whisper model's card."""
    return _CARD.format(
        task="automatic-speech-recognition",
        introduction=_WHISPER,
        facts=f"- Language: {source.language.name}\n{_origin(source.source)}",
        results=_results(metrics),
        limits=_WHISPER_LIMITS,
    )


def fluency_card(language: str, rater: str, metrics: Mapping[str, dict]) -> str:
    """Return a fluency model's card."""
    return _CARD.format(
        task="audio-classification",
        introduction=_FLUENCY,
        facts=f"- Language: {language}\n- Default rater: {rater}\n"
        "- Whisper's licence applies to `backbone/`",
        results=_results(metrics),
        limits=f"{_SCORER_LIMITS}\n\n{_WHISPER_LIMITS}",
    )


def _backbone(network: CTCNetwork) -> str:
    encoder = network.encoder
    assert isinstance(encoder, TappedEncoder)
    has_adapters = encoder.depth > encoder.frozen_layers
    return _BACKBONE.format(
        taps=", ".join(
            map(str, encoder.taps[: network.options.get("head_taps")])
        ),
        backbone=public_name(encoder.backbone.source),
        adapters=_ADAPTERS.format(**encoder.options) if has_adapters else "",
    )


def _ctc_facts(network: CTCNetwork) -> str:
    backbone = network.encoder.backbone
    units = " ".join(sorted(backbone.vocabulary.units))
    return (
        f"- Network: {type(network).__name__}\n"
        f"{_origin(backbone.source)}\n- Units: {units}"
    )


def _origin(source: str) -> str:
    name = public_name(source)
    return f"- Backbone: {name}, whose licence applies to `backbone/`"


def _results(metrics: Mapping[str, dict]) -> str:
    lines = [f"- {name}: {describe_metrics(m)}" for name, m in metrics.items()]
    return "\n".join(lines) or "Not measured: nothing was held out."


def _wrapped(text: str) -> str:
    return fill(text, 80, break_long_words=False, break_on_hyphens=False)
