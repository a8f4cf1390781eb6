"""What a recogniser's run writes about its dev and test clips."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..corpus import Clip
from ..corpus.fluent_speech import FluentClip
from ..corpus.tables import write_table
from ..metrics import describe_metrics, error_rates_with_intervals
from ..storage.files import write_json
from ..text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# What `write_transcripts` may write.
TRANSCRIPT_FILES = (
    "metrics.json",
    "transcripts_dev.csv",
    "transcripts_test.csv",
)


def write_transcripts(
    splits: Mapping[str, Sequence[Clip]],
    heard: Mapping[str, Mapping[str, list[str]]],
    vocabulary: Vocabulary,
    folder: Path,
) -> dict:
    """Write transcripts and error rates, and return the error rates.

    `heard` has each usable clip's units by id, under each error rate's name.
    """
    metrics = {}
    between = " " if vocabulary.word_boundary is None else ""
    for split in "dev", "test":
        table = folder / f"transcripts_{split}.csv"
        table.unlink(missing_ok=True)
        clips = [clip for clip in splits[split] if clip.status == "ok"]
        if not clips:
            continue
        write_table(
            table,
            [
                {
                    "id": clip.id,
                    "speaker": clip.speaker,
                    "text": clip.text,
                    "heard": between.join(heard["LER"][clip.id]),
                }
                for clip in clips
            ],
        )
        metrics[split] = error_rates_with_intervals(
            [vocabulary.decode(vocabulary.encode(c.text)) for c in clips],
            {n: [by_id[c.id] for c in clips] for n, by_id in heard.items()},
            [clip.speaker for clip in clips],
        )
        metrics[split]["unusable_clips"] = len(splits[split]) - len(clips)
        logger.info(f"{split}: {describe_metrics(metrics[split])}")
    write_json(folder / "metrics.json", metrics)
    return metrics


def write_phone_errors(
    transcripts: Sequence[tuple[FluentClip, list[int], list[int]]], folder: Path
) -> dict:
    """Write and return each dev language's PER, given phones said and heard."""
    metrics = {}
    for language in dict.fromkeys(clip.language for clip, _, _ in transcripts):
        own = (row for row in transcripts if row[0].language == language)
        clips, said, heard = zip(*own, strict=True)
        speakers = [clip.speaker for clip in clips]
        report = error_rates_with_intervals(said, {"PER": heard}, speakers)
        metrics[f"dev, {language}"] = report
        logger.info(f"dev, {language}: {describe_metrics(report)}")
    write_json(folder / "metrics.json", metrics)
    return metrics
