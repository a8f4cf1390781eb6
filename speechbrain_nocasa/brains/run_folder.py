"""A run's output folder, in which only the run's own files are replaced."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..corpus import Clip
from ..corpus.manifest import MANIFEST
from ..errors import InputError
from ..evaluation.plots import plot_learning_curves
from ..models.folder import foreign_files
from ..storage.files import clear_drafts, read_json, replacing, write_json
from ..storage.fingerprints import fingerprint
from ..storage.owned import OwnedFiles
from .checkpoints import UNFINISHED
from .settings import Block

HISTORY = "history.json"
_FACTS, _WRITTEN = "run.json", "written.json"
_MODEL, _CURVES = "model", "learning_curves.png"
_MODEL_INDEX = f"{_MODEL}/model.json"  # It has the hashes of the rest.
_YAML, _ENVIRONMENT = "hyperparams.yaml", "env.log"
_LOGS = "log.txt", "train_log.txt"


class RunFolder:
    """Keeps what a run writes in drafts, until it may replace what is there.

    The manifest and the settings are put in place when training starts, and
    the results when all are written. `save/written.json` has a hash of each
    file, so that one which is the user's, or which they edited, is noticed.

    Arguments
    ---------
    hparams : Settings
        With `output_folder` and `save_folder`.
    script : pathlib.Path
        Copied beside the settings.
    results : sequence of str
        The files that the script may write, besides `model/`.
    overwrite : bool
        Replace files even if they are not the run's own.

    Attributes
    ----------
    manifest_folder : pathlib.Path
        Where to prepare the data, and to read it from.
    """

    def __init__(
        self,
        hparams: Any,
        script: Path,
        results: Sequence[str],
        overwrite: bool,
    ) -> None:
        self.output_folder = Path(hparams["output_folder"])
        self.save_folder = Path(hparams["save_folder"])
        self._script = script
        self._files = OwnedFiles(
            self.output_folder, self.save_folder / _WRITTEN, overwrite
        )
        self._settings = hparams.fixed
        self._results = [*results, _CURVES]
        self._description = [_YAML, _ENVIRONMENT]
        if (self.output_folder / script.name).resolve() != script.resolve():
            self._description.append(script.name)
        self._drafts = self.output_folder / ".nocasa-drafts"
        self._prepared = self._drafts / "prepared"
        skips = hparams.get("skip_prep")
        self.manifest_folder = self.save_folder if skips else self._prepared

    def open(self) -> None:
        """Refuse the folder, or else make it the run's."""
        clear_drafts(self.output_folder / _MODEL)
        record = self._files.record
        is_run = _is_run(self.save_folder)
        if not is_run and any(self.save_folder.glob("CKPT*")):
            raise InputError(
                f"{self.save_folder} has another program's checkpoints: give "
                "a new --output_folder"
            )
        names = [*self._description, *self._results]
        if is_run and not record.exists():
            self._adopt(names)
        unhashed = []
        if not is_run:
            unhashed += [self.output_folder / name for name in _LOGS]
            unhashed += [self.save_folder / n for n in (HISTORY, _FACTS)]
            if self.manifest_folder == self._prepared:
                unhashed.append(self.save_folder / MANIFEST)
        self._refuse_losses(names, unhashed)
        if not is_run:
            for name in HISTORY, _FACTS:
                (self.save_folder / name).unlink(missing_ok=True)
            write_json(record, {})
        claim_folder(self.save_folder, self._settings)
        self.close()

    def close(self) -> None:
        """Drop whatever has not been put in place."""
        shutil.rmtree(self._drafts, ignore_errors=True)

    def describe(self, hyperparams: str, environment: str) -> None:
        """Draft the files that say how the run was made."""
        self._drafts.mkdir(parents=True, exist_ok=True)
        for name, text in (_YAML, hyperparams), (_ENVIRONMENT, environment):
            (self._drafts / name).write_text(text, encoding="utf-8")
        shutil.copyfile(self._script, self._drafts / self._script.name)

    def accept(self) -> None:
        """Put the manifest and settings in place, as nothing has refused."""
        for path in self._prepared.rglob("*.*"):
            target = self.save_folder / path.relative_to(self._prepared)
            with replacing(target) as draft:
                shutil.copyfile(path, draft)
        if (self._drafts / _YAML).exists():
            self._files.publish(self._drafts, self._description)

    @property
    def is_new(self) -> bool:
        """Whether no earlier run's settings are there to be kept."""
        return not (self.output_folder / _YAML).exists()

    @contextmanager
    def results(self) -> Iterator[Path]:
        """Give a folder to write the results and `model/` in; publish them."""
        folder = self._drafts / "results"
        folder.mkdir(parents=True)
        try:
            yield folder
            if (history := self.save_folder / HISTORY).exists():
                plot_learning_curves(read_json(history), folder / _CURVES)
        except OSError as error:
            if error.errno:  # The user has never seen the draft.
                error.filename = str(error.filename or folder).replace(
                    str(folder), str(self.output_folder)
                )
            raise
        made = [path.name for path in folder.iterdir() if path.name != _MODEL]
        names = [*dict.fromkeys([*self._results, *made])]
        self._refuse_losses(names)  # Hours may have passed since `open`.
        self.accept()
        self._files.publish(folder, names)
        if (folder / _MODEL).exists():
            self._files.expect(folder, [_MODEL_INDEX])
            with replacing(self.output_folder / _MODEL) as draft:
                shutil.move(folder / _MODEL, draft)

    def _refuse_losses(
        self, names: Sequence[str], unhashed: Sequence[Path] = ()
    ) -> None:
        in_model = foreign_files(self.output_folder / _MODEL)
        self._files.refuse_losses(
            [*names, _MODEL_INDEX], [*unhashed, *in_model]
        )

    def _adopt(self, names: Sequence[str]) -> None:
        """Take over a run of the first release, which kept no hashes.

        An edit to its files cannot be noticed, so copies are kept.
        """
        copies = self.save_folder / "before_upgrade"
        names = [*names, _MODEL_INDEX, f"{_MODEL}/README.md"]
        for name in names:
            if (path := self.output_folder / name).is_file():
                with replacing(copies / name) as draft:
                    shutil.copyfile(path, draft)
        self._files.expect(copies, names)


