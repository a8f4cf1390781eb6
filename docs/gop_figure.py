"""Draws gop.png: python docs/gop_figure.py docs/gop.png"""

import sys
from pathlib import Path

import torch
from matplotlib.figure import Figure

from speechbrain_nocasa.lobes.gop import ctc_edit_scores
from speechbrain_nocasa.models.pronunciation import open_model

TAKE = (
    Path(__file__).parents[1] / "recipes/Custom/scoring/sample/audio/016.opus"
)
SAID, PROMPT = "open the small box", "open the smell box"


@torch.no_grad()
def main(path: str) -> None:
    network, intake, *_ = open_model("facebook/wav2vec2-base-960h")
    vocabulary = network.vocabulary
    samples = torch.from_numpy(intake.load(TAKE))
    log_probs, _, frames, *_ = network.encode(
        network.encoder.frozen_part([samples])
    )
    tokens = torch.tensor([vocabulary.encode(PROMPT)])
    scores = ctc_edit_scores(
        log_probs, tokens, frames, torch.tensor([len(PROMPT)]), vocabulary.blank
    )
    letters = sorted({*(SAID + PROMPT).upper()} - {" "})
    rows = [vocabulary.units[letter] for letter in letters]
    edits = torch.cat([scores.substitution[0, :, rows].T, scores.deletion])

    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(log_probs[0, :, rows].exp().T, "Greys", aspect="auto")
    left.set(title=f'Emissions of "{SAID}"', xlabel="Frame")
    left.set_yticks(range(len(letters)), letters)
    gains = edits - scores.canonical
    image = right.imshow(gains, "RdBu_r", aspect="auto", vmin=-15, vmax=15)
    right.set(title=f'Edits of "{PROMPT}"', xlabel="The prompt's letter")
    right.set_xticks(range(len(PROMPT)), PROMPT.upper())
    right.set_yticks(range(len(edits)), [*letters, "none"])
    figure.colorbar(image, label="Log-likelihood over the prompt's")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
