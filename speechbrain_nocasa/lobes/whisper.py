"""Whisper, at a cost that follows the length of the clip."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..audio import SAMPLE_RATE
from ..errors import InputError
from .augment import BlockMasking
from .cancelling import stop_if_cancelled
from .lora import add_lora
from .sources import PretrainedWhisper
from .thin_padding import accept_frame_weights, thin_padding
from .whisper_search import greedy_search

WINDOW_SECONDS = 30
# Short windows come in few sizes, so that clips can share a batch unmasked.
_WINDOW_STEP = 2
# Several times the fastest speech, even at a few tokens a letter.
_TOKENS_PER_SECOND = 50
_IGNORED = -100
_POOLED_LAYERS = 4
_SAMPLES_PER_STATE = 320
# What thinned padding is copied from must lie clear of the clip.
_CLEARANCE = SAMPLE_RATE // 4


class Whisper(nn.Module):
    """Trains on, and transcribes, clips of up to 30 s.

    A clip's window depends on its own length alone, so its output does too.

    Arguments
    ---------
    source : PretrainedWhisper
        The pretrained model.
    lora_rank : int
        Train only adapters of this rank. 0 trains every weight.
    lora_alpha : float
        The adapters' scale, times their rank.
    masking : BlockMasking or None
        Applied to the spectrogram in training.
    gradient_checkpointing : bool
        Recompute each layer in the backward pass, to save memory.
    """

    def __init__(
        self,
        source: PretrainedWhisper,
        lora_rank: int = 0,
        lora_alpha: float = 1.0,
        masking: BlockMasking | None = None,
        gradient_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        if lora_rank < 0:
            raise InputError("lora_rank must be 0 or more")
        self.source: Any = source  # Brains and exports ask more of it.
        self.model = source.load_model()
        self.masking = masking or nn.Identity()
        base = self.model.model
        base.encoder.embed_positions.requires_grad_(False)
        accept_frame_weights(base.decoder)
        if lora_rank:
            self.model.requires_grad_(False)
            for half in base.encoder, base.decoder:
                add_lora(half.layers, lora_rank, lora_alpha)
        if gradient_checkpointing:
            self.model.activation_checkpointing_enable()
        self.train()

    @property
    def short_windows_up_to(self) -> int | None:
        """The longest short window that it was tuned on, in seconds.

        With None, every clip is padded to 30 s, as stock Whisper needs. Outside
        training that padding is thinned.
        """
        return getattr(self.model.config, "short_windows_up_to", None)

    def use_short_windows(self, seconds: int | None) -> None:
        """Set `short_windows_up_to` for tuning. It is saved with the model."""
        self.model.config.short_windows_up_to = seconds

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """Return the parameters that are trained, in each half."""
        return {
            name: [p for p in half.parameters() if p.requires_grad]
            for name, half in self.model.model.named_children()
        }

    def forward(
        self,
        clips: Sequence[np.ndarray],
        transcripts: Sequence[list[int]],
        cost: Callable[[Tensor, Tensor], Tensor] = F.cross_entropy,
    ) -> Tensor:
        """Return the mean `cost` per token of the clips' transcripts."""
        start, end = self.source.start, self.source.end
        outputs, targets = [], []
        for group, states, _ in self._encode(clips, may_thin=False):
            texts = [transcripts[index] for index in group]
            inputs = self._pad([start + tokens for tokens in texts], end)
            labels = self._pad([[*tokens, end] for tokens in texts], _IGNORED)
            decoded = self.model.model.decoder(
                inputs, encoder_hidden_states=states, use_cache=False
            )
            states = decoded.last_hidden_state[:, len(start) - 1 :]
            outputs.append(states[labels != _IGNORED])
            targets.append(labels[labels != _IGNORED])
        logits = self.model.proj_out(torch.cat(outputs))
        return cost(logits.float(), torch.cat(targets)).mean()

    @torch.no_grad()
    def transcribe(self, clips: Sequence[np.ndarray]) -> list[str | None]:
        """Decode greedily. A loop, or the token cap, gives None."""
        heard = {
            index: (row, weights)
            for group, states, weights in self._encode(clips)
            for index, row in zip(group, states, strict=True)
        }
        # All windows share one search, whose steps cost as much for few rows.
        in_order = [heard[index] for index in range(len(clips))]
        caps = [*map(self._token_cap, clips)]
        texts: list[str | None] = [None] * len(clips)
        for row, tokens in greedy_search(
            self.model, self.source, in_order, caps
        ):
            texts[row] = self.source.decode(tokens)
        return texts

    @torch.no_grad()
    def pool_states(self, clip: np.ndarray) -> np.ndarray:
        """Return the mean and spread of a clip's states, in a few layers."""
        depth = self.model.config.encoder_layers
        frames = max(len(clip) // _SAMPLES_PER_STATE, 1)
        step = math.ceil(depth / _POOLED_LAYERS)
        moments = [
            torch.std_mean(states[0, :frames], 0, correction=0)
            for number, (states, _) in enumerate(
                self._layers([clip], self._window(clip, may_thin=True)), 1
            )
            if (depth - number) % step == 0
        ]
        return torch.cat([m for pair in moments for m in pair]).cpu().numpy()

    def _encode(
        self, clips: Sequence[np.ndarray], may_thin: bool = True
    ) -> Iterator[tuple[list[int], Tensor, Tensor | None]]:
        """Give each window's clips: their indices, states and frame weights."""
        groups: dict[int, list[int]] = {}
        for index, clip in enumerate(clips):
            groups.setdefault(self._window(clip, may_thin), []).append(index)
        for seconds, group in groups.items():
            layers = self._layers([clips[index] for index in group], seconds)
            [(states, weights)] = deque(layers, maxlen=1)
            yield group, self.model.model.encoder.layer_norm(states), weights

    def _window(self, clip: np.ndarray, may_thin: bool) -> int:
        if self.short_windows_up_to is not None:
            return window_for(len(clip))
        return (
            window_for(len(clip) + _CLEARANCE) if may_thin else WINDOW_SECONDS
        )

    def _layers(
        self, clips: Sequence[np.ndarray], seconds: int
    ) -> Iterator[tuple[Tensor, Tensor | None]]:
        """Give each encoder layer's output, and the weights of its frames."""
        # The encoder's own forward refuses anything but 30 s.
        encoder = self.model.model.encoder
        mels = torch.cat([self._mels(clip, seconds) for clip in clips])
        masked = self.masking(mels.to(self.model.device).mT).mT
        states = F.gelu(encoder.conv2(F.gelu(encoder.conv1(masked)))).mT
        places, weights = encoder.embed_positions.weight, None
        if self.short_windows_up_to is None and seconds < WINDOW_SECONDS:
            states, kept, weights = thin_padding(states, len(places))
            places = places[kept]
        states = states + places[: states.shape[1]]
        for layer in encoder.layers:
            stop_if_cancelled()
            states = layer(states, weights)
            yield states, weights

    def _mels(self, clip: np.ndarray, seconds: int) -> Tensor:
        if len(clip) > seconds * SAMPLE_RATE:
            raise ValueError("Whisper takes at most 30 s at a time")
        with torch.autocast("cpu", enabled=False):
            return self.source.extractor(
                clip,
                sampling_rate=SAMPLE_RATE,
                max_length=seconds * SAMPLE_RATE,
                return_tensors="pt",
            ).input_features

    def _token_cap(self, clip: np.ndarray) -> int:
        seconds = math.ceil(len(clip) / SAMPLE_RATE)
        return min(_TOKENS_PER_SECOND * seconds, self.source.token_limit)

    def _pad(self, rows: Sequence[list[int]], value: int) -> Tensor:
        tensors = [torch.tensor(row, device=self.model.device) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value)


def window_for(samples: int) -> int:
    """Return the seconds in a clip's short window.

    Example
    -------
    >>> window_for(3 * 16000), window_for(40 * 16000)
    (4, 30)
    """
    steps = samples // (_WINDOW_STEP * SAMPLE_RATE) + 1
    return min(steps * _WINDOW_STEP, WINDOW_SECONDS)
