"""On a GPU: GOP against `ctc_loss`, and a bf16 step of each scorer at 1B size.

    python benchmarks/gpu.py

The backbone has random weights, so nothing is downloaded.
"""

import argparse
import string
import tempfile
from pathlib import Path

import torch
import transformers
from gop_paths import against_ctc_loss
from timing import HEADER, median_seconds

from speechbrain_nocasa.audio import SAMPLE_RATE
from speechbrain_nocasa.lobes.encoder import CTCEncoder
from speechbrain_nocasa.lobes.network import CTCNetwork
from speechbrain_nocasa.lobes.scorers.gop import GOPClassifier
from speechbrain_nocasa.lobes.scorers.multi_aspect import MultiAspectNetwork
from speechbrain_nocasa.lobes.scorers.prefix import PrefixClassifier
from speechbrain_nocasa.lobes.scorers.siamese import SiameseClassifier
from speechbrain_nocasa.lobes.scorers.two_head import TwoHeadNetwork
from speechbrain_nocasa.lobes.tapped import TappedEncoder
from speechbrain_nocasa.losses import ordinal_loss
from speechbrain_nocasa.models.backbone import Backbone
from speechbrain_nocasa.storage.files import write_json

XLS_R_1B = {
    "hidden_size": 1280,
    "num_attention_heads": 16,
    "intermediate_size": 5120,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
    "conv_bias": True,
}
DECODER = {
    "dnn_layers": 2,
    "dnn_dim": 1024,
    "embedding_dim": 128,
    "hidden_dim": 256,
    "attention_dim": 256,
    "attention_channels": 10,
    "attention_kernel": 100,
    "dropout": 0.5,
}
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_lowercase]
WORD, CLASSES, PHONES = "hylle", 5, 41


def write_backbone(folder: Path, layers: int) -> None:
    write_json(folder / "vocab.json", {t: i for i, t in enumerate(TOKENS)})
    config = transformers.Wav2Vec2Config(
        **XLS_R_1B, num_hidden_layers=layers, vocab_size=len(TOKENS)
    )
    for part in (
        transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json"),
        transformers.Wav2Vec2FeatureExtractor(),
        transformers.Wav2Vec2ForCTC(config),
    ):
        part.save_pretrained(folder)


def new_scorer(kind: str, backbone: Backbone) -> CTCNetwork:
    layers = backbone.config.num_hidden_layers
    if kind == "multi_level":
        taps = [layers // 2, layers]
        tapped = TappedEncoder(backbone, taps, layers // 2, 16, None, True)
        return MultiAspectNetwork(tapped)
    if kind == "two_head":
        tapped = TappedEncoder(backbone, [layers // 2, layers])
        strict = {"inputs": tapped.layer_width, "outputs": PHONES, "width": 256}
        return TwoHeadNetwork(tapped, strict)
    encoder = CTCEncoder(backbone, gradient_checkpointing=True)
    if kind == "prefix":
        return PrefixClassifier(encoder, CLASSES, [WORD], layers)
    if kind == "e2e_r":
        return SiameseClassifier(encoder, CLASSES, DECODER)
    return GOPClassifier(encoder, CLASSES)


def step_seconds(
    scorer: CTCNetwork, device: str, size: int, length: int
) -> float:
    optimizer = torch.optim.Adam(scorer.to(device).parameters(), fused=True)
    clips = [*torch.randn(size, length * SAMPLE_RATE)]
    tokens = scorer.encoder.backbone.vocabulary.encode(WORD)
    prompts = [torch.tensor(tokens, device=device)] * size
    ranks = torch.arange(size, device=device) % CLASSES

    def step() -> None:
        with torch.autocast(device, torch.bfloat16):
            frozen = scorer.encoder.frozen_part(clips)
            if isinstance(scorer, MultiAspectNetwork):
                _, [rated] = scorer(frozen, [[tokens]] * size, [*range(size)])
                loss = rated.sentence.square().mean()
            else:
                logits = scorer(frozen, prompts).logits.float()
                loss = ordinal_loss(logits.log_softmax(1), ranks)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        assert loss.isfinite()  # It also waits for the GPU.

    step()
    return median_seconds(step, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries the steps")
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=6)
    args = parser.parse_args()
    if on_gpu := args.device == "cuda":
        if not torch.cuda.is_available():
            raise SystemExit("error: there is no CUDA GPU")
        print(f"{torch.cuda.get_device_name()}\n\n{HEADER}")
        against_ctc_loss("cuda", ["torch", "triton"])
    print("\n| Scorer | Parameters | Step (s) | Peak memory (GB) |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_backbone(Path(folder), args.layers)
        for kind in "gop_ctc", "prefix", "e2e_r", "multi_level", "two_head":
            scorer = new_scorer(kind, Backbone(folder))
            if on_gpu:
                torch.cuda.reset_peak_memory_stats()
            took = step_seconds(
                scorer, args.device, args.batch_size, args.seconds
            )
            size = sum(p.numel() for p in scorer.parameters()) / 1e6
            peak = f"{torch.cuda.max_memory_allocated() / 1e9:.1f}" * on_gpu
            print(
                f"| {kind} | {size:.0f} M | {took:.2f} | {peak} |", flush=True
            )


if __name__ == "__main__":
    main()
