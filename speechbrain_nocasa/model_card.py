"""The README.md of a model folder."""

from collections.abc import Mapping
from pathlib import Path

from .lobes.network import CTCNetwork
from .metrics import describe_metrics
from .scale import Scale

_CARD = """\
---
library_name: speechbrain-nocasa
pipeline_tag: {task}
---

{introduction}
- Kind: {kind}
- Backbone: {backbone}, whose licence applies to `backbone/`
- Units: {units}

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
_RECOGNIZER = """\
# Recogniser

A joint CTC-attention recogniser. Give this folder to a scoring recipe as
`--backbone`. `backbone/` is also a plain transformers CTC model.
"""
_RECOGNIZER_LIMITS = """\
It has no language model, and gives no ratings. LER is the percentage of units
in error, word boundaries included."""


def scorer_card(
    scorer: CTCNetwork, scale: Scale, metrics: Mapping[str, dict]
) -> str:
    """Return a scorer's card."""
    return _CARD.format(
        task="audio-classification",
        introduction=_SCORER.format(levels=", ".join(map(str, scale.levels))),
        limits=_SCORER_LIMITS,
        **_facts(scorer, metrics),
    )


def recognizer_card(recognizer: CTCNetwork, metrics: Mapping[str, dict]) -> str:
    """Return a recogniser's card."""
    return _CARD.format(
        task="automatic-speech-recognition",
        introduction=_RECOGNIZER,
        limits=_RECOGNIZER_LIMITS,
        **_facts(recognizer, metrics),
    )


def _facts(network: CTCNetwork, metrics: Mapping[str, dict]) -> dict[str, str]:
    backbone = network.encoder.backbone
    source = Path(backbone.source)
    results = [f"- {s}: {describe_metrics(m)}" for s, m in metrics.items()]
    return {
        "kind": network.kind,
        # A local path would tell whoever gets the model about this machine.
        "backbone": source.resolve().name
        if source.exists()
        else backbone.source,
        "units": " ".join(sorted(backbone.vocabulary.units)),
        "results": "\n".join(results) or "Not measured: nothing was held out.",
    }
