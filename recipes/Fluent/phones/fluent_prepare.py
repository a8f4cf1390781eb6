"""Reads LibriSpeech, Common Voice and tables of other fluent speech."""

import csv
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from speechbrain_nocasa.audio import Recording
from speechbrain_nocasa.audio.degradation import SUFFIXES
from speechbrain_nocasa.corpus import choose_speakers, write_manifest
from speechbrain_nocasa.corpus.copies import Copier
from speechbrain_nocasa.corpus.fluent_speech import (
    FluentClip,
    read_fluent_table,
)
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.results import Status
from speechbrain_nocasa.text.phonemic.reader import Orthography
from speechbrain_nocasa.text.prompts import PromptReader, split_pronunciations

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SoundOnly:
    """Screens recordings. Each transcript has been read in its own language."""

    intake: Intake
    check_prompt: Callable[[str], object] = str

    def load(self, recording: Recording) -> np.ndarray:
        return self.intake.load(recording)

    def screen(self, samples: np.ndarray, prompt: str) -> Status:
        return self.intake.screen_words(samples, [])


@dataclass(frozen=True)
class Selection:
    """Chooses a corpus's training and dev clips. README.md has the settings."""

    most_clips: int
    dev_share: float
    seed: int
    dev_languages: Sequence[str] = ()
    left_out_speakers: Sequence[int | str] = ()
    scripted_repeats: int = 1

    def __call__(self, corpus: Sequence[FluentClip]) -> list[FluentClip]:
        left_out = {*map(str, self.left_out_speakers)}
        clips = [
            c for c in corpus if c.split != "test" and c.speaker not in left_out
        ]
        count = min(len(clips), self.most_clips)
        clips = [clips[n * len(clips) // count] for n in range(count)]
        dev: set[str] = set()
        if self.dev_share and clips and all(c.split == "train" for c in clips):
            dev = choose_speakers(clips, self.dev_share, self.seed)
        clips = [
            replace(clip, split="dev")
            if clip.speaker in dev or clip.language in self.dev_languages
            else clip
            for clip in clips
        ]
        scripted = [c for c in clips if c.phones and c.split == "train"]
        return clips + [
            replace(clip, id=f"{clip.id} again {number}")
            for number in range(1, self.scripted_repeats)
            for clip in scripted
        ]


def prepare_fluent(
    corpora: Sequence[list[FluentClip]],
    save_folder: Path,
    intake: Intake,
    readers: Mapping[str, PromptReader],
    selection: Selection,
    copiers: Sequence[Copier],
) -> None:
    """Choose clips from each corpus, copy them, and write one manifest."""
    clips = []
    for corpus in filter(None, corpora):
        usable = [clip for clip in corpus if is_readable(clip, readers)]
        if count := len(corpus) - len(usable):
            logger.info(
                f"{corpus[0].place}: {count} transcripts cannot be read"
            )
        clips += selection(usable)
    copies = [
        replace(clip, id=f"{clip.id} copy {number}", audio=audio)
        for clip in tqdm(clips, "Making copies")
        for number, audio in enumerate(
            p for make in copiers for p in make(clip.audio)
        )
    ]
    if all(clip.split != "dev" for clip in clips):
        raise InputError(
            "verdicts are fitted on dev: set dev_share or dev_languages"
        )
    write_manifest(clips + copies, save_folder, SoundOnly(intake), None, 0, 0)


def read_corpora(
    librispeech: str | None = None,
    common_voice: str | None = None,
    tables: Sequence[str] = (),
    languages: Sequence[Mapping] = (),
) -> list[list[FluentClip]]:
    """Return LibriSpeech, each language of Common Voice, and each table."""
    corpora = [read_fluent_table(Path(table)) for table in tables]
    if librispeech:
        corpora.append([*read_librispeech(Path(librispeech))])
    if common_voice:
        found = [
            [*read_common_voice(Path(common_voice), Orthography(**own))]
            for own in languages
        ]
        if not any(found):
            raise InputError(
                f"Common Voice is not in {common_voice}, which needs a folder "
                "for each language, such as tr/validated.tsv and tr/clips"
            )
        corpora += found
    return corpora


def read_librispeech(root: Path) -> Iterator[FluentClip]:
    """Give the utterances of all the subsets that are unpacked in a folder."""
    transcripts = sorted(root.rglob("*.trans.txt"))
    if not transcripts:
        raise InputError(
            f"LibriSpeech is not in {root}: unpack subsets from "
            "https://www.openslr.org/12, and give that folder as --data_folder"
        )
    for path in transcripts:
        for line in path.read_text(encoding="utf-8").splitlines():
            name, _, text = line.partition(" ")
            audio = find_audio(path.with_name(f"{name}.flac"))
            speaker = name.partition("-")[0]
            yield FluentClip(
                f"{path.name}, {name}", name, audio, text, "", speaker, "train"
            )


def read_common_voice(
    root: Path, language: Orthography
) -> Iterator[FluentClip]:
    """Give a language's validated clips, if a folder of languages has it."""
    table = root / language.code / "validated.tsv"
    if not table.is_file():
        return
    with table.open(encoding="utf-8", newline="") as file:
        # Sentences have quotation marks, and are not quoted.
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        for number, row in enumerate(rows, 2):
            yield FluentClip(
                f"{language.code}/{table.name} row {number}",
                row["path"],
                find_audio(table.parent / "clips" / row["path"]),
                row["sentence"],
                "",
                f"{language.code} {row['client_id']}",
                "train",
                language=language.name,
            )


def find_audio(path: Path) -> str:
    """Return a corpus's file, which may have been converted."""
    names = (path, *map(path.with_suffix, SUFFIXES))
    return str(next(filter(Path.is_file, names), path).absolute())


def is_readable(clip: FluentClip, readers: Mapping[str, PromptReader]) -> bool:
    if clip.language not in readers:
        raise InputError(
            f"{clip.place}: the YAML has no language {clip.language}"
        )
    try:
        readers[clip.language].read(
            clip.text, split_pronunciations(clip.phones)
        )
    except InputError:  # Digits, or a foreign name.
        return False
    return True
