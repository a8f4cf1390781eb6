"""A batch replaces only the files that it wrote, and nobody has changed."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ...storage.files import replacing
from ...storage.fingerprints import file_fingerprint
from ..outputs import refuse_to_replace
from .progress import Progress

_OTHER_SOURCE = "has the results of another table, model or strictness"
# Where the first release kept its one record, and how its reports began.
_FIRST_RECORD = "output"
_FIRST_REPORT = b"style-src 'unsafe-inline'; media-src data:\">"


class Guard:
    """Notes in the progress file the hash of each output, before it appears.

    Arguments
    ---------
    progress : Progress
        That of `out`.
    out : pathlib.Path
        The results file.
    table, model, strictness
        What the outputs are made from. `model` is a `ModelChoice.identity`.
    """

    def __init__(
        self,
        progress: Progress,
        out: Path,
        table: Path,
        model: str,
        strictness: float,
    ) -> None:
        self._progress, self._out = progress, out
        self._source = [self._relative(table), str(strictness), model]
        self._given_up: dict[Path, str | None] = {}

    def give_up(self, path: Path) -> None:
        """Let a file be replaced as it is now, though not once it is edited."""
        self._given_up[path] = _hash(path)

    def check(self, path: Path) -> None:
        """Raise an `InputError` unless the file is absent or may go."""
        current = _hash(path)
        if current in (None, self._given_up.get(path)):
            return
        written = self._progress.get(self._key(path))
        if written is None:
            reason = self._first_release_objection(path, current)
        elif current not in written:
            reason = "has been edited"
        else:
            reason = "" if written[current] == self._source else _OTHER_SOURCE
        if reason:
            refuse_to_replace(path, reason)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """As `storage.files.replacing`, with a check at the last moment."""
        with replacing(path) as draft:
            yield draft
            self.check(path)
            current, new = _hash(path), file_fingerprint(draft)
            written = self._progress.get(self._key(path))
            is_vouched_for = current in (None, new, self._given_up.get(path))
            if written is None and not is_vouched_for:
                _keep_a_copy(path)
                written = {current: self._source}
            # Both, since a kill may come before the rename or after it.
            kept = {h: s for h, s in (written or {}).items() if h == current}
            self._progress.put({self._key(path): kept | {new: self._source}})

    def _first_release_objection(self, path: Path, current: str | None) -> str:
        """Its record cannot show all edits or the model, so a copy is kept."""
        record = self._progress.get(_FIRST_RECORD)
        if record is None or (path != self._out and not _is_old_report(path)):
            return "already exists"
        settings, table = record["source"]
        if [table, settings.split()[-1]] != self._source[:2]:
            return _OTHER_SOURCE
        if path == self._out and record.get("hash", current) != current:
            return "has been edited"
        return ""

    def _key(self, path: Path) -> str:
        return f"written {self._relative(path)}"

    def _relative(self, path: Path) -> str:
        """So that a class's folder can be moved."""
        try:
            return os.path.relpath(path.resolve(), self._out.resolve().parent)
        except ValueError:  # On Windows, another drive.
            return str(path.resolve())


def _hash(path: Path) -> str | None:
    return file_fingerprint(path) if path.exists() else None


def _is_old_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _FIRST_REPORT in file.read(1000)


def _keep_a_copy(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}-earlier-{n}") for n in count(1))
    copy = shutil.copy2(path, next(n for n in names if not n.exists()))
    print(f"Kept the last release's {path} as {copy}", file=sys.stderr)
