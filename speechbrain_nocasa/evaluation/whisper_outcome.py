"""What Whisper's run leaves for the raters: texts that it did not learn."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..corpus.tables import write_table
from ..fluency.utterances import Utterance, subsets
from ..metrics import describe_metrics, error_rates_with_intervals
from ..storage.files import write_json
from ..text.spelling import split_letters
from .record import reading_record, write_record

logger = logging.getLogger(__name__)

_FILE = "heard.json"
# What `WhisperOutcome.write` may write.
WHISPER_FILES = _FILE, "metrics.json", "transcripts.csv"


@dataclass(frozen=True)
class WhisperOutcome:
    """A corpus, with what Whisper heard.

    Attributes
    ----------
    splits : mapping
        The train, dev and test utterances.
    texts : mapping
        By id, from a model that was not tuned on that speaker. None where it
        failed, and no entry where there was no such model.
    """

    splits: Mapping[str, Sequence[Utterance]]
    texts: Mapping[str, str | None]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read what `write` wrote."""
        run = "a finished train.py run"
        with reading_record(folder / _FILE, Utterance, run) as saved:
            return cls(saved["splits"], saved["texts"])

    def heard(self, split: str) -> list[Utterance]:
        """Return a split's utterances that Whisper has tried."""
        return [u for u in self.splits[split] if u.id in self.texts]

    def write(self, folder: Path, untouched: Mapping[str, str | None]) -> dict:
        """Write the texts and each task's WER and CER, and return those.

        `untouched` has the dev and test texts from before tuning, if any.
        """
        metrics = {}
        methods = {"": self.texts}
        if untouched:
            methods["untouched_"] = untouched
        for split in "dev", "test":
            known = [u for u in self.heard(split) if u.transcript]
            for name, members in subsets(known):
                report = _error_rates(members, methods)
                report["failed"] = sum(not self.texts[u.id] for u in members)
                metrics[f"{split}, {name}"] = report
                logger.info(f"{split}, {name}: {describe_metrics(report)}")
        write_json(folder / "metrics.json", metrics)
        rows = [
            {
                "id": u.id,
                "split": split,
                "task": u.task,
                "transcript": u.transcript,
                "heard": self.texts[u.id],
            }
            for split in self.splits
            for u in self.heard(split)
        ]
        (folder / "transcripts.csv").unlink(missing_ok=True)
        if rows:
            write_table(folder / "transcripts.csv", rows)
        write_record(folder / _FILE, self.splits, texts=self.texts)
        return metrics


def _error_rates(
    utterances: Sequence[Utterance],
    methods: Mapping[str, Mapping[str, str | None]],
) -> dict:
    report: dict = {}
    for name, split in ("WER", split_letters), ("CER", _characters):
        report |= error_rates_with_intervals(
            [split(u.transcript) for u in utterances],
            {
                prefix + name: [split(texts[u.id] or "") for u in utterances]
                for prefix, texts in methods.items()
            },
            [u.speaker for u in utterances],
        )
    return report


def _characters(text: str) -> list[str]:
    return [*" ".join(split_letters(text))]
