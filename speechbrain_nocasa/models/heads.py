"""head.safetensors, which has every weight outside the backbone."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..lobes.scorers.adapted import LevelHead

HEAD, LEVEL_HEAD = "head.safetensors", "levels.safetensors"


def save_head(network: nn.Module, folder: Path) -> None:
    """Write a network's own weights, and its adapters."""
    # `save_file` would make it readable by its owner alone.
    (folder / HEAD).write_bytes(save(_head_weights(network)))


def load_head(network: nn.Module, folder: Path) -> None:
    """Give a network the weights that `save_head` wrote."""
    weights = load_file(folder / HEAD)
    if _shapes(weights) != _shapes(_head_weights(network)):
        raise ValueError(f"{HEAD} does not fit model.json")
    network.load_state_dict(weights, strict=False)


def load_level_head(folder: Path, classes: int) -> LevelHead:
    """Read the head that gives an adapted model's level."""
    head = LevelHead.holding(load_file(folder / LEVEL_HEAD))
    if len(head.centres) != classes:
        raise ValueError(f"{LEVEL_HEAD} does not fit model.json")
    return head


def own_backbone(folder: Path) -> Path:
    """Return where a model folder keeps its backbone."""
    # Absolute, or if it were missing it would be looked up as a hub name.
    return folder.absolute() / "backbone"


def _head_weights(network: nn.Module) -> dict[str, Tensor]:
    return {
        name: weights
        for name, weights in network.state_dict().items()
        if not name.startswith("encoder.") or ".adapter_" in name
    }


def _shapes(weights: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in weights.items()}
