"""The letters or phones of a new corpus, as the outputs of a CTC head."""

import io
from collections.abc import Sequence

import sentencepiece

from ..errors import InputError
from .spelling import split_letters, split_phones

# SpeechBrain's CTC prefix scorer works only with the blank at 0.
BLANK, UNKNOWN, START, END = range(4)
_SPACE = "▁"


class Alphabet:
    """A SentencePiece model with a piece for each letter, or for each phone.

    Arguments
    ---------
    transcripts : sequence of str
        Whose units to collect.
    units : str
        "letters", or "phones" if those are written with spaces between.

    Example
    -------
    >>> Alphabet(["Åh, åh", "å"], "letters").tokens[4:]
    ['å', 'h', '|']
    >>> Alphabet(["W IY | W"], "phones").tokens[4:]
    ['W', 'IY']
    """

    def __init__(self, transcripts: Sequence[str], units: str) -> None:
        if units not in ("letters", "phones"):
            raise InputError(f"units must be letters or phones, not {units!r}")
        self.has_letters = units == "letters"
        split = split_letters if self.has_letters else split_phones
        lines = [" ".join(split(text)) for text in transcripts]
        if not any(lines):
            raise InputError(f"the transcripts have no {units}")
        # In memory, as SpeechBrain's wrapper would reuse a stale file.
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            # Single words must still leave the model a word boundary.
            sentence_iterator=iter([*lines, " ".join([max(lines)] * 2)]),
            model_writer=model,
            model_type="char" if self.has_letters else "word",
            add_dummy_prefix=not self.has_letters,
            normalization_rule_name="identity",
            character_coverage=1.0,
            use_all_vocab=True,
            max_sentence_length=2**20,
            pad_id=BLANK,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            minloglevel=2,
        )
        self.model = model.getvalue()
        pieces = sentencepiece.SentencePieceProcessor(model_proto=self.model)
        self.tokens: list[str] = [
            pieces.id_to_piece(index).removeprefix(_SPACE) or "|"
            for index in range(len(pieces))
        ]
