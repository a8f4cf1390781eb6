"""Backbones whose weights never change, so that model folders can share one."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from torch import Tensor

from ..errors import InputError
from ..lobes.tapped import TappedEncoder
from ..storage.fingerprints import sample_fingerprint
from .backbone import Backbone
from .compiled.encoder import compiled_encoder
from .heads import own_backbone

_COMPILABLE = "wav2vec2"
_IN_MEMORY: WeakValueDictionary[str, Any] = WeakValueDictionary()


def frozen_encoder(
    backbone: Backbone, taps: Sequence[int], compiled: bool
) -> TappedEncoder:
    """Return an encoder to train a head on, `compiled` if that can be done."""
    is_compiled = compiled and backbone.config.model_type == _COMPILABLE
    return (CompiledTaps if is_compiled else TappedEncoder)(backbone, taps)


class CompiledTaps(TappedEncoder):
    """Trains a head on the compiled backbone, which it will score with.

    That runs on the CPU. It takes half the time that the original does there,
    and its states are cached in half precision.
    """

    def frozen_part(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """Return each clip's [T, width]."""
        states = self._compiled([c.cpu() for c in clips]) if clips else []
        return [own.half().to(self.model.device) for own in states]

    @cached_property
    def _compiled(self) -> Callable[[Sequence[Tensor]], list[Tensor]]:
        load = partial(TappedEncoder, self.backbone, self.taps)
        identity: tuple = _fingerprint(self), self.options, []
        graph = compiled_encoder(self.backbone.source, load, identity)
        return graph.frozen_part if graph else super().frozen_part


def encoder_facts(
    encoder: TappedEncoder, copy_backbone: bool, compile_backbone: bool
) -> dict[str, Any]:
    """Return what model.json says of an encoder.

    It names the `backbone` unless that is to be copied in, as one that came
    from a folder, or is multilingual, always is.
    """
    backbone = encoder.backbone
    facts = {
        "encoder": encoder.options,
        "fingerprint": _fingerprint(encoder),
        "compiled": compile_backbone
        and backbone.config.model_type == _COMPILABLE
        and not encoder.options["lora_layers"],
    }
    if copy_backbone or backbone.adapter or Path(backbone.source).exists():
        return facts
    return facts | {"backbone": backbone.source}


def check_same_states(
    encoder: TappedEncoder, folder: Path, config: dict
) -> None:
    """Refuse an encoder that a folder's head was not trained on."""
    if (_fingerprint(encoder), encoder.taps) != (
        config["fingerprint"],
        config["encoder"]["taps"],
    ):
        raise InputError(
            f"{encoder.backbone.source}, at the layers {encoder.taps}, is not "
            f"what {folder} was trained on"
        )


def open_encoder(folder: Path, config: dict, exact: bool, device: str) -> Any:
    """Return a folder's encoder, which may be in memory already."""
    source = str(config.get("backbone", own_backbone(folder)))
    load = partial(_tapped, source, folder, config)
    if config["encoder"]["lora_layers"]:
        return load()
    identity = encoder_identity(config)
    is_compiled = config["compiled"] and not exact
    key = repr((source, identity, is_compiled, device))
    encoder = _IN_MEMORY.get(key)
    if encoder is None:
        graph = is_compiled and compiled_encoder(source, load, identity)
        encoder = _IN_MEMORY[key] = graph or load()
    return encoder


def encoder_identity(config: dict) -> tuple:
    """Return what a model.json says of its encoder's weights and taps."""
    copied = [h for name, h in config["files"].items() if "backbone/" in name]
    return config["fingerprint"], config["encoder"], copied


def _tapped(source: str, folder: Path, config: dict) -> TappedEncoder:
    # A multilingual backbone is named only where its default adapter served.
    backbone = Backbone(source, "eng" if "backbone" in config else None)
    encoder = TappedEncoder(backbone, **config["encoder"])
    check_same_states(encoder, folder, config)
    return encoder


def _fingerprint(encoder: TappedEncoder) -> str:
    """Hash a sample of each of the backbone's own tensors, which is quick."""
    weights = encoder.model.base_model.parameters()
    return sample_fingerprint(p for p in weights if not p.requires_grad)
