"""A joint CTC-attention recogniser of letters or phones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from speechbrain.decoders.scorer import CTCScorer, ScorerBuilder
from speechbrain.decoders.seq2seq import S2SRNNBeamSearcher
from speechbrain.lobes.models.VanillaNN import VanillaNN
from speechbrain.nnet.linear import Linear
from speechbrain.nnet.RNN import AttentionalRNNDecoder
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..text.alphabet import BLANK, END, START
from .encoder import CTCEncoder, Encoded
from .network import CTCNetwork
from .padding import lengths_of

_IGNORED = -100
_CROSS_ENTROPY = nn.CrossEntropyLoss(reduction="none")


class AttentionDecoder(nn.Module):
    """LeakyReLU layers over the frames, and a GRU with location attention.

    Arguments
    ---------
    encoder : CTCEncoder
        Gives the size of a frame and of the vocabulary. It is not kept.
    dnn_layers, dnn_dim : int
        The depth and width of the layers over the frames.
    embedding_dim, hidden_dim : int
        The widths of a token's embedding, and of the GRU.
    attention_dim, attention_channels, attention_kernel : int
        The attention's width, and its convolution's channels and reach.
    dropout : float
        On the GRU's input.
    """

    def __init__(
        self,
        encoder: CTCEncoder,
        dnn_layers: int,
        dnn_dim: int,
        embedding_dim: int,
        hidden_dim: int,
        attention_dim: int,
        attention_channels: int,
        attention_kernel: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.tokens = encoder.model.lm_head.out_features
        self.width = hidden_dim
        self.dnn = VanillaNN(
            [None, None, encoder.width], nn.LeakyReLU, dnn_layers, dnn_dim
        )
        self.embedding = nn.Embedding(self.tokens, embedding_dim)
        self.rnn = AttentionalRNNDecoder(
            "gru",
            "location",
            hidden_dim,
            attention_dim,
            num_layers=1,
            enc_dim=dnn_dim if dnn_layers else encoder.width,
            input_size=embedding_dim,
            channels=attention_channels,
            kernel_size=attention_kernel,
            dropout=dropout,
        )

    def forward(self, encoded: Encoded, tokens: Tensor) -> Tensor:
        """Return [B, S, width]: at each token, the state that predicts it."""
        previous = F.pad(tokens[:, :-1], (1, 0), value=START)
        return self.rnn(self.embedding(previous), *self.memory(encoded))[0]

    def memory(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """Return the frames that are attended to, and relative lengths."""
        frames = self.dnn(encoded.states)
        return frames, encoded.lengths / frames.shape[1]


class Recognized(NamedTuple):
    """What the recogniser makes of a batch, given its transcripts.

    Attributes
    ----------
    encoded : Encoded
        To decode from.
    ctc_loss, attention_loss : torch.Tensor
        [B] each, per token.
    """

    encoded: Encoded
    ctc_loss: Tensor
    attention_loss: Tensor


class Recognizer(CTCNetwork):
    """A CTC head and an attentional decoder over one encoder.

    The CTC head reads the backbone directly, not the decoder's LeakyReLU
    layers, so that the two remain a plain CTC model.

    Arguments
    ---------
    encoder : CTCEncoder
        Over a backbone with the tokens of an `Alphabet`.
    **sizes
        As for `AttentionDecoder`.
    """

    kind = "recognizer"

    def __init__(self, encoder: CTCEncoder, **sizes: float) -> None:
        super().__init__(encoder, **sizes)
        self.decoder = AttentionDecoder(encoder, **self.options)
        self.output = Linear(self.decoder.tokens, input_size=self.decoder.width)

    def forward(
        self,
        frozen: Sequence[Tensor],
        transcripts: Sequence[Tensor],
        cost: Callable[[Tensor, Tensor], Tensor] = _CROSS_ENTROPY,
    ) -> Recognized:
        """Return the losses of the tokens, given `encoder.frozen_part`."""
        encoded = self.encoder(frozen)
        ended = [F.pad(tokens, (0, 1), value=END) for tokens in transcripts]
        targets = pad_sequence(ended, batch_first=True, padding_value=_IGNORED)
        logits = self.output(self.decoder(encoded, targets.clamp(min=0)))
        is_token = targets != _IGNORED
        costs = cost(logits[is_token].float(), targets[is_token])
        losses = costs.new_zeros(targets.shape).masked_scatter(is_token, costs)
        return Recognized(
            encoded,
            self.ctc_loss(encoded, transcripts),
            losses.sum(1) / lengths_of(ended),
        )

    @torch.no_grad()
    def search(
        self, encoded: Encoded, beam_size: int, ctc_weight: float
    ) -> list[list[int]]:
        """Return each clip's tokens, by joint CTC-attention beam search."""
        ctc = CTCScorer(lambda _: encoded.log_probs, BLANK, END)
        searcher = S2SRNNBeamSearcher(
            self.decoder.embedding,
            self.decoder.rnn,
            self.output,
            bos_index=START,
            eos_index=END,
            min_decode_ratio=0.0,
            max_decode_ratio=1.0,
            beam_size=beam_size,
            using_eos_threshold=False,
            scorer=ScorerBuilder({"ctc": ctc_weight}, [ctc]),
        )
        with torch.autocast(encoded.states.device.type, enabled=False):
            exact = encoded._replace(states=encoded.states.float())
            return searcher(*self.decoder.memory(exact))[0]


def best_paths(encoded: Encoded, blank: int) -> list[list[int]]:
    """Return each clip's tokens, by the CTC head's likeliest path alone."""
    paths = (
        frames[:length].argmax(1).unique_consecutive()
        for frames, length in zip(
            encoded.log_probs, encoded.lengths, strict=True
        )
    )
    return [path[path != blank].tolist() for path in paths]
