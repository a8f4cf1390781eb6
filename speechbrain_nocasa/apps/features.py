"""`nocasa features`: a corpus's GOP features, as NumPy's or Kaldi's files."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..audio import SAMPLE_RATE, Recording, load_audio
from ..corpus import Clip, clip_fields
from ..corpus.kaldi import read_data_directory
from ..corpus.tables import read_table, refuse
from ..errors import InputError, import_extra
from ..inference.features import FeatureExtractor
from ..storage.files import replacing
from ..text.prompts import split_pronunciations
from .outputs import check_output, check_suffix

_LISTED = 20
Writer = Callable[[str, np.ndarray], None]


class _Utterance(NamedTuple):
    clip: Clip
    span: tuple[float, float] | None = None
    phones: str = ""


def export_features(
    data: Path,
    out: Path,
    open_extractor: Callable[[], FeatureExtractor],
    overwrite: bool = False,
) -> int:
    """Write a matrix for each id, and its units; return how many failed.

    Arguments
    ---------
    data : pathlib.Path
        A table, or a Kaldi data directory.
    out : pathlib.Path
        A .npz or a .ark file. Beside it go .units, .columns, and a .scp for
        an ark.
    open_extractor : callable
        Loads the model, once nothing else can be refused.
    overwrite : bool
        Whether to replace those files.
    """
    check_suffix(out, "--out", ".npz", ".ark")
    is_kaldi = out.suffix.lower() == ".ark"
    targets = [out, out.with_suffix(".scp")] if is_kaldi else [out]
    targets += [Path(f"{out}.units"), Path(f"{out}.columns")]
    for target in targets:
        check_output(target, overwrite, data, data / "wav.scp")
    if is_kaldi:
        import_extra("kaldi_native_io", "kaldi")
    utterances = _read(data)
    _check_ids([u.clip for u in utterances], is_kaldi)
    extractor, failures, lines = open_extractor(), [], []
    decode = lru_cache(1)(load_audio)  # Segments share their recording.

    with ExitStack() as stack:
        draft, *index, units, columns = (
            stack.enter_context(replacing(target)) for target in targets
        )
        with _ark(draft, index[0], out) if index else _npz(draft) as write:
            for clip, span, phones in tqdm(utterances, "Extracting"):
                try:
                    features = extractor.extract(
                        _cut(decode(clip.audio), span),
                        clip.text,
                        split_pronunciations(phones),
                    )
                except InputError as error:
                    failures.append(f"  {clip.place}: {error}")
                    continue
                write(clip.id, features.gop)
                lines.append(f"{clip.id}\t{' '.join(features.units)}\n")
        if not lines:
            listed = "\n".join(failures[:_LISTED])
            raise InputError(f"no recording could be used:\n{listed}")
        units.write_text("".join(lines), encoding="utf-8")
        columns.write_text(
            "\n".join(extractor.columns) + "\n", encoding="utf-8"
        )
    print(f"{len(lines)} of {len(utterances)} recordings have features")
    for failure in failures:
        print(failure)
    print(f"Wrote {', '.join(map(str, targets))}", file=sys.stderr)
    return len(failures)


def _read(data: Path) -> list[_Utterance]:
    if data.is_dir():
        return [_Utterance(*found) for found in read_data_directory(data)]
    return [
        _Utterance(
            Clip(**clip_fields(row, data), text=row.cells["text"], score=""),
            phones=row.cells["phones"],
        )
        for row in read_table(data, ["audio", "text"], ["id", "phones"])
    ]


def _check_ids(clips: Sequence[Clip], is_kaldi: bool) -> None:
    problems = []
    places: dict[str, str] = {}
    for clip in clips:
        first = places.setdefault(clip.id, clip.place)
        if clip.id and first != clip.place:
            problems.append(f"{clip.place}: duplicate id, also in {first}")
        elif not clip.id.isprintable() or (is_kaldi and " " in clip.id):
            problems.append(
                f"{clip.place}: {clip.id!r} cannot be a key: give an id column "
                "with no spaces"
            )
    refuse(problems)


def _cut(samples: np.ndarray, span: tuple[float, float] | None) -> Recording:
    """As in Kaldi, an end of -1 is the recording's."""
    start, end = span or (0, -1)
    last = len(samples) / SAMPLE_RATE
    end = last if end == -1 else min(end, last)
    if not 0 <= start < end:
        raise InputError("the segment is not within its recording")
    own = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    return own, SAMPLE_RATE


@contextmanager
def _npz(draft: Path) -> Iterator[Writer]:
    """One matrix at a time, which `numpy.savez` cannot do."""
    with zipfile.ZipFile(draft, "w") as archive:

        def write(name: str, matrix: np.ndarray) -> None:
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, matrix)

        yield write


@contextmanager
def _ark(draft: Path, index: Path, out: Path) -> Iterator[Writer]:
    """Kaldi reads commas and bars in a path as syntax, so it gets none."""
    kaldi = import_extra("kaldi_native_io", "kaldi")
    with tempfile.TemporaryDirectory() as folder:
        ark, scp = Path(folder, "ark"), Path(folder, "scp")
        try:
            with kaldi.FloatMatrixWriter(f"ark,scp:{ark},{scp}") as writer:
                yield writer.write
        except RuntimeError as error:
            raise InputError(f"cannot write in {folder}: {error}") from error
        shutil.move(ark, draft)
        lines = scp.read_text(encoding="utf-8")
    index.write_text(
        lines.replace(f" {ark}:", f" {out.absolute()}:"), encoding="utf-8"
    )
