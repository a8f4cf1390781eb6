"""A pretrained CTC model whose output for a clip ignores the rest of the batch.

It runs in two steps, so that what the frozen lower part gives can be cached:

    encoder(encoder.frozen_part(clips))
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..errors import InputError
from .augment import BlockMasking
from .fixed_norm import fix_batch_norms
from .padding import lengths_of, map_padded
from .precision import without_tf32
from .sources import PretrainedCTC

# Architectures whose Transformer layers can be run one by one on a padded
# batch. Others, such as the Conformer and SEW, leak padding through inner
# convolutions, so they are run whole, a clip at a time.
_LAYERED = (
    "data2vec-audio",
    "hubert",
    "unispeech",
    "unispeech-sat",
    "wav2vec2",
    "wavlm",
)
_PADDING_WASTE = 0.15


class Encoded(NamedTuple):
    """A padded batch of frames.

    Attributes
    ----------
    log_probs : torch.Tensor
        [B, T, V] CTC emissions, in float32.
    states : torch.Tensor
        [B, T, D] what the CTC head reads, zero on padding.
    lengths : torch.Tensor
        [B] whole numbers of frames.
    strict_log_probs : torch.Tensor or None
        [B, T, V] from a second head, which makes no allowance for an accent.
    stress : torch.Tensor or None
        [B, T] the log odds that a vowel there bears its word's main stress.
    """

    log_probs: Tensor
    states: Tensor
    lengths: Tensor
    strict_log_probs: Tensor | None = None
    stress: Tensor | None = None

    @property
    def strictest(self) -> Tensor:
        """The emissions that best tell what was really said."""
        strict = self.strict_log_probs
        return self.log_probs if strict is None else strict

    @property
    def by_frame(self) -> dict[str, Tensor]:
        """The parts that are [B, T, ...], by name."""
        parts = self._asdict().items()
        return {n: p for n, p in parts if p is not None and n != "lengths"}

    def clip(self, row: int, frames: Any) -> "Encoded":
        """Return some frames of one clip, as a batch of one."""
        parts = {n: p[row, frames][None] for n, p in self.by_frame.items()}
        count = parts["states"].shape[1]
        return Encoded(lengths=self.lengths.new_tensor([count]), **parts)


class CTCEncoder(nn.Module):
    """Turns waveforms into CTC emissions. Its convolutions are never trained.

    Arguments
    ---------
    backbone : PretrainedCTC
        The pretrained model.
    freeze : bool
        Train nothing, not even the CTC head.
    frozen_layers : int or float
        How many Transformer layers, from the bottom, are not trained. Between
        0 and 1, this and `keep_layers` are shares of the backbone's layers.
    keep_layers : int, float or None
        Drop the layers above this many, and start a new CTC head, which
        `imitate_full_model` then sets.
    masking : BlockMasking or None
        Applied below the lowest layer that is trained.
    gradient_checkpointing : bool
        Recompute each layer in the backward pass, to save memory.
    """

    def __init__(
        self,
        backbone: PretrainedCTC,
        freeze: bool = False,
        frozen_layers: float = 0,
        keep_layers: float | None = None,
        masking: BlockMasking | None = None,
        gradient_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        config = backbone.config
        self.backbone: Any = backbone  # Exports also save through it.
        self.layered = config.model_type in _LAYERED and not getattr(
            config, "add_adapter", False
        )
        if not self.layered and (frozen_layers or keep_layers):
            raise InputError(
                f"{backbone.source} cannot be split into layers: set "
                "frozen_layers to 0 and keep_layers to null"
            )
        total = config.num_hidden_layers
        frozen_layers = _layer_count(frozen_layers, total)
        self.depth = _layer_count(keep_layers or total, total)
        if not (0 <= frozen_layers <= self.depth and 1 <= self.depth <= total):
            raise InputError(
                f"{backbone.source} has {total} layers: cannot keep "
                f"{self.depth} and freeze {frozen_layers} of them"
            )
        self.has_new_head = backbone.has_new_head or self.depth < total

        self.model = backbone.load_model()
        fix_batch_norms(self._base)
        self.frozen_layers = self.depth if freeze else frozen_layers
        self.masking = masking
        if self.depth < total:
            del self._base.encoder.layers[self.depth :]
            self.model.config.num_hidden_layers = self.depth
        if self.has_new_head:
            for weights in self.model.lm_head.parameters():
                nn.init.zeros_(weights)
        if gradient_checkpointing:
            self.model.activation_checkpointing_enable()
        if not self.layered:
            self._base.encoder.register_forward_pre_hook(self._mask_argument)
        self._freeze(freeze)
        self.train()

    @property
    def width(self) -> int:
        """The size of a frame's hidden state."""
        return self.model.lm_head.in_features

    @property
    def frozen_outputs(self) -> list[int]:
        """The layers whose outputs `frozen_part` gives."""
        return [self.frozen_layers]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """Return the trained parameters that do not start at random."""
        pretrained = self._base if self.has_new_head else self.model
        return [p for p in pretrained.parameters() if p.requires_grad]

    def train(self, mode: bool = True) -> Self:
        """Switch mode, but leave what is frozen in evaluation mode."""
        super().train(mode)
        for module in self._frozen_modules:
            module.eval()
        return self

    def scaled(self, clip: Tensor) -> Tensor:
        """Return a waveform with the mean and variance that the model wants."""
        if not self.backbone.normalizes:
            return clip
        centred = clip - clip.mean()
        return centred * (centred.square().mean() + 1e-7).rsqrt()

    @torch.no_grad()
    def frozen_part(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """Run waveforms through all that is not trained, always in float32."""
        device = self.model.lm_head.weight.device
        with torch.autocast(device.type, enabled=False):
            states = [self._prepare(clip.to(device)) for clip in clips]
            if self.layered:
                # Group norm pools over time, so it must not see padding.
                convolve = self._base.feature_extractor
                states = [convolve(clip[None])[0].T for clip in states]
            if self.frozen_layers:
                states = self._frozen_layers(states)
        return states

    def forward(
        self, frozen: Sequence[Tensor], prefixes: Sequence[Tensor] = ()
    ) -> Encoded:
        """Run the output of `frozen_part` through the rest of the model.

        `prefixes` go to the top layers, one each: see `lobes.prefix`.
        """
        if self.frozen_layers < self.depth:
            frozen = self._run(frozen, self.frozen_layers, self.depth, prefixes)
        lengths = lengths_of(frozen)
        states = pad_sequence(list(frozen), batch_first=True)
        exactly = without_tf32() if self.training else nullcontext()
        with exactly, torch.autocast(states.device.type, enabled=False):
            logits = self.model.lm_head(self.model.dropout(states.float()))
        return Encoded(logits.log_softmax(-1), states, lengths)

    @property
    def _base(self) -> Any:
        return self.model.base_model

    def _freeze(self, everything: bool) -> None:
        base = self._base
        self.model.freeze_feature_encoder()
        if hasattr(base, "masked_spec_embed"):
            base.masked_spec_embed.requires_grad_(False)
        frozen = [base.feature_extractor]
        if self.frozen_layers == self.depth:
            frozen = [self.model if everything else base]
        elif self.frozen_layers:
            frozen += [base.feature_projection, base.encoder.pos_conv_embed]
            frozen += [
                base.encoder.dropout,
                *base.encoder.layers[: self.frozen_layers],
            ]
            if not self._normalizes_last:
                frozen.append(base.encoder.layer_norm)
        if self.model.config.model_type == "wav2vec2-conformer":
            # It is never used, which breaks DDP if it is trainable.
            frozen.append(base.encoder.pos_conv_embed)
        for module in frozen:
            module.requires_grad_(False)
        self._frozen_modules = frozen

    @property
    def _normalizes_last(self) -> bool:
        return type(self._base.encoder).__name__.endswith("StableLayerNorm")

    def _prepare(self, clip: Tensor) -> Tensor:
        clip = self.scaled(clip)
        # Speeding up can take a clip below what the convolutions accept.
        return F.pad(clip, (0, max(0, self.backbone.min_samples - len(clip))))

    def _frozen_layers(self, features: Sequence[Tensor]) -> list[Tensor]:
        return self._run(features, 0, self.frozen_layers)

    def _run(
        self,
        inputs: Sequence[Tensor],
        start: int,
        stop: int,
        prefixes: Sequence[Tensor] = (),
    ) -> list[Tensor]:
        """Run each clip from layer `start` up to layer `stop`."""
        if not self.layered:
            return [
                self._base(clip[None]).last_hidden_state[0] for clip in inputs
            ]
        if start == 0:
            # Zeros look like the end of the clip only to a single convolution.
            config = self.model.config
            leaks = config.model_type == "data2vec-audio" or getattr(
                config, "conv_pos_batch_norm", False
            )
            inputs = map_padded(
                self._embed, inputs, 0 if leaks else _PADDING_WASTE
            )
        layers = partial(self._layers, start, stop)
        return map_padded(layers, inputs, _PADDING_WASTE, prefixes)

    def _embed(self, features: Tensor, valid: Tensor) -> Tensor:
        encoder = self._base.encoder
        states = self._base.feature_projection(features)
        if isinstance(states, tuple):
            states = states[0]
        states = self._mask(states).masked_fill(~valid[..., None], 0.0)
        states = states + encoder.pos_conv_embed(states)
        if not self._normalizes_last:
            states = encoder.layer_norm(states)
        return encoder.dropout(states)

    def _layers(
        self,
        start: int,
        stop: int,
        states: Tensor,
        valid: Tensor,
        *prefixes: Tensor,
    ) -> Tensor:
        from transformers.masking_utils import create_bidirectional_mask

        encoder, config = self._base.encoder, self.model.config
        if start and start == self.frozen_layers and self.masking:
            states = self.masking(states)
        if config.model_type == "wavlm":
            size, frames = valid.shape
            bias = encoder.layers[0].attention.compute_bias(frames, frames)
            bias = bias.repeat(size, 1, 1)
            for layer in encoder.layers[start:stop]:
                states, _ = layer(
                    states, attention_mask=valid, position_bias=bias
                )
        else:
            mask = create_bidirectional_mask(config, states, valid)
            by_layer = dict(enumerate(prefixes, stop - len(prefixes)))
            for index in range(start, stop):
                states = encoder.layers[index](
                    states, attention_mask=mask, prefix=by_layer.get(index)
                )
        if stop == self.depth and self._normalizes_last:
            states = encoder.layer_norm(states)
        return states

    def _mask(self, states: Tensor) -> Tensor:
        """Mask the Transformer's input as pretraining did, if it is trained."""
        if self.masking is None or self.frozen_layers:
            return states
        return self.masking(
            states, getattr(self._base, "masked_spec_embed", 0.0)
        )

    def _mask_argument(self, _: nn.Module, arguments: tuple) -> tuple:
        return self._mask(arguments[0]), *arguments[1:]


def _layer_count(amount: float, total: int) -> int:
    return round(amount * total if 0 < amount < 1 else amount)
