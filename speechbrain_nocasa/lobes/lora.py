"""Low-rank adapters: adding SpeechBrain's, and merging them for export.

SpeechBrain is slow to import, so that waits for a model that has adapters.
"""

import torch
from torch import nn


def add_lora(layers: nn.Module, rank: int, alpha: float) -> None:
    """Put an adapter of scale `alpha / rank` beside each linear layer."""
    from speechbrain.nnet.adapters import LoRA

    for name, module in list(layers.named_modules()):
        if isinstance(module, nn.Linear):
            layers.set_submodule(name, LoRA(module, rank, alpha))


@torch.no_grad()
def merge_lora(model: nn.Module) -> None:
    """Fold every adapter into its layer, which leaves a plain model.

    Example
    -------
    >>> model = nn.Sequential(nn.Linear(2, 2))
    >>> add_lora(model, rank=1, alpha=2)
    >>> merge_lora(model)
    >>> list(model.state_dict())
    ['0.weight', '0.bias']
    """
    for name, module in list(model.named_modules()):
        if hasattr(module, "adapter_up_proj"):
            up, down = module.adapter_up_proj, module.adapter_down_proj
            layer = module.pretrained_module
            layer.weight += module.scaling * up.weight @ down.weight
            model.set_submodule(name, layer)
