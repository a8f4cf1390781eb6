"""The results so far, from which a batch that was killed goes on."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError


class Progress:
    """JSON values by key. Each `put` is kept whole or not at all."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str) -> Any:
        """Return a value, or None."""
        query = "SELECT value FROM results WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return row and json.loads(row[0])

    def put(self, values: Mapping[str, Any]) -> None:
        """Keep some values."""
        with self._database:
            self._database.executemany(
                "REPLACE INTO results VALUES (?, ?)",
                [(key, json.dumps(value)) for key, value in values.items()],
            )


def progress_path(out: Path) -> Path:
    """Return where the progress of a results file is kept."""
    return out.with_name(f"{out.name}.progress")


@contextmanager
def open_progress(out: Path) -> Iterator[Progress]:
    """Open the progress file of a results file, for this process alone."""
    path = progress_path(out)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, value);"
                "COMMIT;"
            )
            yield Progress(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another batch is writing {out}") from error
        raise InputError(f"cannot use {path}: {error}") from error
