"""The model folder, which training writes and inference reads.

model.json        format version, scale, vocabulary, intake, network sizes
head.safetensors  every weight outside the backbone
backbone/         the CTC model, as a Hugging Face folder
README.md         the model card

Nothing in it is code or a pickle, and nothing outside it is needed.
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from .backbone import Backbone
from .errors import InputError
from .files import read_json, replacing, write_json
from .intake import Intake
from .lobes.encoder import CTCEncoder
from .lobes.scorers import GOPScorer
from .metrics import describe_metrics
from .scale import Scale

FORMAT_VERSION = 1

_CARD = """\
---
library_name: speechbrain-nocasa
pipeline_tag: audio-classification
---

# Pronunciation scorer

Rates a recording against its prompt, from CTC goodness-of-pronunciation
features.

    nocasa score take.wav "the prompt" --model path/to/this/folder

- Scale, worst first: {levels}
- Backbone: {backbone}, whose licence applies to `backbone/`
- Letters: {letters}

## Results

{results}

## Limits

The model has learnt its training data's speakers, prompts and raters, and may
be wrong on others. Have a teacher listen before a score decides anything.
"""


class Model(NamedTuple):
    """All that it takes to score a recording."""

    scorer: GOPScorer
    intake: Intake
    scale: Scale


def save_model(model: Model, folder: Path, metrics: Mapping[str, dict]) -> None:
    """Replace `folder` with the model, with `metrics` on its card."""
    scorer, intake, scale = model
    backbone = intake.backbone
    results = [
        f"- {split}: {describe_metrics(m)}" for split, m in metrics.items()
    ]
    source = Path(backbone.source)
    card = _CARD.format(
        levels=", ".join(map(str, scale.levels)),
        # A local path would tell whoever gets the model about this machine.
        backbone=source.resolve().name if source.exists() else backbone.source,
        letters=" ".join(sorted(backbone.vocabulary.units)),
        results="\n".join(results)
        or "Not measured: no rated clips were held out.",
    )
    with replacing(folder) as draft:
        write_json(
            draft / "model.json",
            {
                "format_version": FORMAT_VERSION,
                "kind": "gop_ctc",
                "scale": scale.levels,
                "trim_silence": intake.trim_silence,
                "speech_threshold": intake.speech_threshold,
                "scorer": scorer.options,
                "vocabulary": asdict(backbone.vocabulary),
            },
        )
        save_file(_head_weights(scorer), draft / "head.safetensors")
        backbone.save(scorer.encoder.model, draft / "backbone")
        (draft / "README.md").write_text(card, encoding="utf-8")


def load_model(folder: Path) -> Model:
    """Read a model folder, or say what is wrong with it."""
    if not (folder / "model.json").is_file():
        raise InputError(
            f"{folder} is not a model folder, as it has no model.json: "
            "training writes one to <output_folder>/model"
        )
    try:
        config = read_json(folder / "model.json")
        if (config["format_version"], config["kind"]) != (
            FORMAT_VERSION,
            "gop_ctc",
        ):
            raise InputError(
                f"{folder} is a {config['kind']} model in format "
                f"{config['format_version']}, which this release cannot read: "
                "upgrade speechbrain-nocasa"
            )
        # Checked first, or the path would be looked up as a hub name.
        if not (folder / "backbone" / "model.safetensors").is_file():
            raise FileNotFoundError("backbone/model.safetensors is missing")
        backbone = Backbone(folder / "backbone")
        if asdict(backbone.vocabulary) != config["vocabulary"]:
            raise ValueError("the backbone has another vocabulary")
        scale = Scale(config["scale"])
        scorer = GOPScorer(CTCEncoder(backbone), len(scale), **config["scorer"])
        weights = load_file(folder / "head.safetensors")
        if _shapes(weights) != _shapes(_head_weights(scorer)):
            raise ValueError("head.safetensors does not fit model.json")
        scorer.load_state_dict(weights, strict=False)
        intake = Intake(
            backbone, config["trim_silence"], config["speech_threshold"]
        )
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(f"the model {folder} is damaged: {error}") from error
    return Model(scorer.eval(), intake, scale)


def _head_weights(scorer: GOPScorer) -> dict[str, Tensor]:
    weights = scorer.state_dict()
    return {k: v for k, v in weights.items() if not k.startswith("encoder.")}


def _shapes(weights: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in weights.items()}