def _is_run(save_folder: Path) -> bool:
    if (save_folder / _WRITTEN).is_file():
        return True
    with suppress(OSError, TypeError, ValueError):
        return "seed" in read_json(save_folder / _FACTS)
    return False


def claim_folder(save_folder: Path, facts: Mapping[str, Any]) -> None:
    """Record facts about a run, or refuse checkpoints made under other ones."""
    record = save_folder / _FACTS
    known = read_json(record) if record.exists() else {}
    changed = [key for key in facts if _differs(known, key, facts[key])]
    if changed and any(_checkpoints(save_folder)):
        raise InputError(
            f"{save_folder} has checkpoints of another run (changed: "
            f"{', '.join(changed)}). Give a new --output_folder, or delete "
            "the old one."
        )
    new = {k: v for k, v in facts.items() if k in changed or k not in known}
    write_json(record, known | new)


def data_fingerprint(clips: Sequence[Clip]) -> str:
    """Hash the sound and the labels of clips, wherever their files are."""
    names = dict.fromkeys(["place", "id", "audio"])
    seen = [vars(clip) | names for clip in clips if clip.status == "ok"]
    return fingerprint(seen)


def _differs(known: Mapping[str, Any], key: str, fact: Any) -> bool:
    if key in known and isinstance(fact, Block):
        return not fact.matches(known[key])
    return known.get(key, fact) != fact


def _checkpoints(save_folder: Path) -> Iterator[Path]:
    found = save_folder.rglob("CKPT*/CKPT.yaml")
    return (path for path in found if path.parents[1].name != UNFINISHED)
