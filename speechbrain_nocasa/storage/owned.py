"""Files in a user's folder that we may replace, because we wrote them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from .files import read_json, write_json
from .fingerprints import file_fingerprint


class OwnedFiles:
    """Keeps a hash of each file that it puts in a folder.

    Arguments
    ---------
    folder : pathlib.Path
        May hold other people's files too.
    record : pathlib.Path
        Where the hashes are kept.
    overwrite : bool
        Replace files even if they are not ours.
    """

    def __init__(self, folder: Path, record: Path, overwrite: bool) -> None:
        self.folder, self.record, self._overwrite = folder, record, overwrite

    def refuse_losses(
        self, names: Sequence[str], others: Iterable[Path] = ()
    ) -> None:
        """Refuse if a named file is not as we left it, or `others` exist."""
        known = self._known()
        paths = {name: self.folder / name for name in names}
        foreign = [path for path in others if path.exists()]
        for path in *paths.values(), *foreign:
            if path.is_dir() or path.parent.is_file():
                raise InputError(
                    f"{path if path.is_dir() else path.parent} is in the way "
                    "of what would be written: move it, or choose another "
                    "folder"
                )
        foreign += [
            path
            for name, path in paths.items()
            if path.exists()
            and file_fingerprint(path) not in known.get(name, ())
        ]
        if foreign and not self._overwrite:
            listed = ", ".join(map(str, sorted(set(foreign))))
            raise InputError(
                "this would replace files that it did not write, or that have "
                f"changed since: {listed}. Move them, choose another folder, "
                "or add --overwrite."
            )

    def expect(self, drafts: Path, names: Sequence[str]) -> None:
        """Count drafts as ours too, so that a kill may leave either version."""
        known = self._known()
        for name in names:
            if (drafts / name).is_file():
                # In place, as well as in the draft, only if it was ours.
                own = [
                    h for h in self._hashes(name) if h in known.get(name, ())
                ]
                known[name] = [*own, file_fingerprint(drafts / name)]
        write_json(self.record, known)

    def publish(self, drafts: Path, names: Sequence[str]) -> None:
        """Move the named drafts into place. Remove files that have none."""
        self.expect(drafts, names)
        for name in names:
            if (drafts / name).is_file():
                (drafts / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)

    def _hashes(self, name: str) -> list[str]:
        path = self.folder / name
        return [file_fingerprint(path)] if path.is_file() else []

    def _known(self) -> dict[str, list[str]]:
        return read_json(self.record) if self.record.exists() else {}
